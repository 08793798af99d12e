/** An action as it is written on a sheet, for people to read. */
import type { Action, EffectPlan } from "@turnlog/client";

export function rollsToHit(action: Action): boolean {
  return action.attack || action.attackBonus !== undefined || Boolean(action.attackDice);
}

export function signed(number: number): string {
  return number < 0 ? `${number}` : `+${number}`;
}

/** "2d6[fire]+3" is "2d6 fire +3". */
function spelledOut(dice: string): string {
  return dice.replace(/\s*\[([^\]]*)\]\s*/g, " $1 ").trim();
}

export function effectName({ name, value }: Pick<EffectPlan, "name" | "value">): string {
  return value ? `${name} ${value}` : name;
}

/** "+5 to hit · 1d8+3 slashing". */
export function figuresOf(action: Action): string {
  const toHit =
    action.attackDice || (action.attackBonus === undefined ? "rolls" : signed(action.attackBonus));
  const save = [action.saveDc && `DC ${action.saveDc}`, action.save.replaceAll("_", " "), "save"];
  return [
    action.multiattack.join(", "),
    rollsToHit(action) && `${toHit} to hit`,
    spelledOut(action.damage),
    action.save && save.filter(Boolean).join(" ") + (action.halfOnSave ? " for half" : ""),
    spelledOut(action.saveDamage),
    action.healing && `${action.healing} ${action.temporary ? "temporary hit points" : "healing"}`,
    ...[...action.hitEffects, ...action.effects].map(effectName),
    action.concentration && "concentration",
    action.reaction && "reaction",
    action.legendaryCost && `legendary, costs ${action.legendaryCost}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
