import { FightStatus } from "@turnlog/client";
import { Campaign, type CampaignLink, type Link, messageOf, Session, Shelf } from "@turnlog/tabletop";

import { campaignLink, ID, linkOf, warn } from "./configuration.js";
import { Tracker, Users } from "./tracker.js";

// Where no WebSocket opens, each stream holds one of the six connections that a browser allows to a host.
const MAX_STREAMS = 3;

/** This client's connections: one for the world's campaign, and one for each linked Combat that it follows. */
export class Sessions {
  campaign?: Campaign;
  private readonly open = new Map<string, Session>();
  private following = false;

  constructor(
    private readonly onFight: (combat: Combat.Stored, session: Session) => void,
    private readonly onCampaign: () => void,
  ) {}

  get shelf(): Shelf {
    return new Shelf(["foundry", game.world.id, game.user.id]);
  }

  get all(): (Session | Campaign)[] {
    return [...this.open.values(), ...(this.campaign ? [this.campaign] : [])];
  }

  of(combat: Combat.Implementation | null | undefined): Session | undefined {
    return this.open.get(combat?.id ?? "");
  }

  /** The campaign whose fight a Combat is, or becomes when it starts. One that was unlinked has the link `null`. */
  campaignOf(combat: Combat.Implementation): Campaign | undefined {
    const link = combat.getFlag(ID, "link");
    const belongs =
      link === undefined ? !combat.started : link?.campaignId === this.campaign?.link.campaignId;
    return belongs ? this.campaign : undefined;
  }

  close(combatId: string): void {
    this.open.get(combatId)?.close();
    this.open.delete(combatId);
  }

  /** Links the world to a campaign, or to none. The Combats of any other are unlinked. */
  async linkCampaign(link: CampaignLink | null): Promise<void> {
    for (const combat of game.combats.contents) {
      const campaignId = linkOf(combat)?.campaignId;
      if (campaignId && campaignId !== link?.campaignId) await combat.setFlag(ID, "link", null);
    }
    await game.settings.set(ID, "campaign", { link, followed: [] });
    // The link may be the same as before, with a new token.
    this.campaign?.close();
    this.campaign = undefined;
    this.refresh();
  }

  /** Opens and closes connections to match the links, and brings each up to date. */
  refresh(): void {
    this.refreshCampaign();
    const { campaign } = this;
    const lender = (link: Link) => (link.campaignId ? campaign : undefined);
    // Players learn of a campaign's fight when it starts.
    const known = (link?: Link) => link && (!link.campaignId || campaign?.statusOf(link.encounterId));
    const need = (combat: Combat.Stored) => (combat === ui.combat.viewed ? 2 : Number(combat.active));
    const wanted = game.combats.contents
      .filter((combat) => known(linkOf(combat)))
      .sort((a, b) => need(b) - need(a))
      .slice(0, campaign ? MAX_STREAMS - 1 : MAX_STREAMS);
    for (const [id, session] of this.open) {
      const now = linkOf(wanted.find((combat) => combat.id === id));
      const same = now?.url === session.url && now.encounterId === session.link.encounterId;
      if (game.combats.get(id)?.getFlag(ID, "link") === null) void session.unlink();
      if (!same || session.campaign !== lender(now)) this.close(id);
    }
    for (const combat of wanted) {
      if (this.open.has(combat.id)) continue;
      const link = { ...linkOf(combat)! };
      const session = new Session(link, new Tracker(combat), this.shelf, lender(link));
      session.subscribe(() => this.onFight(combat, session));
      this.open.set(combat.id, session);
    }
    for (const session of this.open.values()) void session.sync();
    void this.follow().catch((error) => warn(messageOf(error)));
  }

  private refreshCampaign(): void {
    const { link } = campaignLink();
    if (link?.url === this.campaign?.url && link?.campaignId === this.campaign?.link.campaignId) return;
    this.campaign?.close();
    this.campaign = link ? new Campaign({ ...link }, new Users(), this.shelf) : undefined;
    this.campaign?.subscribe(this.onCampaign);
  }

  /** Gives a Combat to a fight that was started elsewhere. It does so once, so that it can be unlinked or ended. */
  private async follow(): Promise<void> {
    const [{ campaign }, { link, followed }] = [this, campaignLink()];
    const encounterId = campaign?.view?.runningId;
    if (!encounterId || followed.includes(encounterId) || !game.user.isActiveGM || this.following) return;
    this.following = true;
    try {
      if (!game.combats.some((combat) => linkOf(combat)?.encounterId === encounterId)) {
        const [{ viewed }, fight] = [ui.combat, { ...campaign.link, encounterId }];
        if (viewed && !linkOf(viewed) && this.campaignOf(viewed)) await viewed.setFlag(ID, "link", fight);
        else
          await (await CONFIG.Combat.documentClass.create({ flags: { [ID]: { link: fight } } }))?.activate();
      }
      const running = followed.filter((id) => campaign.statusOf(id) === FightStatus.RUNNING);
      await game.settings.set(ID, "campaign", { link, followed: [...running, encounterId] });
    } finally {
      this.following = false;
    }
    this.refresh();
  }
}
