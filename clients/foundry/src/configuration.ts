import type { CampaignLink, Link } from "@turnlog/tabletop";

import { thisGame } from "./games.js";

export const ID = "turnlog";
export const PROGRAM = "foundry";
export const CHANNEL = `module.${ID}`;

interface CampaignSetting {
  link: CampaignLink | null;
  /** The running fights that have been given a Combat. */
  followed: string[];
}

declare global {
  interface AssumeHookRan {
    ready: never;
  }
  interface FlagConfig {
    /** `played` is how far turn events have been fired. */
    Combat: { turnlog: { link: Link | null; played: { encounterId: string; revision: number } } };
    /** `place` is the number that the module wrote last. `rolled` is true once it has replaced a roll. */
    Combatant: { turnlog: { standsFor: string; place: number | null; rolled: boolean } };
  }
  interface SettingConfig {
    "turnlog.campaign": CampaignSetting;
    "turnlog.hitPoints": string;
    "turnlog.initiativeBonus": string;
  }
}

export function linkOf(combat: Combat.Implementation | null | undefined): Link | undefined {
  return combat?.getFlag(ID, "link") ?? undefined;
}

export function campaignLink(): CampaignSetting {
  return game.settings.get(ID, "campaign");
}

export function warn(text: string): void {
  // Notifications are HTML, and the text may quote a combatant's name.
  ui.notifications.warn(foundry.utils.escapeHTML(text));
}

export function registerSettings(): void {
  const unlinked = { link: null, followed: [] };
  game.settings.register(ID, "campaign", { scope: "world", config: false, default: unlinked });
  const shown = { scope: "world", config: true, type: String, requiresReload: true } as const;
  game.settings.register(ID, "hitPoints", {
    ...shown,
    name: "Hit points",
    hint: "Where an actor's system data holds value, max and temp. Leave it empty to keep hit points apart.",
    default: thisGame().hitPoints,
  });
  game.settings.register(ID, "initiativeBonus", {
    ...shown,
    name: "Initiative bonus",
    hint: "Where an actor's system data holds the whole modifier of an initiative roll.",
    default: thisGame().initiativeBonus,
  });
}
