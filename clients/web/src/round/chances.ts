/** Odds in words. */
import type { ActionOdds, AttackOdds, Chance, OrderOdds, View } from "@turnlog/client";

import { rollsToHit } from "./actions.js";
import { combatant, combatants, labelOf } from "./reading.js";

/** Only what is certain or impossible reads so. */
function points({ value }: Chance): number {
  const rounded = Math.round(100 * value);
  return value > 0 && value < 1 ? Math.min(99, Math.max(1, rounded)) : rounded;
}

function range(values: readonly number[], digits = 0): string {
  const [low, high] = [Math.min(...values).toFixed(digits), Math.max(...values).toFixed(digits)];
  return low === high ? low : `${low}–${high}`;
}

/** "64%", or "40–64%" for several. Sampled chances are marked with "≈". */
export function percent(...chances: (Chance | undefined)[]): string {
  const known = chances.filter((chance) => chance !== undefined);
  if (!known.length) return "";
  return `${known.some(({ samples }) => samples) ? "≈" : ""}${range(known.map(points))}%`;
}

function damage(attacks: readonly AttackOdds[]): string {
  const expected = attacks.flatMap(({ expectedDamage }) => expectedDamage || []);
  return expected.length ? range(expected, new Set(expected).size > 1 ? 0 : 1) : "";
}

const joined = (gap: string, ...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(gap);

/** "before Ogre with club: 64%, together 8%". A player's is against a kind of action, and no foe. */
export function orderInWords(view: View, { opponentIds, against, first, together }: OrderOdds): string {
  const foes = combatants(view, opponentIds);
  const whom = foes.length ? joined(" ", labelOf(foes), against && `with ${against}`) : against || "a foe";
  return joined(
    ", ",
    `before ${whom}: ${percent(first)}`,
    !!together?.value && `together ${percent(together)}`,
  );
}

/** "on Ogre: 60%, 4.5 damage expected". A player's is against an armour class, and no foe. */
export function attackInWords(view: View, attack: AttackOdds, target?: string): string {
  const foes = combatants(view, attack.opponentIds);
  const facts = joined(
    ", ",
    percent(attack.success),
    damage([attack]) && `${damage([attack])} damage expected`,
  );
  // What cannot miss does the same to any armour class.
  if (!foes.length && !attack.success) return facts;
  const armor = attack.armorClass === undefined ? "a foe" : `AC ${attack.armorClass}`;
  return facts && `on ${target ?? (foes.length ? labelOf(foes) : armor)}: ${facts}`;
}

function averageInWords({ attacks, averageDamage }: ActionOdds): string {
  return averageDamage && !damage(attacks) ? `${averageDamage.toFixed(1)} damage on average` : "";
}

/** What it is likely to do, a line for each kind of target. */
export function effectLines(view: View, odds: ActionOdds): string[] {
  return [...odds.attacks.map((attack) => attackInWords(view, attack)), averageInWords(odds)].filter(Boolean);
}

/** A line for each thing that it is up against. */
export function orderLines(view: View, odds: ActionOdds): string[] {
  return odds.order.map((order) => orderInWords(view, order));
}

/** Where it lands, and its chance to come first. Against several things, that is a range which covers them all. */
export function orderInShort(view: View, { likely, order }: ActionOdds): string {
  const [only, ...others] = order;
  const first = others.length
    ? `first ${percent(...order.map((one) => one.first))}, depending on the foe`
    : only && orderInWords(view, only);
  return joined(" · ", likely, first);
}

/** As little as fits under a button's name: "first 64% · hit 60%" to declare, and "hit 60% · 4.5 dmg" to act. */
export function briefly(view: View, combatantId: string, odds: ActionOdds, declaring: boolean): string {
  const action = combatant(view, combatantId)?.sheet?.actions.find(({ name }) => name === odds.action);
  const [only] = odds.attacks;
  const success = percent(...odds.attacks.map((attack) => attack.success));
  const armor = only && !only.opponentIds.length && only.armorClass !== undefined && `AC ${only.armorClass}`;
  const saves = action?.save && !rollsToHit(action);
  const lands = saves ? `${success} fail` : armor ? `${success} on ${armor}` : `hit ${success}`;
  const amount = damage(odds.attacks) || (odds.averageDamage > 0 && odds.averageDamage.toFixed(1));
  const first = declaring && percent(...odds.order.map((order) => order.first));
  const parts = [first && `first ${first}`, success && lands, amount && `${amount} dmg`];
  return parts.filter(Boolean).slice(0, 2).join(" · ");
}
