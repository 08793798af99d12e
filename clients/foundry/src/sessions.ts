import { Session, Shelf } from "@turnlog/tabletop";

import { linkOf } from "./configuration.js";
import { Tracker } from "./tracker.js";

// A browser allows six connections to a host, and each stream holds one.
const MAX_STREAMS = 3;

/** This client's sessions, one for each linked Combat that it follows. */
export class Sessions {
  private readonly open = new Map<string, Session>();

  constructor(private readonly onChange: (combat: Combat.Stored, session: Session) => void) {}

  get shelf(): Shelf {
    return new Shelf(["foundry", game.world.id, game.user.id]);
  }

  get all(): Session[] {
    return [...this.open.values()];
  }

  of(combat: Combat.Implementation | null | undefined): Session | undefined {
    return this.open.get(combat?.id ?? "");
  }

  close(combatId: string): void {
    this.open.get(combatId)?.close();
    this.open.delete(combatId);
  }

  /** Opens and closes sessions to match the Combats' links, and brings each up to date. */
  refresh(): void {
    const need = (combat: Combat.Stored) => (combat === ui.combat.viewed ? 2 : Number(combat.active));
    const wanted = game.combats.contents
      .filter((combat) => linkOf(combat))
      .sort((a, b) => need(b) - need(a))
      .slice(0, MAX_STREAMS);
    for (const [id, { link }] of this.open) {
      const now = linkOf(wanted.find((combat) => combat.id === id));
      if (now?.url !== link.url || now.encounterId !== link.encounterId) this.close(id);
    }
    for (const combat of wanted) {
      if (this.open.has(combat.id)) continue;
      const session = new Session({ ...linkOf(combat)! }, new Tracker(combat), this.shelf);
      session.subscribe(() => this.onChange(combat, session));
      this.open.set(combat.id, session);
    }
    for (const session of this.all) void session.sync();
  }
}
