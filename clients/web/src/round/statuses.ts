/** The view's statuses in the table's words. */
import { type CombatantView, PlaceStatus, PromptKind, TurnStatus, type View } from "@turnlog/client";

import { combatants, inShort, isAwaitedPrompt } from "./reading.js";

// Someone who is down is told by their health.
const OF_COMBATANTS: Partial<Record<TurnStatus, string>> = {
  [TurnStatus.TO_COME]: "waiting",
  [TurnStatus.ACTING]: "acting",
  [TurnStatus.DONE]: "done",
  [TurnStatus.JOINS_NEXT_ROUND]: "joins next round",
  [TurnStatus.NO_ACTION]: "no action",
  [TurnStatus.LOST]: "spell lost",
  [TurnStatus.TO_ROLL]: "to roll",
};
const OF_PLACES: Partial<Record<PlaceStatus, string>> = {
  [PlaceStatus.LOST]: "lost",
  [PlaceStatus.SKIPPED]: "skipped",
};
const OWED: Partial<Record<PromptKind, string>> = {
  [PromptKind.DECLARE]: "declare",
  [PromptKind.ROLL]: "roll",
  [PromptKind.CHOOSE]: "choose",
};

export function statusOf(who: CombatantView): string {
  return who.delaying && who.status === TurnStatus.TO_COME ? "delaying" : (OF_COMBATANTS[who.status] ?? "");
}

/** Empty for a place that was taken, or will be. */
export function whyMissed(status: PlaceStatus): string {
  return OF_PLACES[status] ?? "";
}

/** Such as "Waiting for Ash and Bree to declare". Empty when play waits only for a turn, or for the viewer. */
export function waitingFor(view: View): string {
  const owed = view.prompts.filter(
    (prompt) => !prompt.yours && prompt.kind !== PromptKind.TURN && isAwaitedPrompt(view, prompt),
  );
  const [first] = owed;
  if (!first) return "";
  const ids = new Set(owed.flatMap(({ kind, combatantIds }) => (kind === first.kind ? combatantIds : [])));
  const names = inShort(combatants(view, [...ids]), 6);
  return names ? `Waiting for ${names} to ${OWED[first.kind] ?? "answer"}` : first.text;
}
