// Foundry derives turn events from the marker's index, which is wrong for a hidden, simultaneous or repeated turn.
// So a linked Combat has none of those, and gets the same steps from here, by turnlog's log.
import type { View } from "@turnlog/client";
import { messageOf, type TurnEvent, type Turns } from "@turnlog/tabletop";

import { ID, warn } from "./configuration.js";
import { thisGame } from "./games.js";
import { activeTurn, rolledHere, rowsOf } from "./order.js";

/** What `LinkedCombat` adds for this file. */
export interface Steered {
  /** Moves the marker, with the hook that Foundry's own buttons would call. */
  moveTo(round: number, turn: number | null, also: object): Promise<void>;
  /** Runs the game system's part of an event. */
  runEvent(
    event: TurnEvent,
    row: Combatant.Implementation | undefined,
    context: Combat.TurnEventContext,
  ): Promise<void>;
}

/** Foundry 14 has this. It ends the effects that wait for an event. */
interface EffectRegistry {
  refresh(event: string, context: object): Promise<void>;
}

const REGION_EVENTS = {
  roundStart: "TOKEN_ROUND_START",
  turnStart: "TOKEN_TURN_START",
  turnEnd: "TOKEN_TURN_END",
  roundEnd: "TOKEN_ROUND_END",
} as const;

async function endEffects(
  combat: Combat.Stored,
  kind: string,
  row: Combatant.Implementation | undefined,
  context: object,
) {
  const { registry } = foundry.documents.ActiveEffect as { registry?: EffectRegistry };
  if (!registry) return;
  // An effect asks the Combat whose turn it is or was. The marker may be on nobody, or on another who acts with them.
  const { previous } = combat;
  if (kind === "turnStart") Object.defineProperty(combat, "combatant", { value: row, configurable: true });
  if (kind === "turnEnd") combat.previous = { ...previous!, ...context, combatantId: row!.id };
  try {
    await registry.refresh(kind, { ...context, combat });
  } finally {
    Reflect.deleteProperty(combat, "combatant");
    combat.previous = previous;
  }
}

async function fire(
  combat: Combat.Stored & Steered,
  event: TurnEvent,
  row?: Combatant.Implementation,
): Promise<void> {
  const { kind, round } = event;
  if (kind === "initiative") return rolledHere(row!) ? undefined : thisGame().onInitiative?.(row!);
  const context = { round, turn: row ? combat.turns.indexOf(row) : 0, skipped: false };
  await combat.runEvent(event, row, context);
  await endEffects(combat, kind, row, context);
  for (const combatant of row ? [row] : combat.combatants.contents) {
    const { token } = combatant;
    for (const region of token?.regions ?? []) {
      const data = { ...context, token, combatant, combat };
      // Foundry has no public way to tell a region of an event, and does not wait for what it sets off.
      void region["_triggerEvent"](
        CONST.REGION_EVENTS[REGION_EVENTS[kind]],
        data as RegionDocument.EventData,
      );
    }
  }
}

/** Moves the marker to the view's turn, and fires the events that no game master's client has fired yet. */
export async function playTurns(
  stored: Combat.Stored,
  shared: View,
  whole: View,
  turns: Turns,
): Promise<void> {
  const combat = stored as Combat.Stored & Steered;
  const { encounterId, revision } = whole;
  const played = combat.getFlag(ID, "played");
  const known = played?.encounterId === encounterId && played.revision <= revision;
  const events = await turns.since(known ? played.revision : undefined, whole);
  // This goes out before the events, so that a reload in the middle of them fires none twice.
  const noted = events.length || !known ? { [`flags.${ID}.played`]: { encounterId, revision } } : {};
  const rows = rowsOf(combat, whole);
  const fireAll = async (some: TurnEvent[], before?: (event: TurnEvent) => Promise<void>) => {
    for (const event of some) {
      const row = rows.get(event.combatantId);
      if (event.combatantId && !row) continue;
      await before?.(event);
      await fire(combat, event, row).catch((error) => warn(`A turn event failed: ${messageOf(error)}`));
    }
  };
  // Game systems read the round from the Combat, so turns that are made up are played in their own rounds.
  const late = events.findLastIndex(({ kind, round }) => kind === "turnStart" && round !== shared.round) + 1;
  await fireAll(events.slice(0, late), ({ round }) =>
    combat.moveTo(Math.max(round, combat.round), round > combat.round ? null : combat.turn, noted),
  );
  await combat.moveTo(shared.round, activeTurn(combat, shared), noted);
  await fireAll(events.slice(late));
}
