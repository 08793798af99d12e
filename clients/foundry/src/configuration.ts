import type { Link } from "@turnlog/tabletop";

export const ID = "turnlog";
export const PROGRAM = "foundry";
export const CHANNEL = `module.${ID}`;

declare global {
  interface AssumeHookRan {
    ready: never;
  }
  interface FlagConfig {
    Combat: { turnlog: { link: Link | null } };
    Combatant: { turnlog: { standsFor: string } };
  }
  interface SettingConfig {
    "turnlog.hitPoints": string;
    "turnlog.initiativeBonus": string;
  }
}

export function linkOf(combat: Combat.Implementation | null | undefined): Link | undefined {
  return combat?.getFlag(ID, "link") ?? undefined;
}

export function warn(text: string): void {
  // Notifications are HTML, and the text may quote a combatant's name.
  ui.notifications.warn(foundry.utils.escapeHTML(text));
}

export function registerSettings(): void {
  const shown = { scope: "world", config: true, type: String, requiresReload: true } as const;
  game.settings.register(ID, "hitPoints", {
    ...shown,
    name: "Hit points",
    hint: "Where an actor's system data holds value, max and temp. Leave it empty to keep hit points apart.",
    default: "attributes.hp",
  });
  game.settings.register(ID, "initiativeBonus", {
    ...shown,
    name: "Initiative bonus",
    hint: "Where an actor's system data holds the whole modifier of an initiative roll.",
    default: "attributes.init.total",
  });
}
