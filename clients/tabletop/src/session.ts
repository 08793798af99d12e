import { Client, type CommandInit, TurnlogError, type View } from "@turnlog/client";

import { Bridge } from "./bridge.js";
import { type Envelope, Keys } from "./envelope.js";
import { joined, paired } from "./merge.js";
import { Seats } from "./seats.js";
import type { Shelf } from "./shelf.js";
import { type Link, type Member, messageOf, type Piece, type Tabletop } from "./tabletop.js";

const RETRY_MS = 3000;

type Message = { encounterId: string } & (
  { type: "offer" } | { type: "ask"; key: string } | { type: "grant"; envelope: Envelope }
);

/** One browser's part in one linked encounter: its token, its stream and, if it writes for the table, the bridge. */
export class Session {
  client?: Client;
  view?: View;
  /** Absent until the first attempt to connect has an outcome. */
  online?: boolean;
  /** Why the service will not serve this token. */
  refusal = "";

  readonly shelf: Shelf;
  private token?: string;
  private seats?: Seats;
  private bridge?: Bridge;
  private watch?: AbortController;
  private working?: Promise<void>;
  private due = false;
  private failure = "";
  private readonly keys = new Keys();
  private readonly listeners = new Set<() => void>();
  private readonly timer: number;

  constructor(
    readonly link: Link,
    private readonly tabletop: Tabletop,
    shelf: Shelf,
  ) {
    this.shelf = shelf.of(link);
    this.timer = window.setInterval(() => {
      if (!this.token) this.ask();
      if (this.failure) void this.sync();
    }, RETRY_MS);
    const token = this.shelf.get<string>("token");
    if (token) this.use(token);
    this.ask();
  }

  close(): void {
    clearInterval(this.timer);
    this.watch?.abort();
    this.bridge = undefined;
    this.listeners.clear();
  }

  /** Calls back after every change of `view`, `online` or `refusal`. It gives the way to stop that. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  get unreachable(): string {
    return `turnlog cannot be reached at ${this.link.url}. Trying again; it catches up by itself.`;
  }

  /** Sends what a button of the tabletop asks for, judged by the view on screen. A failure is told to the user. */
  async play(commands: (view: View) => CommandInit[]): Promise<boolean> {
    try {
      await this.working;
      if (!this.client) throw new Error("You have no seat yet. The game master's browser hands them out.");
      if (!this.view || !this.online) throw new Error(this.refusal || this.unreachable);
      const asked = commands(this.view);
      if (asked.length) this.advance((await this.client.submit(this.link.encounterId, ...asked)).view!);
      await this.sync();
      return true;
    } catch (error) {
      this.tabletop.warn(messageOf(error));
      return false;
    }
  }

  /** Brings in pieces of a tabletop that has no list of its own of who fights. */
  async enlist(pieces: Piece[]): Promise<boolean> {
    const { program } = this.tabletop;
    const present = this.view ? await this.tabletop.pieces(this.view) : [];
    const fresh = pieces.filter((piece) => !present.some(({ id }) => id === piece.id));
    return this.play((view) =>
      joined(program, fresh, paired(program, present, view), view).flatMap((step) => step.commands),
    );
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
        if (!told) this.tabletop.warn(this.failure);
      }
    }
    this.working = undefined;
  }

  private advance(view: View): void {
    if (view.revision > (this.view?.revision ?? 0)) this.show(view);
  }

  private show(view: View): void {
    this.view = view;
    this.announce();
    void this.sync();
  }

  private announce(): void {
    for (const listener of this.listeners) listener();
  }

  private use(token: string): void {
    this.watch?.abort();
    this.watch = new AbortController();
    this.shelf.set("token", (this.token = token));
    this.client = new Client({ url: this.link.url, token, retryMs: RETRY_MS });
    if (this.tabletop.isGameMaster()) {
      this.seats = new Seats(this.client, this.link.encounterId, this.shelf);
      this.bridge = new Bridge(this.client, this.tabletop, this.shelf, this.seats);
    }
    [this.online, this.refusal] = [undefined, ""];
    void this.follow(this.client, this.watch.signal);
  }

  private async follow(client: Client, signal: AbortSignal): Promise<void> {
    const arrive = (view: View) => {
      // A player's view also changes with no new revision, when they are given a combatant.
      if (this.online && view.revision < (this.view?.revision ?? 0)) return;
      if (!this.online) {
        this.bridge?.resume(view);
        if (this.tabletop.writes()) this.post({ type: "offer" });
      }
      this.online = true;
      this.show(view);
    };
    const onConnection = (online: boolean) => {
      if (online && !this.online) {
        // A resumed stream yields a view right after this call, but only if it is a new one.
        setTimeout(() => !this.online && !signal.aborted && this.view && arrive(this.view));
      } else if (!online && this.online !== false) {
        this.online = false;
        this.tabletop.warn(this.unreachable);
        this.announce();
      }
    };
    try {
      for await (const view of client.watchTurnOrder(this.link.encounterId, { signal, onConnection }))
        arrive(view);
    } catch (error) {
      [this.online, this.view, this.refusal] = [false, undefined, messageOf(error)];
      this.tabletop.warn(this.refusal);
      this.announce();
    }
  }

  private post(message: { type: Message["type"]; key?: string; envelope?: Envelope }): void {
    this.tabletop.send({ ...message, encounterId: this.link.encounterId });
  }

  private ask(): void {
    if (!this.seats || this.refusal) this.post({ type: "ask", key: this.keys.public });
  }

  /** Takes what another client passed to `Tabletop.send`. */
  async receive(data: unknown, sender: Member): Promise<void> {
    const message = data as Message | null;
    if (message?.encounterId !== this.link.encounterId) return;
    try {
      if (message.type === "ask") await this.answer(message.key, sender);
      else if (!sender.gameMaster) return;
      else if (message.type === "offer") this.ask();
      else {
        const token = this.keys.open(message.envelope);
        if (token && token !== this.token) this.use(token);
      }
    } catch (error) {
      // Whoever has no token asks again.
      console.warn("turnlog: a request for a seat failed", error);
    }
  }

  private async answer(key: string, sender: Member): Promise<void> {
    if (!this.seats || !this.token || !this.online) return;
    if (!sender.gameMaster && !this.tabletop.writes()) return;
    // Game masters share one token, so that each finds the same seats when they take over.
    const token = sender.gameMaster ? this.token : await this.seats.tokenFor(sender);
    await this.sync();
    this.post({ type: "grant", envelope: this.keys.seal(token, key) });
  }
}
