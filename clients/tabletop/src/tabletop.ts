import type { CombatantView, View } from "@turnlog/client";

import type { Turns } from "./turns.js";

/** Which encounter a table plays. It holds no secret, so it is kept where every client can read it. */
export interface Link {
  url: string;
  encounterId: string;
  /** Set when the table came to this fight through its link to a campaign. */
  campaignId?: string;
}

/** Which campaign a table follows into each of its fights. It holds no secret either. */
export interface CampaignLink {
  url: string;
  campaignId: string;
}

/** What both sides know of a combatant. A fact that a tabletop does not keep is absent. */
export interface Facts {
  name: string;
  hidden: boolean;
  defeated?: boolean;
  hp?: number;
  maxHp?: number;
  tempHp?: number;
}

/** The facts that also flow from turnlog to the tabletop. */
export type Change = Partial<Pick<Facts, "hidden" | "defeated" | "hp" | "tempHp">>;

/** The tabletop's own counterpart of a combatant: a row of its tracker, or a token. */
export interface Piece extends Facts {
  id: string;
  /** Set on a piece that was made only to show a combatant who joined elsewhere. */
  standsFor?: string;
  playerCharacter?: boolean;
  initiativeBonus?: number;
  dexterity?: number;
  /** Traits for the initiative system. Those that it has no field for are left out. */
  traits?: Record<string, boolean>;
  /** Whether it has a sheet on the tabletop for death saves and the like. Absent if the tabletop has no sheets. */
  ownRolls?: boolean;
  /** A total that was rolled on the tabletop. */
  initiative?: number;
  /** What to call a piece whose name is kept from players. */
  alias?: string;
  /** Who the piece is in the campaign's party. The bridge fills this in. */
  character?: CombatantView;
}

/** A user, as the tabletop itself vouches for them. Never take this from a message's own content. */
export interface Member {
  id: string;
  name: string;
  gameMaster: boolean;
}

/** How a tabletop's users reach each other. */
export interface Table {
  isGameMaster(): boolean;
  /** True in the one client that writes for the table. */
  writes(): boolean;
  /** Passes a message to `Connection.receive` in the other clients. Anyone may overhear it. */
  send(message: object): void;
  warn(text: string): void;
}

/** All that a tabletop must supply to be joined to an encounter. */
export interface Tabletop extends Table {
  /** The key in `Sheet.external_ids` under which a piece's id is kept. */
  program: string;
  /** True when `pieces` gives every piece of the fight, so that a missing one was removed. */
  listsAll: boolean;
  pieces(view: View): Promise<Piece[]>;
  /** The users who play a piece, whether or not it is in sight now. Absent when the tabletop cannot say. */
  playersOf(pieceId: string): string[] | undefined;
  change(pieceId: string, change: Change): Promise<void>;
  /** Takes out pieces whose combatants have left the encounter. */
  drop?(pieceIds: string[]): Promise<void>;
  /** Shows the fight. Only `shared`, a spectator's view, may be written to where every user can read. */
  publish?(shared: View, whole: View, turns: Turns): Promise<void>;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : JSON.stringify(error);
}
