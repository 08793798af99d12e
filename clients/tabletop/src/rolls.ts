// Initiative that was rolled on the tabletop, as from a character sheet.
import { type CombatantView, command, Phase, PromptKind, TurnStatus, type View } from "@turnlog/client";

import type { Step } from "./merge.js";

/** Whether their place is still open. Any roll that is asked of them later is a save or a check. */
export function awaitsPlace({ status }: CombatantView, { phase }: View): boolean {
  return phase === Phase.SETUP || phase === Phase.INITIATIVE || status === TurnStatus.TO_ROLL;
}

/** Whether a total that they roll on the tabletop would count now. */
export function mayRoll(who: CombatantView, view: View): boolean {
  const barred = view.settings?.forbidPlayerEnteredRolls && who.sheet?.playerCharacter;
  return view.takesTotals && !barred && awaitsPlace(who, view);
}

/** Sends a new total. Where it cannot count, turnlog rolls instead, since a roll is what the user asked for. */
export function rolled(who: CombatantView, total: number, view: View): Pick<Step, "commands" | "remark"> {
  if (mayRoll(who, view)) return { commands: [command("setInitiative", { combatantId: who.id, total })] };
  if (!awaitsPlace(who, view)) return { commands: [] };
  const due = view.prompts.find(
    ({ kind, combatantIds }) => kind === PromptKind.ROLL && combatantIds.includes(who.id),
  );
  return {
    commands: due ? [command("rollDue", { promptId: due.id })] : [],
    remark: `The initiative of ${who.sheet?.name} is rolled by turnlog in this fight, so ${total} does not count.`,
  };
}
