import { command, type CommandInit, Phase, PromptKind, type View } from "@turnlog/client";
import { nextStep } from "@turnlog/tabletop";

import { linkOf, warn } from "./configuration.js";
import { rowsOf } from "./order.js";
import type { Sessions } from "./sessions.js";

/** Sends a linked Combat's buttons through turnlog. It extends the game system's class, which keeps the rest. */
export function extendCombat(sessions: Sessions): void {
  const play = async (combat: Combat.Implementation, commands: (view: View) => CommandInit[]) => {
    const session = sessions.of(combat);
    if (!session) warn("Show this Combat in the tracker first, so that it connects to turnlog.");
    return (await session?.play(commands)) ?? false;
  };
  const next = (view: View) => {
    const step = nextStep(view);
    if (step) return [step];
    // A slip of the finger must not throw away everyone's declarations.
    const awaited = view.prompts.find(({ optional }) => !optional)?.text ?? "The fight has ended.";
    warn(`${awaited} See the turnlog window.`);
    return [];
  };
  const undo = (view: View) => [command("undo", { revision: view.undoRevision })];
  const reset = (reroll: boolean) => (view: View) => [command("resetRound", { turn: view.turn, reroll })];

  class LinkedCombat extends CONFIG.Combat.documentClass {
    override async startCombat(): Promise<this> {
      if (!linkOf(this)) return super.startCombat();
      await play(this, () => [command("startFight", {})]);
      return this;
    }

    override async nextTurn(): Promise<this> {
      if (!linkOf(this)) return super.nextTurn();
      await play(this, next);
      return this;
    }

    override async previousTurn(): Promise<this> {
      if (!linkOf(this)) return super.previousTurn();
      await play(this, undo);
      return this;
    }

    override async nextRound(): Promise<this> {
      if (!linkOf(this)) return super.nextRound();
      const now = () => sessions.of(this)?.view;
      const round = now()?.round;
      // Some systems choose each turn as they go, so the end of the round cannot be asked for at once.
      while (await play(this, (view) => [command("moveOn", { turn: view.turn })])) {
        if (now()?.round !== round || now()?.phase === Phase.ENDED) break;
      }
      return this;
    }

    override async previousRound(): Promise<this> {
      if (!linkOf(this)) return super.previousRound();
      await play(this, reset(false));
      return this;
    }

    override async resetAll(): Promise<this | undefined> {
      if (!linkOf(this)) return super.resetAll();
      await play(this, reset(true));
      return this;
    }

    override async rollInitiative(ids: string | string[], options?: Combat.InitiativeOptions): Promise<this> {
      if (!linkOf(this)) return super.rollInitiative(ids, options);
      const asked = new Set([ids].flat());
      const due = (view: View) => {
        const rows = rowsOf(this, view);
        return view.prompts.filter(
          ({ kind, yours, combatantIds }) =>
            kind === PromptKind.ROLL && yours && combatantIds.some((id) => asked.has(rows.get(id)?.id ?? "")),
        );
      };
      const rolls = (view: View) => {
        const prompts = due(view);
        if (!prompts.length) warn("No roll is due for them. The turnlog window shows what is awaited.");
        // A player's request may hold one roll.
        return prompts
          .slice(0, game.user.isGM ? undefined : 1)
          .map(({ id }) => command("rollDue", { promptId: id }));
      };
      await play(this, rolls);
      return this;
    }

    // Foundry passes this to `sort` unbound, so `this` is not to be used.
    protected override _sortCombatants(a: Combatant.Implementation, b: Combatant.Implementation): number {
      if (!linkOf(a.parent)) return super._sortCombatants(a, b);
      return (b.initiative ?? 0) - (a.initiative ?? 0) || ((a.id ?? "") < (b.id ?? "") ? -1 : 1);
    }
  }
  CONFIG.Combat.documentClass = LinkedCombat as typeof Combat;
}
