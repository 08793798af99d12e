/** What the log says about attacks, saves and checks. */
import {
  type Attempt,
  type Damaged,
  type Event,
  Outcome,
  OutcomeSchema,
  type Revision,
  type Rolled,
  type Vitals,
} from "@turnlog/client";

const TOLD = new Set([
  "damaged",
  "healed",
  "vitalsSet",
  "effectApplied",
  "effectResisted",
  "spellLost",
  "concentrationSettled",
]);
const MINOR = new Set([
  "turnEnded",
  "seedCommitted",
  "seedRevealed",
  "sideSet",
  "groupSet",
  "orderSettled",
  "attemptPaused",
  "attemptResumed",
]);

/** True for bookkeeping that the live log leaves to the replay. */
export function isMinor(event?: Event): boolean {
  return MINOR.has(event?.kind.case ?? "");
}

/** An outcome that stands, or a sentence on something else that happened to someone. */
export interface Result {
  sequence: number;
  text: string;
  attempt?: Attempt;
  /** The action's name. */
  name?: string;
  rolled?: Rolled;
  damage?: Damaged;
  /** The target's, after that damage. */
  vitals?: Vitals;
}

export function attemptIn(event?: Event): Attempt | undefined {
  const kind = event?.kind;
  return kind?.case === "judged" || kind?.case === "overruled" ? kind.value.attempt : undefined;
}

/** "Critical hit". */
export function outcomeWord(outcome: Outcome): string {
  const name = Outcome[outcome];
  return name.charAt(0) + name.slice(1).toLowerCase().replace("_", " ");
}

/** By its name in a ruleset's description, such as "OUTCOME_HIT". */
export function outcomeOf(id: string): Outcome {
  return OutcomeSchema.values.find(({ name }) => name === id)?.number ?? Outcome.UNSPECIFIED;
}

/**
 * What has come of the latest action, and what has happened since. Rounds before `firstRound` are left out.
 *
 * It stays through the next turn, for a player who looks up only when the game master has moved on.
 */
export function latestResults(revisions: readonly Revision[], firstRound: number): Result[] {
  const all = revisions.filter(({ events }) => !events[0]?.undone);
  const holding = (kind: Event["kind"]["case"]) =>
    all.flatMap(({ events }, index) => (events.some(({ event }) => event?.kind.case === kind) ? index : []));
  const start = Math.max(holding("actionRecorded").at(-1) ?? 0, holding("turnEnded").at(-2) ?? 0);
  const recent = all
    .slice(start)
    .flatMap((revision) => revision.events)
    .filter(({ event, overruled }) => event && event.round >= firstRound && !overruled);
  const earlier = new Map(
    all.flatMap(({ events }) => events.map(({ event }) => [event?.sequence, event?.kind])),
  );

  const results = new Map<number, Result>();
  for (const { event, text } of recent) {
    if (!event) continue;
    const { sequence, kind } = event;
    const attempt = attemptIn(event);
    const cause = kind.case === "damaged" && results.get(kind.value.judgedSequence);
    if (kind.case === "overruled") {
      // How the target stood after each blow no longer holds, now that one of them is changed.
      for (const other of results.values())
        if (other.attempt?.targetId === attempt?.targetId) other.vitals = undefined;
    }
    if (attempt) {
      const [action, made] = [earlier.get(attempt.actionSequence), earlier.get(attempt.rollSequence)];
      const name = action?.case === "actionRecorded" ? action.value.name : undefined;
      const rolled = made?.case === "rolled" ? made.value : undefined;
      results.set(sequence, { sequence, text, attempt, name, rolled });
    } else if (cause) [cause.damage, cause.vitals] = [kind.value, kind.value.vitals];
    else if (TOLD.has(kind.case ?? "")) results.set(sequence, { sequence, text });
  }
  if (results.size) return [...results.values()];
  // An action with no outcome yet, or none at all, is at least seen to have been taken.
  return recent.flatMap(({ event, text }) =>
    event?.kind.case === "actionRecorded" ? { sequence: event.sequence, text } : [],
  );
}
