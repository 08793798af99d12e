// A view as short plain text, for a chat. Names are as users typed them: escape what you post.
import { Health, Visibility, type Vitals } from "./gen/turnlog/v1/combatant_pb.js";
import { PlaceStatus, type Prompt, PromptKind } from "./gen/turnlog/v1/turn_pb.js";
import { type CombatantView, Phase, TurnStatus, type View } from "./gen/turnlog/v1/view_pb.js";
import { listed } from "./names.js";

const VISIBILITIES: Partial<Record<Visibility, string>> = {
  [Visibility.HIDDEN]: "hidden",
  [Visibility.ON_FIRST_TURN]: "hidden until first turn",
};
const LEADS: Partial<Record<PromptKind, string>> = {
  [PromptKind.DECLARE]: "Declare for",
  [PromptKind.TURN]: "The turn of",
};
const SHOWN_PROMPTS = 8;
export const ACTING = ">";
const MARKS: Partial<Record<PlaceStatus, string>> = {
  [PlaceStatus.ACTIVE]: ACTING,
  [PlaceStatus.DONE]: "✓",
  [PlaceStatus.LOST]: "lost",
  [PlaceStatus.SKIPPED]: "-",
};
// The rest can be read from the marks.
const TURN_STATUSES: Partial<Record<TurnStatus, string>> = {
  [TurnStatus.JOINS_NEXT_ROUND]: "joins next round",
  [TurnStatus.NO_ACTION]: "no action",
  [TurnStatus.TO_ROLL]: "to roll",
};

const joined = (gap: string, parts: (string | false | undefined)[]) => parts.filter(Boolean).join(gap);

function grouped<T>(things: T[], key: (thing: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const thing of things) {
    const group = groups.get(key(thing));
    if (group) group.push(thing);
    else groups.set(key(thing), [thing]);
  }
  return [...groups.values()];
}

/** Such as "12/30+5", or a word where the numbers are secret. */
export function health(vitals?: Vitals): string {
  if (!vitals) return "";
  let text = vitals.health ? Health[vitals.health].toLowerCase() : "";
  if (vitals.hp !== undefined)
    text = vitals.maxHp === undefined ? `${vitals.hp}` : `${vitals.hp}/${vitals.maxHp}`;
  return text + (vitals.tempHp ? `+${vitals.tempHp}` : "");
}

/** Such as "down, Blessed (to round 3)". */
export function status(who: CombatantView): string {
  const { vitals, sheet, casting, effects, delaying, reacted } = who;
  const down = vitals?.health === Health.DOWN && vitals.hp !== undefined;
  return joined(", ", [
    vitals?.dead ? "dead" : vitals?.defeated ? "defeated" : down && "down",
    vitals?.stable && "stable",
    ...(vitals && !vitals.dead ? vitals.marks : []).map((mark) => `${mark.name} ${mark.value}`),
    sheet && VISIBILITIES[sheet.visibility],
    TURN_STATUSES[who.status],
    delaying && "delaying",
    reacted && "reacted",
    casting && `${casting.name} due in round ${casting.dueRound}`,
    ...effects.map(({ name, value, expiry, concentration, secret }) => {
      const until = expiry && `to round ${expiry.round}`;
      const remarks = joined(", ", [until, concentration && "concentration", secret && "secret"]);
      return joined(" ", [name, value > 0 && `${value}`, remarks && `(${remarks})`]);
    }),
  ]);
}

/** Such as "not started" or "round 2". */
export function stage(phase: Phase, round: number): string {
  if (phase === Phase.PARTY) return "between fights";
  if (phase === Phase.SETUP) return "not started";
  return phase === Phase.ENDED ? `ended in round ${round}` : `round ${round}`;
}

export interface Row {
  /** `ACTING`, a mark for a place that is done, lost or skipped, or empty for one that is to come. */
  mark: string;
  /** The slot's label, on its first row. It is "-" for someone who has no slot. */
  label: string;
  who: CombatantView;
  /** Why they stand there, or what they have declared. */
  why: string;
}

/**
 * The round's order, with `everyone` also those who have no slot, and how many rows were left out.
 * With `most`, only so many lines are filled, from about the active turn on. One is kept for that number.
 */
export function rows(view: View, { everyone = true, most = 0 } = {}): [Row[], number] {
  const combatants = new Map(view.combatants.map((who) => [who.id, who]));
  const found: Row[] = [];
  for (const slot of view.slots) {
    const before = found.length;
    for (const { combatantId, reason, note, status } of slot.places) {
      const who = combatants.get(combatantId);
      if (!who) continue;
      const why = joined("; ", [reason || who.declared, note]);
      found.push({ mark: MARKS[status] ?? "", label: found.length > before ? "" : slot.label, who, why });
    }
  }
  const placed = new Set(found.map((row) => row.who));
  for (const who of view.combatants) {
    if (everyone && !placed.has(who)) {
      found.push({ mark: "", label: view.slots.length ? "-" : "", who, why: who.declared });
    }
  }
  if (!most || found.length <= most) return [found, 0];
  const activeRow = found.findIndex((row) => row.mark === ACTING);
  const first = Math.min(Math.max(0, activeRow - 1), found.length - most + 1);
  return [found.slice(first, first + most - 1), found.length - most + 1];
}

/** Saved actions say more than the kinds of action do. */
function offers({ kind, options, actions, declaredAction, cannotAct }: Prompt): string[] {
  const labels = options.map((option) => option.label);
  if (kind !== PromptKind.TURN) return [...actions, ...labels];
  if (cannotAct) return ["cannot act"];
  return declaredAction ? [`declared: ${declaredAction}`] : actions.length ? actions : labels;
}

/** Prompts of one kind. Those that differ only in whom they ask share a line. */
function asked(prompts: [Prompt, ...Prompt[]], view: View): string[] {
  const lead = LEADS[prompts[0].kind];
  const offered = (prompt: Prompt) => prompt.diceText || listed(offers(prompt));
  const alike = grouped(prompts, (prompt) => `${lead ?? prompt.text}\n${offered(prompt)}`);
  const lines = alike.slice(0, SHOWN_PROMPTS).map((same) => {
    const ids = new Set(same.flatMap((prompt) => prompt.combatantIds));
    const whom = view.combatants.filter((who) => ids.has(who.id)).map((who) => who.sheet?.name ?? "");
    const text = lead ? `${lead} ${listed(whom)}` : same[0].text;
    return offered(same[0]) ? `${text} (${offered(same[0])})` : text;
  });
  return alike.length > SHOWN_PROMPTS ? [...lines, `and ${alike.length - SHOWN_PROMPTS} more`] : lines;
}

/** The prompts by kind, with their lines. Those that are only offers come last. */
export function awaited(view: View): [[Prompt, ...Prompt[]], string[]][] {
  // Early answers are for players who are waiting. A game master has setting up to do.
  const settingUp = view.phase === Phase.SETUP && !view.combatants.some((who) => who.yours);
  return grouped(view.prompts, (prompt) => `${prompt.optional} ${prompt.kind}`)
    .filter(([first]) => !(first.optional && settingUp))
    .sort(([one], [other]) => Number(one.optional) - Number(other.optional))
    .map((prompts) => [prompts, asked(prompts, view)]);
}

/** Who acts after the active turn, if that is known. */
export function following(view: View): string {
  const next = view.combatants.filter((who) => view.nextCombatantIds.includes(who.id));
  const named = listed(next.map((who) => who.sheet?.name ?? ""));
  return named && view.activeCombatantIds.length ? named + (view.nextRound ? ", in the next round" : "") : "";
}

/** A title, the order in at most `most` lines, and what is awaited. */
export function viewText(view: View, { most = 20 } = {}): string {
  const [shown, leftOut] = rows(view, { most });
  return joined("\n", [
    `${view.name} · ${stage(view.phase, view.round)}`,
    ...shown.map(({ mark, label, who }) => {
      const facts = joined(", ", [health(who.vitals), status(who)]);
      return joined(" ", [mark, label, who.sheet?.name, facts && `(${facts})`]);
    }),
    leftOut > 0 && `and ${leftOut} more`,
    ...view.notices.map((notice) => notice.text),
    ...awaited(view).flatMap(([[first], lines]) =>
      lines.map((line) => `${first.optional ? "Also" : "Next"}: ${line}`),
    ),
    following(view) && `Then: ${following(view)}`,
  ]);
}
