import type { TurnEvent } from "@turnlog/tabletop";

import { linkOf } from "./configuration.js";
import type { Steered } from "./events.js";
import { thisGame } from "./games.js";
import { ownNumber } from "./order.js";

/** Combats whose game system is starting the fight or a round. It may then roll or reset, which turnlog has done. */
export const inGameSystem = new WeakSet<object>();

/** What the game system's own start of a Combat is to write, in place of the first row's turn. */
const starts = new WeakMap<object, object>();

const withoutMarker = (data: object) =>
  Object.fromEntries(Object.entries(data).filter(([key]) => key !== "round" && key !== "turn"));

/** Leaves a linked Combat's order, marker and turn events to turnlog. */
export function steerCombat(): void {
  class SteeredCombat extends CONFIG.Combat.documentClass implements Steered {
    async moveTo(round: number, turn: number | null, also: object): Promise<void> {
      const changes = { round, turn };
      if (round === this.round && turn === this.turn) {
        if (Object.keys(also).length) await super.update(also);
      } else if (round === 1 && !this.started) {
        starts.set(this, { ...changes, ...also });
        await this.asGameSystem(() => super.startCombat()).finally(() => starts.delete(this));
      } else {
        const back = round === this.round ? turn !== null && turn < (this.turn ?? 0) : round < this.round;
        // Linking a Combat that was under way starts it anew, which is no reason to turn the world's clock back.
        const delta = round && this.getTimeDelta(this.round, this.turn, round, turn);
        const options = { direction: back ? -1 : 1, worldTime: { delta } } as const;
        // The typings have an older version's options.
        const told = { ...options, advanceTime: delta };
        if (round !== this.round) Hooks.callAll("combatRound", this, changes, told);
        else if (turn !== null) Hooks.callAll("combatTurn", this, { round, turn }, told);
        await super.update({ round, turn, ...also }, options);
      }
    }

    async runEvent(
      { kind, round }: TurnEvent,
      row: Combatant.Implementation | undefined,
      context: Combat.TurnEventContext,
    ) {
      if (!row)
        await this.asGameSystem(() =>
          kind === "roundStart" ? this._onStartRound(context) : this._onEndRound(context),
        );
      else if (kind === "turnEnd") {
        await this._onEndTurn(row, context);
        await thisGame().onTurnEnd?.(row, round);
      } else {
        await this._onStartTurn(row, context);
        await thisGame().onTurnStart?.(row, round);
        if (row.token) await this._clearMovementHistoryOnStartTurn(row, context);
      }
    }

    private async asGameSystem(work: () => Promise<unknown>): Promise<void> {
      inGameSystem.add(this);
      await work().finally(() => inGameSystem.delete(this));
    }

    /** Game systems move the marker too, as after a roll. */
    override update(data: Combat.UpdateData | undefined, operation?: Combat.Database.UpdateOperation) {
      if (!linkOf(this) || !data) return super.update(data, operation);
      return super.update({ ...withoutMarker(data), ...("round" in data && starts.get(this)) }, operation);
    }

    protected override _onUpdate(
      changed: Combat.UpdateData,
      options: Combat.Database.OnUpdateOperation,
      userId: string,
    ): void {
      const gameSystem = thisGame();
      const moved = linkOf(this) && ("round" in changed || "turn" in changed);
      if (!moved || !gameSystem.onMarkerMoved) return super._onUpdate(changed, options, userId);
      // This game system would make turn events of its own from the change.
      super._onUpdate(withoutMarker(changed), options, userId);
      void gameSystem.onMarkerMoved(this);
    }

    protected override async _manageTurnEvents(): Promise<void> {
      if (!linkOf(this)) return super._manageTurnEvents();
      if (this.started) Hooks.callAll("combatTurnChange", this, this.previous!, this.current);
    }

    // Foundry passes this to `sort` unbound, so `this` is not to be used.
    protected override _sortCombatants(a: Combatant.Implementation, b: Combatant.Implementation): number {
      if (!linkOf(a.parent)) return super._sortCombatants(a, b);
      return (
        (ownNumber(b) ?? -Infinity) - (ownNumber(a) ?? -Infinity) || ((a.id ?? "") < (b.id ?? "") ? -1 : 1)
      );
    }
  }
  CONFIG.Combat.documentClass = SteeredCombat as typeof Combat;
}
