import { Client, type WatchOptions } from "@turnlog/client";

import { type Envelope, Keys } from "./envelope.js";
import { Seats } from "./seats.js";
import type { Shelf } from "./shelf.js";
import { type Member, messageOf, type Table } from "./tabletop.js";

export const RETRY_MS = 3000;

/** `encounterId` names what the token is for, which may be a campaign. */
type Message = { encounterId: string } & (
  { type: "offer" } | { type: "ask"; key: string } | { type: "grant"; envelope: Envelope }
);

/** One browser's token and stream for a fight or a campaign. Game masters' browsers hand the tokens out. */
export abstract class Connection {
  client?: Client;
  /** Set for a game master. */
  seats?: Seats;
  /** Absent until the first attempt to connect has an outcome. */
  online?: boolean;
  /** Why the service will not serve this token. */
  refusal = "";

  readonly shelf: Shelf;
  protected readonly closing = new AbortController();
  private token?: string;
  private watching?: AbortController;
  private readonly keys = new Keys();
  private readonly listeners = new Set<() => void>();

  constructor(
    readonly url: string,
    private readonly id: string,
    private readonly table: Table,
    shelf: Shelf,
  ) {
    this.shelf = shelf.of(url, id);
  }

  /** Reads the stream until it ends, and calls `arrived` for each message. */
  protected abstract watch(client: Client, options: WatchOptions): Promise<void>;

  /** The stream is back after a break, or has begun. */
  protected resumed(): void {}

  /** The service has refused the token, so what it showed is out of date. */
  protected abstract forget(): void;

  /** Gives a new seat its combatants. */
  protected abstract seated(): Promise<void>;

  close(): void {
    this.closing.abort();
    this.watching?.abort();
    this.listeners.clear();
  }

  /** Calls back after every change of what it shows, `online` or `refusal`. It gives the way to stop that. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  get unreachable(): string {
    return `turnlog cannot be reached at ${this.url}. Trying again; it catches up by itself.`;
  }

  /** The client, or an error that says why nothing can be sent now. */
  protected connected(): Client {
    if (!this.client) throw new Error("You have no seat yet. The game master's browser hands them out.");
    if (!this.online) throw new Error(this.refusal || this.unreachable);
    return this.client;
  }

  protected repeat(work: () => void): void {
    const timer = setInterval(work, RETRY_MS);
    this.closing.signal.addEventListener("abort", () => clearInterval(timer));
  }

  /** Uses the token that this browser has kept, and asks for one until it has one. */
  protected findToken(): void {
    const token = this.shelf.get<string>("token");
    if (token) this.use(token);
    this.ask();
    this.repeat(() => this.token || this.ask());
  }

  private use(token: string): void {
    this.shelf.set("token", (this.token = token));
    const client = new Client({ url: this.url, token, retryMs: RETRY_MS });
    this.connect(client, this.table.isGameMaster() ? new Seats(client, this.id, this.shelf) : undefined);
  }

  protected connect(client: Client, seats: Seats | undefined): void {
    this.watching?.abort();
    const { signal } = (this.watching = new AbortController());
    [this.client, this.seats, this.online, this.refusal] = [client, seats, undefined, ""];
    const onConnection = (online: boolean) => {
      if (online && this.online === false) {
        // A resumed stream yields a message right after this call, but only if it is a new one.
        setTimeout(() => !this.online && !signal.aborted && this.arrived());
      } else if (!online && this.online !== false) this.fail(this.unreachable);
    };
    this.watch(client, { signal, onConnection }).catch((error) => {
      this.forget();
      this.fail((this.refusal = messageOf(error)));
    });
  }

  protected arrived(): void {
    if (!this.online) {
      this.online = true;
      this.resumed();
      if (this.token && this.table.writes()) this.post({ type: "offer" });
    }
    this.announce();
  }

  private fail(text: string): void {
    this.online = false;
    this.table.warn(text);
    this.announce();
  }

  protected announce(): void {
    for (const listener of this.listeners) listener();
  }

  private post(message: { type: Message["type"]; key?: string; envelope?: Envelope }): void {
    this.table.send({ ...message, encounterId: this.id });
  }

  private ask(): void {
    if (!this.seats || this.refusal) this.post({ type: "ask", key: this.keys.public });
  }

  /** Takes what another client passed to `Table.send`. */
  async receive(data: unknown, sender: Member): Promise<void> {
    const message = data as Message | null;
    if (message?.encounterId !== this.id) return;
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
    if (!sender.gameMaster && !this.table.writes()) return;
    // Game masters share one token, so that each finds the same seats when they take over.
    const token = sender.gameMaster ? this.token : await this.seats.tokenFor(sender);
    await this.seated();
    this.post({ type: "grant", envelope: this.keys.seal(token, key) });
  }
}
