import {
  type Client,
  type CommandInit,
  Phase,
  TurnlogError,
  type View,
  type WatchOptions,
} from "@turnlog/client";

import { Bridge } from "./bridge.js";
import type { Campaign } from "./campaign.js";
import { Connection } from "./connection.js";
import { setRollsElsewhere } from "./elsewhere.js";
import { joined, paired } from "./merge.js";
import { enrol } from "./party.js";
import type { Shelf } from "./shelf.js";
import { type Link, messageOf, type Piece, type Tabletop } from "./tabletop.js";

/** One browser's part in one linked fight: its view and, if it writes for the table, the bridge. */
export class Session extends Connection {
  view?: View;

  private bridge?: Bridge;
  private working?: Promise<void>;
  private due = false;
  private failure = "";

  /** A fight of a linked campaign is played with the campaign's token and seats. */
  constructor(
    readonly link: Link,
    private readonly tabletop: Tabletop,
    shelf: Shelf,
    readonly campaign?: Campaign,
  ) {
    super(link.url, link.encounterId, tabletop, shelf);
    this.repeat(() => this.failure && void this.sync());
    if (!campaign) this.findToken();
    else {
      const borrow = () => {
        if (campaign.client && campaign.client !== this.client) this.connect(campaign.client, campaign.seats);
        void this.sync();
      };
      this.closing.signal.addEventListener("abort", campaign.subscribe(borrow));
      borrow();
    }
  }

  override close(): void {
    super.close();
    this.bridge = undefined;
  }

  /** Closes a link for good. The fight goes on in turnlog, which takes back the rolls that it left to the tabletop. */
  async unlink(): Promise<void> {
    const [{ client }, { encounterId }] = [this, this.link];
    this.close();
    if (!client || !this.tabletop.writes()) return;
    try {
      await this.working;
      const view = (await client.call("getEncounter", { encounterId })).view!;
      const commands = view.combatants.flatMap((who) => setRollsElsewhere(who, false, view));
      if (commands.length && view.phase !== Phase.ENDED) await client.submit(encounterId, ...commands);
    } catch (error) {
      this.tabletop.warn(
        `For turnlog to roll death saves again, untick "Rolls elsewhere" on its sheets. ${messageOf(error)}`,
      );
    }
  }

  /** Sends what a button of the tabletop asks for, judged by the view on screen. A failure is told to the user. */
  async play(commands: (view: View) => CommandInit[] | Promise<CommandInit[]>): Promise<boolean> {
    try {
      await this.working;
      const client = this.connected();
      if (!this.view) throw new Error(this.unreachable);
      const asked = await commands(this.view);
      if (asked.length) this.advance((await client.submit(this.link.encounterId, ...asked)).view!);
      await this.sync();
      return true;
    } catch (error) {
      this.tabletop.warn(messageOf(error));
      return false;
    }
  }

  /** Brings in pieces of a tabletop that has no list of its own of who fights. */
  enlist(pieces: Piece[]): Promise<boolean> {
    const [{ program }, { campaignId }] = [this.tabletop, this.link];
    return this.play(async (view) => {
      const present = await this.tabletop.pieces(view);
      let fresh = pieces.filter((piece) => !present.some(({ id }) => id === piece.id));
      if (campaignId) fresh = await enrol(this.connected(), campaignId, program, fresh);
      return joined(program, fresh, paired(program, present, view), view).flatMap((step) => step.commands);
    });
  }

  /** Call it whenever the tabletop may have changed. Passes never overlap, and it never throws. */
  sync(): Promise<void> {
    this.due = true;
    return (this.working ??= this.work());
  }

  private async work(): Promise<void> {
    while (this.due) {
      // One action on a tabletop fires several hooks, and should make one revision.
      await Promise.resolve();
      this.due = false;
      if (!this.bridge || !this.view || !this.online || !this.tabletop.writes()) continue;
      try {
        this.advance(await this.bridge.pass(this.view));
        this.failure = "";
      } catch (error) {
        const told = messageOf(error) === this.failure || (error instanceof TurnlogError && error.transient);
        this.failure = messageOf(error);
        if (!told && !this.closing.signal.aborted) this.tabletop.warn(this.failure);
      }
    }
    this.working = undefined;
  }

  private advance(view: View): void {
    if (view.revision <= (this.view?.revision ?? 0)) return;
    this.view = view;
    this.announce();
    void this.sync();
  }

  protected async watch(client: Client, options: WatchOptions): Promise<void> {
    this.bridge = this.seats && new Bridge(client, this.link, this.tabletop, this.shelf, this.seats);
    for await (const view of client.watchTurnOrder(this.link.encounterId, options)) {
      // A player's view also changes with no new revision, when they are given a combatant.
      if (this.online && view.revision < (this.view?.revision ?? 0)) continue;
      this.view = view;
      this.arrived();
      void this.sync();
    }
  }

  protected override resumed(): void {
    if (this.view) this.bridge?.resume(this.view);
    void this.sync();
  }

  protected forget(): void {
    this.view = undefined;
  }

  protected seated(): Promise<void> {
    return this.sync();
  }
}
