// Foundry's documents, as far as the module uses them. A test checks these members against the typings.
import { newId, tell } from "./relay.js";

export const getProperty = (object, path) => path.split(".").reduce((part, key) => part?.[key], object);

export function merge(object, changes) {
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((part, key) => (part[key] ??= {}), object)[keys.at(-1)] = value;
  }
}

export class Collection extends Map {
  get contents() {
    return [...this.values()];
  }
  map(transform) {
    return this.contents.map(transform);
  }
}

export const write = (message) => tell({ ...message, userId: game.user.id });

class Document {
  flags = {};
  getFlag(scope, key) {
    return this.flags[scope]?.[key];
  }
  setFlag(scope, key, value) {
    return this.update({ [`flags.${scope}.${key}`]: value });
  }
}

export class Actor extends Document {
  statuses = new Set();
  update(changes) {
    return write({ kind: "updateActor", id: this.id, changes });
  }
  toggleStatusEffect(status, { active }) {
    return write({ kind: active ? "createActiveEffect" : "deleteActiveEffect", id: this.id, status });
  }
}

export class Combatant extends Document {
  initiative = null;
  hidden = false;
  defeated = false;
  get actor() {
    return game.actors.get(this.actorId) ?? null;
  }
  get players() {
    return game.users.contents.filter((user) => !user.isGM && this.actor?.ownership[user.id] === 3);
  }
  get isNPC() {
    return !this.players.length;
  }
  get isDefeated() {
    return this.defeated || Boolean(this.actor?.statuses.has(CONFIG.specialStatusEffects.DEFEATED));
  }
  get visible() {
    return game.user.isGM || !this.hidden;
  }
  update(changes) {
    return this.parent.updateEmbeddedDocuments("Combatant", [{ _id: this.id, ...changes }]);
  }
}

export class Combat extends Document {
  combatants = new Collection();
  turns = [];
  round = 0;
  turn = null;
  active = true;
  get combatant() {
    return this.turn === null ? undefined : this.turns[this.turn];
  }
  setupTurns() {
    return (this.turns = this.combatants.contents.sort(this._sortCombatants));
  }
  _sortCombatants(a, b) {
    return (b.initiative ?? -Infinity) - (a.initiative ?? -Infinity) || (a.id > b.id ? 1 : -1);
  }
  getTimeDelta(fromRound, fromTurn, toRound) {
    return (toRound - fromRound) * 6;
  }
  startCombat() {
    return this.update({ round: 1, turn: 0 });
  }
  nextTurn() {
    return this.update({ turn: this.turn + 1 });
  }
  rollAll() {
    return this.rollInitiative(
      this.combatants.contents.filter((row) => row.initiative === null).map((row) => row.id),
    );
  }
  update(changes, options = {}) {
    return write({ kind: "updateCombat", changes, options });
  }
  delete() {
    return write({ kind: "deleteCombat" });
  }
  createEmbeddedDocuments(type, data) {
    return write({ kind: `create${type}`, rows: data.map((row) => ({ id: newId(), ...row })) });
  }
  updateEmbeddedDocuments(type, rows, options = {}) {
    return write({ kind: `update${type}`, rows, options });
  }
  deleteEmbeddedDocuments(type, ids) {
    return write({ kind: `delete${type}`, rows: ids.map((_id) => ({ _id })) });
  }
}
