/** What the components read out of a view. */
import {
  type CombatantView,
  type Effect,
  Health,
  Phase,
  type Prompt,
  PromptKind,
  Role,
  Stance,
  type View,
  type Vitals,
} from "@turnlog/client";

const FEW = 3;

const indexes = new WeakMap<View, Map<string, CombatantView>>();

export function combatant(view: View, id: string): CombatantView | undefined {
  let index = indexes.get(view);
  if (!index) indexes.set(view, (index = new Map(view.combatants.map((who) => [who.id, who]))));
  return index.get(id);
}

export function combatants(view: View, ids: readonly string[]): CombatantView[] {
  return ids.flatMap((id) => combatant(view, id) ?? []);
}

export function standing(among: readonly CombatantView[]): CombatantView[] {
  return among.filter((who) => !who.vitals?.defeated);
}

/** In the order in which each key is first met. */
export function grouped<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function nameOf(who?: CombatantView): string {
  return who?.sheet?.name ?? "Someone";
}

/** "Ash, Bree and 4 more". */
export function listed(names: readonly string[], most = 3): string {
  const shown =
    names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

/** "Ogre", "Goblin ×4" for members of one group, or else a list. */
export function labelOf(members: readonly CombatantView[]): string {
  const group = members[0]?.sheet?.group;
  const asOne = group && members.length > 1 && members.every((who) => who.sheet?.group === group);
  return asOne ? `${group} ×${members.length}` : listed(members.map(nameOf));
}

/** "Ash and Goblin ×12". A few members of a group keep their own names. */
export function inShort(members: readonly CombatantView[], most?: number): string {
  const groups = [...grouped(members, (who) => who.sheet?.group || who.id).values()];
  return listed(
    groups.flatMap((group) => (group.length > FEW ? labelOf(group) : group.map(nameOf))),
    most,
  );
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function isGameMaster(view: View): boolean {
  return view.role === Role.GAME_MASTER;
}

/** Those whom the viewer may act for. */
export function playable(view: View): CombatantView[] {
  return view.combatants.filter((who) => isGameMaster(view) || who.yours);
}

export function mayWound(view: View): boolean {
  return isGameMaster(view) || (view.role === Role.PLAYER && !view.settings?.forbidPlayerDamage);
}

export function stanceOf(view: View, side?: string): string {
  const stance = view.sides.find(({ name }) => name === side)?.stance;
  return stance === Stance.PARTY ? "party" : stance === Stance.NEUTRAL ? "neutral" : "hostile";
}

export function healthOf({ vitals }: { vitals?: Vitals }): string {
  if (vitals?.defeated) return vitals.dead ? "dead" : "defeated";
  return vitals?.health ? Health[vitals.health].toLowerCase() : "";
}

/** How near to death someone is, such as "stable" or "failures 2". */
export function marksOf(vitals?: Vitals): string[] {
  if (!vitals || vitals.dead) return [];
  return [...(vitals.stable ? ["stable"] : []), ...vitals.marks.map(({ name, value }) => `${name} ${value}`)];
}

/** "down, failures 2". */
export function conditionOf(vitals?: Vitals): string {
  return [healthOf({ vitals }), ...marksOf(vitals)].join(", ");
}

export function lasting(view: View, { expiry }: Effect): string {
  if (!expiry) return "until removed";
  const turn = expiry.combatantId ? `${nameOf(combatant(view, expiry.combatantId))}'s turn in ` : "";
  return `until the ${expiry.atStart ? "start" : "end"} of ${turn}round ${expiry.round}`;
}

/** The prompts that hold up play until the viewer answers. */
export function owed(view: View): Prompt[] {
  return view.prompts.filter((prompt) => prompt.yours && !prompt.optional);
}

/** A save in someone else's turn holds nothing up yet, but is waited for. */
export function isAwaitedPrompt(view: View, { optional, kind }: Prompt): boolean {
  return !optional || (kind === PromptKind.ROLL && view.phase !== Phase.SETUP);
}

/** True when a player has to answer. */
export function isAwaited(view: View): boolean {
  return !isGameMaster(view) && view.prompts.some((prompt) => prompt.yours && isAwaitedPrompt(view, prompt));
}

export function isYourTurn(view: View): boolean {
  return !isGameMaster(view) && combatants(view, view.activeCombatantIds).some((who) => who.yours);
}

/** What a player is told when play is up to them. Otherwise it is empty. */
export function callToViewer(view: View): string {
  return isYourTurn(view) ? "Your turn" : isAwaited(view) ? "The table waits for you" : "";
}

export function stage({ phase, round }: { phase: Phase; round: number }): string {
  if (phase === Phase.SETUP) return "Setting up";
  return phase === Phase.ENDED ? "Ended" : `Round ${round}`;
}

/** What is going on, in a few words. */
export function headline(view: View): string {
  if (view.phase === Phase.SETUP) return "Before the fight";
  if (view.phase === Phase.ENDED) return "The fight is over";
  if (view.activeCombatantIds.length) return inShort(combatants(view, view.activeCombatantIds));
  return view.phase === Phase.INITIATIVE ? "Initiative" : "Between turns";
}
