import { base64Encode } from "@bufbuild/protobuf/wire";
import { Client, Phase, TurnlogError, type View } from "@turnlog/client";
import nacl from "tweetnacl";

import { type Agreed, factsOfPiece, plan, type Step } from "./merge.js";
import type { Seats } from "./seats.js";
import type { Shelf } from "./shelf.js";
import type { Change, Tabletop } from "./tabletop.js";

const MAX_COMMANDS = 1000;

async function currentView(client: Client, encounterId: string): Promise<View> {
  return (await client.call("getEncounter", { encounterId })).view!;
}

/** The work of the one client that writes for the table. */
export class Bridge {
  private readonly past: Map<string, Agreed>;
  private open?: View;
  private refusals = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly tabletop: Tabletop,
    private readonly shelf: Shelf,
    private readonly seats: Seats,
  ) {
    this.past = new Map(shelf.get<[string, Agreed][]>("agreed"));
  }

  /** A log that has become shorter was restored from a backup. That must not roll the tabletop back. */
  resume(view: View): void {
    if (view.revision < (this.shelf.get<number>("revision") ?? 0)) this.past.clear();
    this.open = undefined;
  }

  /** Brings the two sides together, and gives the newest view that it saw. */
  async pass(view: View): Promise<View> {
    const { tabletop } = this;
    const planned = async () => plan(tabletop, await tabletop.pieces(view), view, this.past);
    if (view.phase !== Phase.ENDED) {
      let { steps, dropped } = await planned();
      if (steps.some((step) => step.commands.length)) {
        // The stream may be behind, and then a change that another window made would look like news.
        view = await currentView(this.client, view.encounterId);
        ({ steps, dropped } = await planned());
      }
      const [done, after] = await this.send(steps, view);
      view = after;
      for (const step of done) await this.settle(step, view);
      if (dropped.length) await tabletop.drop?.(dropped);
      this.remember(view);
      await this.seats.assign(view, tabletop);
    }
    if (tabletop.publish) {
      if (this.open?.revision !== view.revision) {
        const spectator = new Client({
          url: this.client.url,
          token: await this.seats.spectator(),
          retryMs: 0,
        });
        this.open = await currentView(spectator, view.encounterId);
      }
      // A newer view has not been merged yet. The stream brings it, and another pass with it.
      if (this.open.revision === view.revision) await tabletop.publish(this.open);
    }
    return view;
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
    for (const text of refusals) if (!this.refusals.has(text)) this.tabletop.warn(text);
    this.refusals = refusals;
    return [done, view];
  }

  private async settle({ combatantId, change, agreed }: Step, view: View): Promise<void> {
    if (!agreed) return void this.past.delete(combatantId);
    const facts = Object.keys(change) as (keyof Change)[];
    if (facts.length) {
      await this.tabletop.change(agreed.pieceId, change);
      // A game system may make something else of what was written. That is no news to send back.
      const piece = (await this.tabletop.pieces(view)).find(({ id }) => id === agreed.pieceId);
      const taken = piece ? factsOfPiece(piece) : change;
      agreed.here = { ...agreed.here, ...Object.fromEntries(facts.map((fact) => [fact, taken[fact]])) };
    }
    this.past.set(combatantId, agreed);
  }

  private remember(view: View): void {
    const present = new Set(view.combatants.map(({ id }) => id));
    for (const id of this.past.keys()) if (!present.has(id)) this.past.delete(id);
    this.shelf.set("agreed", [...this.past]);
    this.shelf.set("revision", view.revision);
  }
}
