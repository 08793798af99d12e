import { base64Encode } from "@bufbuild/protobuf/wire";
import { type Client, create, Phase, TurnlogError, type View, ViewSchema } from "@turnlog/client";
import nacl from "tweetnacl";

import { type Agreed, factsOfPiece, plan, type Plan, type Step, unpaired } from "./merge.js";
import { enrol } from "./party.js";
import type { Seats } from "./seats.js";
import type { Shelf } from "./shelf.js";
import type { Change, Link, Tabletop } from "./tabletop.js";
import { Turns } from "./turns.js";

const MAX_COMMANDS = 1000;

/** Players know nothing of a campaign's fight until it starts. */
const isPrepared = (view: View) => Boolean(view.campaignId) && view.phase === Phase.SETUP;

/** The work of the one client that writes for the table. */
export class Bridge {
  private readonly past: Map<string, Agreed>;
  private shared?: View;
  private turns?: Turns;
  private refusals = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly link: Link,
    private readonly tabletop: Tabletop,
    private readonly shelf: Shelf,
    private readonly seats: Seats,
  ) {
    this.past = new Map(shelf.get<[string, Agreed][]>("agreed"));
  }

  /** A log that has become shorter was restored from a backup. That must not roll the tabletop back. */
  resume(view: View): void {
    if (view.revision < (this.shelf.get<number>("revision") ?? 0)) this.past.clear();
    this.shared = undefined;
    this.turns = undefined;
  }

  /** Brings the two sides together, and gives the newest view that it saw. */
  async pass(view: View): Promise<View> {
    const { tabletop } = this;
    const turns = (this.turns ??= new Turns(this.client, view));
    if (view.phase !== Phase.ENDED) {
      let { steps, dropped } = await this.plan(view);
      if (steps.some((step) => step.commands.length)) {
        // The stream may be behind, and then a change that another window made would look like news.
        view = await this.currentView();
        ({ steps, dropped } = await this.plan(view));
      }
      const prepared = isPrepared(view);
      const [done, after] = await this.send(steps, view);
      view = after;
      for (const step of done) await this.settle(step, view, prepared);
      if (dropped.length) await tabletop.drop?.(dropped);
      this.remember(view);
      await this.seats.assign(view, tabletop);
    }
    if (tabletop.publish) {
      if (isPrepared(view)) this.shared = create(ViewSchema, { revision: view.revision });
      else if (this.shared?.revision !== view.revision) this.shared = await this.currentView(true);
      // A newer view has not been merged yet. The stream brings it, and another pass with it.
      if (this.shared.revision === view.revision) await tabletop.publish(this.shared, view, turns);
    }
    return view;
  }

  private async currentView(asSpectator = false): Promise<View> {
    return (await this.client.call("getEncounter", { encounterId: this.link.encounterId, asSpectator }))
      .view!;
  }

  private async plan(view: View): Promise<Plan> {
    const [{ tabletop, past }, { campaignId }] = [this, this.link];
    // What the party brings into the fight is older than what the tabletop has, and must not flow back as news.
    if (!isPrepared(view)) for (const [id, { provisional }] of past) if (provisional) past.delete(id);
    let pieces = await tabletop.pieces(view);
    if (campaignId) {
      const { fresh } = unpaired(tabletop.program, pieces, view, past);
      const enrolled = await enrol(this.client, campaignId, tabletop.program, fresh);
      pieces = pieces.map((piece) => enrolled.find(({ id }) => id === piece.id) ?? piece);
    }
    return plan(tabletop, pieces, view, past);
  }

  /** Sends the steps as one revision. If that is refused they go one by one, so that none holds up the rest. */
  private async send(steps: Step[], view: View): Promise<[Step[], View]> {
    const submit = async (some: Step[]) => {
      const commands = some.flatMap((step) => step.commands);
      if (!commands.length) return;
      // Two windows of one game master make the same request, and the service takes it once.
      const digest = base64Encode(nacl.hash(new TextEncoder().encode(JSON.stringify(commands))));
      const request = { requestId: `${view.revision} ${digest}`, encounterId: view.encounterId, commands };
      view = (await this.client.call("submit", request)).view!;
    };
    const refusal = (error: unknown) => {
      if (error instanceof TurnlogError && !error.transient) return error.message;
      throw error;
    };
    const refusals = new Set<string>();
    let done = steps;
    const fits = steps.reduce((count, step) => count + step.commands.length, 0) <= MAX_COMMANDS;
    if (!fits || (await submit(steps).catch(refusal))) {
      done = [];
      for (const step of steps) {
        const refused = await submit([step]).catch(refusal);
        if (refused) refusals.add(`${step.agreed?.here.name ?? "A combatant"} is out of step. ${refused}`);
        else done.push(step);
      }
    }
    for (const { remark } of done) if (remark) this.tabletop.warn(remark);
    for (const text of refusals) if (!this.refusals.has(text)) this.tabletop.warn(text);
    this.refusals = refusals;
    return [done, view];
  }

  private async settle({ combatantId, change, agreed }: Step, view: View, prepared: boolean): Promise<void> {
    if (!agreed) return void this.past.delete(combatantId);
    const facts = Object.keys(change) as (keyof Change)[];
    if (facts.length) {
      await this.tabletop.change(agreed.pieceId, change);
      // A game system may make something else of what was written. That is no news to send back.
      const piece = (await this.tabletop.pieces(view)).find(({ id }) => id === agreed.pieceId);
      const taken = piece ? factsOfPiece(piece) : change;
      agreed.here = { ...agreed.here, ...Object.fromEntries(facts.map((fact) => [fact, taken[fact]])) };
    }
    const provisional =
      prepared && view.combatants.some(({ id, sheet }) => id === combatantId && sheet?.playerCharacter);
    this.past.set(combatantId, { ...agreed, provisional });
  }

  private remember(view: View): void {
    const present = new Set(view.combatants.map(({ id }) => id));
    for (const id of this.past.keys()) if (!present.has(id)) this.past.delete(id);
    this.shelf.set("agreed", [...this.past]);
    this.shelf.set("revision", view.revision);
  }
}
