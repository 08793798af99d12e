// Reads from the log when turns begin and end. Views would not do: a slow reader skips some.
import type { Client, Event, View } from "@turnlog/client";

export interface TurnEvent {
  /** "initiative" comes once for each combatant, when they first get a place. */
  kind: "initiative" | "roundStart" | "turnStart" | "turnEnd" | "roundEnd";
  round: number;
  /** Empty for the start and end of a round. */
  combatantId: string;
  /** Which of the combatant's turns in that round it is, from 0. */
  number: number;
  revision: number;
}

/** What an undo takes back. */
interface Progress {
  revision: number;
  /** How many turns each combatant has finished in this round. */
  finished: Map<string, number>;
  /** Those who are in a turn of their own. */
  acting: Set<string>;
}

const KINDS = [
  "round_opened",
  "order_settled",
  "turn_began",
  "turn_delayed",
  "turn_ended",
  "fight_ended",
  "undone",
  "redone",
];

const keyOf = ({ kind, round, combatantId, number }: TurnEvent) =>
  kind === "initiative" ? `${kind} ${combatantId}` : `${kind} ${round} ${combatantId} ${number}`;

/**
 * A tabletop cannot take back what a turn's start or end has set off. So each event is given once, however often
 * the turn is put off, undone or played again.
 */
export class Turns {
  private revision = 0;
  private readonly events = new Map<string, TurnEvent>();
  private readonly unfinished = new Map<string, TurnEvent>();
  private readonly history: Progress[] = [{ revision: 0, finished: new Map(), acting: new Set() }];

  /** `first` is the view in which this browser found the fight. */
  constructor(
    private readonly client: Client,
    private readonly first: View,
  ) {}

  /** The events up to the view. With no revision to go on from, they begin with the round and turn of `first`. */
  async since(revision: number | undefined, view: View): Promise<TurnEvent[]> {
    await this.read(view);
    const known = [...this.events.values()].filter((event) => event.revision <= view.revision);
    const news = known.filter((event) => event.revision > (revision ?? this.first.revision));
    if (revision !== undefined) return news;
    const past = known.filter(
      (event) => event.revision <= this.first.revision && event.round === this.first.round,
    );
    const ends = past.filter(({ kind }) => kind === "turnEnd");
    const over = new Set(ends.flatMap((end) => [keyOf(end), keyOf({ ...end, kind: "turnStart" })]));
    return [...past.filter((event) => !over.has(keyOf(event))), ...news];
  }

  private async read({ encounterId, revision }: View): Promise<void> {
    while (this.revision < revision) {
      const request = { encounterId, afterRevision: this.revision, pageSize: 1000, kinds: KINDS };
      const page = await this.client.call("listEvents", request);
      for (const { event } of page.revisions.flatMap(({ events }) => events)) if (event) this.take(event);
      this.revision = page.nextAfterRevision || page.revision;
      if (!page.nextAfterRevision) return;
    }
  }

  private take({ kind: happened, round, revision }: Event): void {
    const undoing = happened.case === "undone" && happened.value.restores;
    const restored = undoing || (happened.case === "redone" && happened.value.revision) || revision;
    const before = this.history.findLast((progress) => progress.revision <= restored)!;
    if (before.revision !== revision) this.history.push({ ...structuredClone(before), revision });
    const { finished, acting } = this.history.at(-1)!;
    const add = (kind: TurnEvent["kind"], combatantId = "", inRound = round) =>
      this.add({ kind, round: inRound, combatantId, number: finished.get(combatantId) ?? 0, revision });

    switch (happened.case) {
      case "roundOpened": {
        const opened = happened.value.round;
        finished.clear();
        acting.clear();
        this.endTurnsBefore(opened, revision);
        if (opened > 1) add("roundEnd", "", opened - 1);
        return add("roundStart", "", opened);
      }
      case "orderSettled":
        return happened.value.seatedIds.forEach((id) => add("initiative", id));
      case "turnBegan":
        for (const { combatantId } of happened.value.places.filter(({ extra }) => !extra)) {
          acting.add(combatantId);
          add("initiative", combatantId);
          add("turnStart", combatantId);
        }
        return;
      case "turnDelayed":
        return happened.value.combatantIds.forEach((id) => acting.delete(id));
      case "turnEnded":
        for (const id of happened.value.combatantIds) {
          if (!acting.delete(id) || happened.value.putOff) continue;
          add("turnEnd", id);
          finished.set(id, (finished.get(id) ?? 0) + 1);
        }
        return;
      case "fightEnded":
        return this.endTurnsBefore(Infinity, revision);
    }
  }

  /** A turn that was put off or undone, and never taken up again, ends with its round. */
  private endTurnsBefore(round: number, revision: number): void {
    for (const start of this.unfinished.values()) {
      if (start.round < round) this.add({ ...start, kind: "turnEnd", revision });
    }
  }

  private add(event: TurnEvent): void {
    const key = keyOf(event);
    if (this.events.has(key)) return;
    this.events.set(key, event);
    if (event.kind === "turnStart") this.unfinished.set(key, event);
    if (event.kind === "turnEnd") this.unfinished.delete(keyOf({ ...event, kind: "turnStart" }));
  }
}
