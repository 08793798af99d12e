// A tabletop with sheets of its own rolls death saves and the like. turnlog must not roll them a second time.
import { type CombatantView, command, type CommandInit, type View } from "@turnlog/client";

/** The statistic that says so, and the rulesets that have it. The others make no such rolls. */
export const ROLLS_ELSEWHERE = "rolls_elsewhere";
const RULESETS = ["dnd5e", "pf2e"];

/** The command that says where a combatant rolls, unless their sheet says so already. */
export function setRollsElsewhere(who: CombatantView, elsewhere: boolean, view: View): CommandInit[] {
  if (!RULESETS.includes(view.rulesetId) || Boolean(who.sheet?.stats?.[ROLLS_ELSEWHERE]) === elsewhere)
    return [];
  const stats = { [ROLLS_ELSEWHERE]: elsewhere || null };
  return [command("editCombatant", { combatantId: who.id, sheet: { stats } })];
}
