import { type CampaignView, type Client, command, FightStatus, type WatchOptions } from "@turnlog/client";

import { Connection } from "./connection.js";
import { addition } from "./merge.js";
import { enrol } from "./party.js";
import type { Shelf } from "./shelf.js";
import type { CampaignLink, Link, Piece, Table } from "./tabletop.js";

/** One browser's part in a linked campaign. Its token serves for all the campaign's fights. */
export class Campaign extends Connection {
  view?: CampaignView;

  constructor(
    readonly link: CampaignLink,
    table: Table,
    shelf: Shelf,
  ) {
    super(link.url, link.campaignId, table, shelf);
    this.findToken();
  }

  /** Absent for a fight that this browser's user may not know of. */
  statusOf(encounterId: string | undefined): FightStatus | undefined {
    return this.view?.fights.find((fight) => fight.encounterId === encounterId)?.status;
  }

  /** Prepares a new fight with these pieces in it. */
  async prepare(program: string, pieces: Piece[]): Promise<Link> {
    const [client, { campaignId }] = [this.connected(), this.link];
    const enrolled = await enrol(client, campaignId, program, pieces);
    const { view } = await client.call("createEncounter", {
      campaignId,
      // Players can see the name, and a scene's may give something away.
      name: `Fight ${(this.view?.fights.length ?? 0) + 1}`,
      commands: enrolled.flatMap((piece) => addition(program, piece).commands),
    });
    return { ...this.link, encounterId: view!.encounterId };
  }

  /** Starts a fight. It takes the whole party, so those who are known from this tabletop and have no piece leave. */
  async start(encounterId: string, program: string, pieces: Piece[]): Promise<void> {
    const client = this.connected();
    const { party, absentIds } = (await client.call("getCampaign", { campaignId: this.link.campaignId }))
      .campaign!;
    const present = new Set(pieces.map(({ id }) => id));
    const combatantIds = party!.combatants.flatMap(({ id, sheet, vitals }) => {
      const pieceId = sheet?.externalIds[program];
      return pieceId && !present.has(pieceId) && !vitals?.defeated && !absentIds.includes(id) ? id : [];
    });
    const leaving = combatantIds.length ? [command("removeCombatants", { combatantIds })] : [];
    await client.submit(encounterId, command("startFight", {}), ...leaving);
  }

  protected async watch(client: Client, options: WatchOptions): Promise<void> {
    // Each fight has a stream of its own, since a table may also be at one that is not the latest to start.
    for await (const { campaign } of client.watchCampaign(this.link.campaignId, options)) {
      if (!campaign) continue;
      this.view = campaign;
      this.arrived();
    }
  }

  protected forget(): void {
    this.view = undefined;
  }

  /** The sessions of its fights are listening, and each assigns what it has. */
  protected seated(): Promise<void> {
    return Promise.resolve(this.announce());
  }
}
