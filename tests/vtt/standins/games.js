// What game systems add to Foundry, as far as it bears on a Combat. `data` makes an actor's system data.
import { Combat } from "./combat.js";
import { Actor, Combatant, note } from "./documents.js";

const pool = (hp) => ({ value: hp, max: hp, temp: 0 });

/** A game that the module does not know, with an order of its own. */
const other = {
  data: (hp, bonus) => ({ attributes: { hp: pool(hp), init: { total: bonus } } }),
  Combat: class extends Combat {
    _sortCombatants(a, b) {
      return a.name.localeCompare(b.name);
    }
  },
};

/** Version 5. It recovers on every turn event, whether or not the turn was only passed over. */
const dnd5e = {
  data: (hp, bonus) => ({
    attributes: { hp: { ...pool(hp), temp: null }, init: { total: bonus, roll: { mode: 0 } } },
  }),
  Combat: class extends Combat {
    async startCombat() {
      await super.startCombat();
      for (const row of this.combatants) row.recoverCombatUses(["encounter"]);
      return this;
    }
    async rollInitiative(ids, options) {
      await super.rollInitiative(ids, options);
      for (const id of ids) await this.combatants.get(id).recoverCombatUses(["initiative"]);
      return this;
    }
    async _onStartTurn(row) {
      row.recoverCombatUses(["turnStart"]);
    }
    async _onEndTurn(row) {
      row.recoverCombatUses(["turnEnd"]);
    }
  },
  Combatant: class extends Combatant {
    getInitiativeRoll() {
      return this.actor.chosenRoll ?? super.getInitiativeRoll();
    }
    async recoverCombatUses(periods) {
      if (Hooks.call("dnd5e.preCombatRecovery", this, periods)) note("game", periods[0], this.name);
    }
  },
  Actor: class extends Actor {
    /** `total` stands for whatever the dialog's advantage and bonus come to. */
    async rollInitiativeDialog(total) {
      this.chosenRoll = { total };
      if (!Hooks.call("dnd5e.preRollInitiative", this, this.chosenRoll)) return;
      await this.rollInitiative();
      Hooks.callAll("dnd5e.rollInitiative", this, []);
      delete this.chosenRoll;
    }
  },
};

class Encounter extends Combat {
  createEmbeddedDocuments(type, data, options) {
    const onCanvas = data.filter(({ tokenId }) => tokens.has(tokenId));
    return super.createEmbeddedDocuments(type, onCanvas, options);
  }
  async setInitiative(id, initiative) {
    const marked = this.combatant;
    await this.updateEmbeddedDocuments("Combatant", [{ _id: id, initiative }]);
    if (marked) await this.update({ turn: this.turns.indexOf(marked) });
  }
  resetActors() {}
}

class Participant extends Combatant {
  get roundOfLastTurn() {
    return this.flags.pf2e?.roundOfLastTurn ?? null;
  }
  get playersCanSeeName() {
    return Boolean(this.token?.playersCanSeeName);
  }
}

async function startTurn(row) {
  await row.update({ "flags.pf2e.roundOfLastTurn": row.parent.round });
  note("game", "turnStart", row.name);
}

async function endTurn(row, round) {
  await row.update({ "flags.pf2e.roundOfLastTurnEnd": round });
  note("game", "turnEnd", row.name);
}

const pathfinder = {
  id: "pf2e",
  settings: { metagame_tokenSetsNameVisibility: true },
  data: (hp, bonus) => ({ attributes: { hp: pool(hp) }, initiative: { totalModifier: bonus } }),
  init() {
    const refresh = async () => note("effects", "refreshed", combat.combatant?.name);
    game.pf2e = { effectTracker: { refresh }, effectPanel: { refresh() {} } };
  },
};

/** For Foundry 13. It takes no notice of Foundry's turn events, and makes its own from each update. */
const pf2e = {
  ...pathfinder,
  Combat: class extends Encounter {
    _onUpdate(changed, options) {
      super._onUpdate(changed, options);
      const { previous, combatant: next } = this;
      const [newRound, newTurn] = [changed.round, changed.turn].map((n) => typeof n === "number");
      if (!game.ready || !this.started || !(newRound || newTurn)) return;
      const onward =
        (newRound && changed.round > previous.round) ||
        (newTurn && (previous.turn === null || changed.turn > previous.turn));
      void Promise.resolve().then(async () => {
        if (onward && game.user.isActiveGM) {
          const { round, combatantId } = previous;
          const last = this.combatants.get(combatantId);
          if (last && last.flags.pf2e?.roundOfLastTurnEnd !== round) await last.endTurn({ round });
          if (next && next.roundOfLastTurn !== this.round) await next.startTurn();
        }
        await game.pf2e.effectTracker.refresh();
      });
    }
  },
  Combatant: class extends Participant {
    startTurn() {
      return startTurn(this);
    }
    endTurn({ round }) {
      return endTurn(this, round);
    }
  },
};

/** Its later versions use Foundry's turn events, once a round for each. */
const laterPf2e = {
  ...pathfinder,
  Combat: class extends Encounter {
    _onUpdate(changed, options) {
      super._onUpdate(changed, options);
      if (game.ready) void game.pf2e.effectTracker.refresh();
    }
    async _onStartTurn(row, { round }) {
      if (row.roundOfLastTurn !== round) await startTurn(row);
    }
    async _onEndTurn(row, { round, skipped }) {
      if (!skipped && row.flags.pf2e?.roundOfLastTurnEnd !== round) await endTurn(row, round);
    }
  },
  Combatant: Participant,
};

/** Old-School Essentials, with group initiative as is its default. */
const ose = {
  settings: { rerollInitiative: "reset" },
  data: (hp, bonus) => ({ hp: { value: hp, max: hp }, init: bonus, scores: { dex: { value: 13 } } }),
  Combat: class extends Combat {
    async startCombat() {
      await super.startCombat();
      if (game.settings.get("ose", "rerollInitiative") !== "reset") await this.smartRerollInitiative();
      return this;
    }
    /** Its tracker has a button for this in place of Roll All. The last group always rolls highest. */
    async smartRerollInitiative() {
      const rolls = this.groups.map(({ id }, index) => ({ _id: id, initiative: index + 1 }));
      await this.updateEmbeddedDocuments("CombatantGroup", rolls);
      note("chat", "groups rolled");
    }
    async rollAll(options) {
      await super.rollAll(options);
      await this.update({ turn: this.turn === null ? null : 0 });
      return this;
    }
    async _onEndRound({ round }) {
      if (!round) return;
      const reset = game.settings.get("ose", "rerollInitiative") === "reset";
      await (reset ? this.resetAll({ updateTurn: false }) : this.smartRerollInitiative());
      note("game", "declarations cleared", round);
    }
  },
  Combatant: class extends Combatant {
    get isDefeated() {
      return this.defeated || this.actor?.system.hp.value === 0;
    }
  },
  init() {
    Hooks.on("updateCombatantGroup", ({ parent }) => parent.setupTurns());
  },
};

export const GAMES = { other, dnd5e, pf2e, "later-pf2e": laterPf2e, ose };
