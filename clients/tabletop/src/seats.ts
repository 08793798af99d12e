import { type Client, Role, type View } from "@turnlog/client";

import type { Shelf } from "./shelf.js";
import type { Member, Tabletop } from "./tabletop.js";

interface Seat {
  participantId: string;
  token: string;
  /** What the service was last told. */
  combatantIds: string[];
}

/** The tokens that a game master's client has made for the table: one for each player. */
export class Seats {
  constructor(
    private readonly client: Client,
    private readonly encounterId: string,
    private readonly shelf: Shelf,
  ) {}

  private get players(): Map<string, Seat> {
    return new Map(this.shelf.get<[string, Seat][]>("seats"));
  }

  private keep(userId: string, seat: Seat): void {
    this.shelf.set("seats", [...this.players.set(userId, seat)]);
  }

  /** A repeated request id gives the same token, so asking twice seats nobody twice. */
  private invite(key: string, name: string, role: Role) {
    return this.client.call("invite", { requestId: key, encounterId: this.encounterId, name, role });
  }

  async tokenFor({ id, name }: Member): Promise<string> {
    const known = this.players.get(id);
    if (known) return known.token;
    const { participant, token } = await this.invite(`seat ${id}`, name, Role.PLAYER);
    this.keep(id, { participantId: participant!.id, token, combatantIds: participant!.combatantIds });
    return token;
  }

  async spectator(): Promise<string> {
    const token =
      this.shelf.get<string>("spectator") ??
      (await this.invite("tracker", "Shared tracker", Role.SPECTATOR)).token;
    this.shelf.set("spectator", token);
    return token;
  }

  /** Gives each player the combatants whose pieces are theirs. */
  async assign(view: View, tabletop: Tabletop): Promise<void> {
    const played = view.combatants.map(({ id, sheet }) => ({
      id,
      by: tabletop.playersOf(sheet?.externalIds[tabletop.program] ?? ""),
    }));
    for (const [userId, seat] of this.players) {
      const combatantIds = played.filter(({ by }) => by.includes(userId)).map(({ id }) => id);
      if (combatantIds.join() === seat.combatantIds.join()) continue;
      const { encounterId } = this;
      await this.client.call("assignCombatants", {
        encounterId,
        participantId: seat.participantId,
        combatantIds,
      });
      this.keep(userId, { ...seat, combatantIds });
    }
  }
}
