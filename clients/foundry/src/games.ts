// What the module knows of Foundry's game systems, so that none of them needs a setting.

/** Paths are within an actor's system data. */
interface Game {
  hitPoints: string;
  initiativeBonus: string;
  dexterity: string;
  /** It takes no row that has no token. */
  tokensOnly?: boolean;
  traits?(row: Combatant.Implementation): Record<string, boolean>;
  hidesName?(row: Combatant.Implementation): boolean;
  /** What it does for a combatant whose initiative is rolled. */
  onInitiative?(row: Combatant.Implementation): Promise<void>;
  /** For one that takes its turn events from the marker: runs its part of them, unless it has just done so. */
  onTurnStart?(row: Combatant.Implementation, round: number): Promise<void>;
  onTurnEnd?(row: Combatant.Implementation, round: number): Promise<void>;
  /** For such a one: what else it does in every client when the marker moves. */
  onMarkerMoved?(combat: Combat.Implementation): Promise<void>;
}

export function numberAt(actor: Actor.Implementation | null, path: string): number | undefined {
  const value: unknown = actor && foundry.utils.getProperty(actor.system, path);
  return typeof value === "number" && Number.isFinite(value) ? Math.trunc(value) : undefined;
}

const usual: Game = {
  hitPoints: "attributes.hp",
  initiativeBonus: "attributes.init.total",
  dexterity: "abilities.dex.value",
};

interface Dnd5eRow {
  recoverCombatUses?(periods: string[]): Promise<void>;
}

const dnd5e: Game = {
  ...usual,
  traits({ actor }) {
    const modes = ["attributes.init.roll.mode", "abilities.dex.check.roll.mode"].map((path) =>
      numberAt(actor, path),
    );
    return { advantage: modes.includes(1), disadvantage: modes.includes(-1) };
  },
  async onInitiative(row) {
    if (!row.isDefeated) await (row as Dnd5eRow).recoverCombatUses?.(["initiative"]);
  },
};

/** Its later versions have the names that begin with "on". */
interface Pf2eRow {
  playersCanSeeName?: boolean;
  flags: { pf2e?: { roundOfLastTurn?: number; roundOfLastTurnEnd?: number } };
  startTurn?(): Promise<void>;
  onStartTurn?(): Promise<void>;
  endTurn?(options: { round: number }): Promise<void>;
  onEndTurn?(options: { round: number }): Promise<void>;
}

interface Pf2eGlobals {
  settings: { get(scope: string, key: string): unknown };
  pf2e: { effectTracker: { refresh(): Promise<void> }; effectPanel: { refresh(): void } };
}

const pf2e: Game = {
  ...usual,
  initiativeBonus: "initiative.totalModifier",
  tokensOnly: true,
  hidesName(row) {
    const { settings } = game as unknown as Pf2eGlobals;
    return (
      Boolean(settings.get("pf2e", "metagame_tokenSetsNameVisibility")) && !(row as Pf2eRow).playersCanSeeName
    );
  },
  async onTurnStart(combatant, round) {
    const row = combatant as Pf2eRow;
    if (row.flags.pf2e?.roundOfLastTurn !== round) await (row.onStartTurn?.() ?? row.startTurn?.());
  },
  async onTurnEnd(combatant, round) {
    const row = combatant as Pf2eRow;
    if (row.flags.pf2e?.roundOfLastTurnEnd !== round)
      await (row.onEndTurn?.({ round }) ?? row.endTurn?.({ round }));
  },
  async onMarkerMoved(combat) {
    const { effectTracker, effectPanel } = (game as unknown as Pf2eGlobals).pf2e;
    await (combat as unknown as { resetActors(): Promise<void> }).resetActors();
    await effectTracker.refresh();
    effectPanel.refresh();
  },
};

const ose: Game = { hitPoints: "hp", initiativeBonus: "init", dexterity: "scores.dex.value" };

const GAMES: Record<string, Game> = { dnd5e, pf2e, ose };

export function thisGame(): Game {
  return GAMES[game.system.id] ?? usual;
}
