/** What the components read out of saved actions. */
import {
  type Action,
  type ActionView,
  type CombatantView,
  type EffectPlan,
  OutOfTurn,
} from "@turnlog/client";

export function rollsToHit(action: Action): boolean {
  return action.attack || action.attackBonus !== undefined || Boolean(action.attackDice);
}

export function signed(number: number): string {
  return number < 0 ? `${number}` : `+${number}`;
}

export function effectName({ name, value }: Pick<EffectPlan, "name" | "value">): string {
  return value ? `${name} ${value}` : name;
}

/** What the service says of one of a combatant's saved actions. It knows nothing of an edited copy. */
export function viewOf(who: CombatantView | undefined, action: Action): ActionView | undefined {
  return who?.actions[who.sheet?.actions.indexOf(action) ?? -1];
}

/** The saved actions that are offered outside their owner's turn. */
export function outOfTurnActions(who: CombatantView): Action[] {
  return (who.sheet?.actions ?? []).filter((_, index) => {
    const how = who.usedUp.includes(index) ? undefined : who.actions[index]?.outOfTurn;
    return how === OutOfTurn.REACTION ? !who.cannotReact : how === OutOfTurn.BETWEEN_TURNS && !who.unable;
  });
}

export function mayActOutOfTurn(who: CombatantView): boolean {
  return !who.cannotReact || outOfTurnActions(who).length > 0;
}
