// Foundry's Combat. It derives turn events from the index in `turn`, as version 13 does.
import { Collection, difference, Document, merge, note, write } from "./documents.js";
import { newId } from "./relay.js";

const REGION_EVENTS = {
  turnStart: "tokenTurnStart",
  turnEnd: "tokenTurnEnd",
  roundStart: "tokenRoundStart",
  roundEnd: "tokenRoundEnd",
};

const stateOf = ({ round, turn, combatant }) => ({ round, turn, combatantId: combatant?.id ?? null });

/** Every [round, index] that the marker passes on its way, the last one included. None when it goes back. */
function passed(from, to, count) {
  const stops = [];
  for (let round = Math.max(from.round, 1); round <= to.round; round++) {
    const first = round === from.round ? (from.turn ?? 0) + 1 : 0;
    const last = round === to.round ? (to.turn ?? 0) : count - 1;
    for (let turn = first; turn <= last; turn++) stops.push([round, turn]);
  }
  return stops;
}

/** Where the marker goes when rows change. It follows its row, or else goes to the first that is left. */
function following(combat, rows) {
  if (!combat.combatant) return {};
  const index = rows.sort(combat._sortCombatants).findIndex(({ id }) => id === combat.combatant.id);
  return { combatTurn: Math.max(index, 0), turnEvents: false };
}

function rowFrom(combat, source) {
  const row = new CONFIG.Combatant.documentClass(source, combat);
  row.prepareDerivedData();
  return row;
}

export class Combat extends Document {
  combatants = new Collection();
  groups = new Collection();
  turns = [];
  current = stateOf(this);
  previous = stateOf(this);

  constructor(source) {
    super({ round: 0, turn: null, active: true, ...source });
  }
  static async create(data = {}) {
    const id = newId();
    await write({ kind: "createCombat", data: { id, ...data } });
    return game.combats.get(id);
  }
  get combatant() {
    return this.turn === null ? null : this.turns[this.turn];
  }
  get started() {
    return this.round > 0;
  }
  setupTurns() {
    this.turns = this.combatants.contents.sort(this._sortCombatants);
    if (this.turn !== null && this.turn >= this.turns.length) [this.turn, this.round] = [0, this.round + 1];
    this.current = stateOf(this);
    return this.turns;
  }
  _sortCombatants(a, b) {
    return (b.initiative ?? -Infinity) - (a.initiative ?? -Infinity) || (a.id > b.id ? 1 : -1);
  }
  getTimeDelta(fromRound, fromTurn, toRound) {
    return (Math.max(toRound, 1) - Math.max(fromRound, 1)) * 6;
  }

  async startCombat() {
    const changes = { round: 1, turn: 0 };
    Hooks.callAll("combatStart", this, changes);
    await this.update(changes);
    return this;
  }
  async nextTurn() {
    const changes = { round: this.round, turn: (this.turn ?? -1) + 1 };
    if (!this.started || changes.turn >= this.turns.length) return this.nextRound();
    Hooks.callAll("combatTurn", this, changes, { direction: 1 });
    await this.update(changes, { direction: 1 });
    return this;
  }
  async nextRound() {
    const changes = { round: this.round + 1, turn: this.turn === null ? null : 0 };
    Hooks.callAll("combatRound", this, changes, { direction: 1 });
    await this.update(changes, { direction: 1 });
    return this;
  }
  async resetAll() {
    const updates = this.combatants.map(({ id }) => ({ _id: id, initiative: null }));
    await this.updateEmbeddedDocuments("Combatant", updates, { turnEvents: false });
  }
  async rollInitiative(ids) {
    const rows = [ids].flat().map((id) => this.combatants.get(id));
    const updates = rows
      .filter((row) => row?.isOwner)
      .map((row) => ({ _id: row.id, initiative: row.getInitiativeRoll().total }));
    await this.updateEmbeddedDocuments("Combatant", updates, { turnEvents: false });
    for (const { _id, initiative } of updates) note("chat", initiative, this.combatants.get(_id).name);
    return this;
  }
  rollAll(options) {
    const unrolled = this.combatants.filter((row) => row.isOwner && row.initiative === null);
    return this.rollInitiative(
      unrolled.map(({ id }) => id),
      options,
    );
  }
  async setInitiative(id, initiative) {
    await this.combatants.get(id).update({ initiative });
  }

  async update(data, options = {}) {
    const changes = difference(this._source, data);
    if (Object.keys(changes).length) await write({ kind: "updateCombat", id: this.id, changes, options });
  }
  activate() {
    return write({ kind: "viewCombat", id: this.id });
  }
  delete() {
    return write({ kind: "deleteCombat", id: this.id });
  }
  async createEmbeddedDocuments(type, data, options = {}) {
    const rows = data.map((row) => ({ id: newId(), ...row }));
    if (type === "Combatant") {
      const after = [...this.combatants, ...rows.map((row) => rowFrom(this, row))];
      options = { ...options, ...following(this, after) };
    }
    if (rows.length) await write({ kind: `create${type}`, id: this.id, rows, options });
  }
  async updateEmbeddedDocuments(type, data, options = {}) {
    const collection = type === "Combatant" ? this.combatants : this.groups;
    const rows = data.flatMap(({ _id, ...wanted }) => {
      const changes = difference(collection.get(_id)._source, wanted);
      return Object.keys(changes).length ? [{ _id, ...changes }] : [];
    });
    if (type === "Combatant") {
      const changed = (row) => merge(structuredClone(row._source), rows.find((r) => r._id === row.id) ?? {});
      const after = this.combatants.map((row) => rowFrom(this, changed(row)));
      options = { ...options, ...following(this, after) };
    }
    if (rows.length) await write({ kind: `update${type}`, id: this.id, rows, options });
  }
  async deleteEmbeddedDocuments(type, ids) {
    const after = this.combatants.filter(({ id }) => !ids.includes(id));
    const options = ids.includes(this.combatant?.id) ? {} : following(this, after);
    if (ids.length) await write({ kind: `delete${type}`, id: this.id, ids, options });
  }

  _onUpdate(changed, options) {
    this.#moved(() => (this.current = stateOf(this)), options);
  }
  _onUpdateDescendantDocuments(options) {
    if ("combatTurn" in options) this.updateSource({ turn: options.combatTurn });
    this.#moved(() => this.setupTurns(), options);
  }
  #moved(look, { turnEvents }) {
    const before = { ...this.current };
    look();
    Object.assign(this.previous, before);
    const changed = JSON.stringify(before) !== JSON.stringify(this.current);
    if (changed && turnEvents !== false && game.ready) void this._manageTurnEvents();
  }

  async _manageTurnEvents() {
    if (!this.started) return;
    const { previous, current } = this;
    if (game.user.isActiveGM) await this.#walk({ ...previous }, current);
    Hooks.callAll("combatTurnChange", this, previous, current);
  }
  async #walk(from, to) {
    const { turns } = this;
    const stops = passed(from, to, turns.length);
    const swapped = from.round === to.round && from.turn === to.turn && from.combatantId !== to.combatantId;
    if (swapped) stops.push([to.round, to.turn]);
    let last = { ...from, row: this.combatants.get(from.combatantId), skipped: false };
    for (const [round, turn] of stops) {
      const next = { round, turn, row: turns[turn], skipped: round !== to.round || turn !== to.turn };
      if (last.row) await this.#fire("turnEnd", last, this._onEndTurn(last.row, last));
      if (last.round !== round) {
        await this.#fire("roundEnd", {}, this._onEndRound({ round: last.round, skipped: false }));
        await this.#fire("roundStart", {}, this._onStartRound({ round, skipped: false }));
      }
      if (next.row) await this.#fire("turnStart", next, this._onStartTurn(next.row, next));
      last = next;
    }
  }
  async #fire(event, { row }, gameSystemsPart) {
    await gameSystemsPart;
    if (event === "turnStart" && row.token) await this._clearMovementHistoryOnStartTurn(row);
    await foundry.documents.ActiveEffect.registry?.refresh(event, { combat: this });
    for (const combatant of row ? [row] : this.combatants) {
      const { token } = combatant;
      for (const region of token?.regions ?? [])
        region._triggerEvent(REGION_EVENTS[event], { token, combatant });
    }
  }
  async _onEndTurn() {}
  async _onEndRound() {}
  async _onStartRound() {}
  async _onStartTurn() {}
  async _clearMovementHistoryOnStartTurn(row) {
    await row.token.clearMovementHistory();
  }
}
