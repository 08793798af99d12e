import type { View } from "@turnlog/client";

/** Which encounter a table plays. It holds no secret, so it is kept where every client can read it. */
export interface Link {
  url: string;
  encounterId: string;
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
  /** A total that was rolled before the piece joined. */
  initiative?: number;
}

/** A user, as the tabletop itself vouches for them. Never take this from a message's own content. */
export interface Member {
  id: string;
  name: string;
  gameMaster: boolean;
}

/** All that a tabletop must supply to be joined to an encounter. */
export interface Tabletop {
  /** The key in `Sheet.external_ids` under which a piece's id is kept. */
  program: string;
  /** True when `pieces` gives every piece of the fight, so that a missing one was removed. */
  listsAll: boolean;
  isGameMaster(): boolean;
  /** True in the one client that writes for the table. */
  writes(): boolean;
  pieces(view: View): Promise<Piece[]>;
  /** The users who play a piece, whether or not it is in sight now. */
  playersOf(pieceId: string): string[];
  change(pieceId: string, change: Change): Promise<void>;
  /** Takes out pieces whose combatants have left the encounter. */
  drop?(pieceIds: string[]): Promise<void>;
  /** Writes to where every user can read. It is given a spectator's view, and so cannot leak. */
  publish?(view: View): Promise<void>;
  /** Passes a message to `Session.receive` in the other clients. Anyone may overhear it. */
  send(message: object): void;
  warn(text: string): void;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : JSON.stringify(error);
}
