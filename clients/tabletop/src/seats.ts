import { type Client, Role, type View } from "@turnlog/client";

import type { Shelf } from "./shelf.js";
import type { Member, Tabletop } from "./tabletop.js";

interface Seat {
  participantId: string;
  token: string;
}

/** The tokens that a game master's client has made for a fight or a campaign: one for each player. */
export class Seats {
  private assigned = "";

  constructor(
    private readonly client: Client,
    private readonly encounterId: string,
    private readonly shelf: Shelf,
  ) {}

  private get players(): Map<string, Seat> {
    return new Map(this.shelf.get<[string, Seat][]>("seats"));
  }

  async tokenFor({ id, name }: Member): Promise<string> {
    const known = this.players.get(id);
    if (known) return known.token;
    // A repeated request id gives the same token, so asking twice seats nobody twice.
    const request = { requestId: `seat ${id}`, encounterId: this.encounterId, name, role: Role.PLAYER };
    const { participant, token } = await this.client.call("invite", request);
    this.shelf.set("seats", [...this.players.set(id, { participantId: participant!.id, token })]);
    return token;
  }

  /** Gives each player the combatants whose pieces are theirs. One that the tabletop does not know stays as it is. */
  async assign(view: View, tabletop: Tabletop): Promise<void> {
    const [{ client, encounterId }, seats] = [this, this.players];
    const players = new Map(
      view.combatants.map(({ id, sheet }) => [
        id,
        tabletop.playersOf(sheet?.externalIds[tabletop.program] ?? ""),
      ]),
    );
    const wanted = JSON.stringify([[...seats.keys()], [...players].filter(([, users]) => users)]);
    if (!seats.size || wanted === this.assigned) return;
    const { participants } = await client.call("listParticipants", { encounterId });
    // A campaign's member can be given only characters of its party.
    const cast =
      encounterId === view.encounterId ? view : (await client.call("getEncounter", { encounterId })).view!;
    for (const [userId, { participantId }] of seats) {
      const seat = participants.find(({ id }) => id === participantId);
      if (!seat || seat.revoked) continue;
      const had = new Set(seat.combatantIds);
      const combatantIds = cast.combatants
        .map(({ id }) => id)
        .filter((id) => players.get(id)?.includes(userId) ?? had.has(id));
      if (combatantIds.length === had.size && combatantIds.every((id) => had.has(id))) continue;
      await client.call("assignCombatants", { encounterId, participantId, combatantIds });
    }
    this.assigned = wanted;
  }
}
