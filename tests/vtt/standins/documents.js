// Foundry's documents other than Combat. A test checks their members against the typings.
import { tell } from "./relay.js";

const isPlain = (value) => value?.constructor === Object;

export const getProperty = (object, path) => path.split(".").reduce((part, key) => part?.[key], object);

/** Objects are merged, and a key with dots in it is a path. */
export function merge(object, changes) {
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    const [owner, key] = [keys.slice(0, -1).reduce((part, step) => (part[step] ??= {}), object), keys.at(-1)];
    owner[key] = isPlain(value) ? merge(isPlain(owner[key]) ? owner[key] : {}, value) : value;
  }
  return object;
}

/** Foundry sends only what differs, and nothing at all when nothing does. */
export function difference(source, changes) {
  const after = merge(structuredClone(source), changes);
  const differs = ([key, value]) => JSON.stringify(value) !== JSON.stringify(source[key]);
  const keys = new Set(
    Object.entries(after)
      .filter(differs)
      .map(([key]) => key),
  );
  return Object.fromEntries(Object.entries(changes).filter(([path]) => keys.has(path.split(".")[0])));
}

export class Collection extends Map {
  get contents() {
    return [...this.values()];
  }
  [Symbol.iterator]() {
    return this.values();
  }
  map(transform) {
    return this.contents.map(transform);
  }
  filter(test) {
    return this.contents.filter(test);
  }
  find(test) {
    return this.contents.find(test);
  }
  some(test) {
    return this.contents.some(test);
  }
}

export const write = (message) => tell({ ...message, userId: game.user.id });

/** Adds to what the tests read: who noticed what, and about whom. */
export const note = (witness, what, who) => void happened.push([witness, what, who]);

export class Document {
  constructor(source, parent = null) {
    Object.assign(this, { _source: { flags: {}, ...source }, parent });
    Object.assign(this, this._source);
  }
  updateSource(changes) {
    Object.assign(this, merge(this._source, changes));
  }
  getFlag(scope, key) {
    return this.flags[scope]?.[key];
  }
  setFlag(scope, key, value) {
    return this.update({ [`flags.${scope}.${key}`]: value });
  }
}

export class Actor extends Document {
  statuses = new Set();
  get hasPlayerOwner() {
    return game.users.some((user) => !user.isGM && this.testUserPermission(user, "OWNER"));
  }
  testUserPermission(user) {
    return user.isGM || this.ownership[user.id] === 3;
  }
  update(changes) {
    // A game system's schema drops what it has no field for.
    const known = Object.entries(changes).filter(([path]) => getProperty(this, path) !== undefined);
    return write({ kind: "updateActor", id: this.id, changes: Object.fromEntries(known) });
  }
  toggleStatusEffect(status, { active }) {
    return write({ kind: active ? "createActiveEffect" : "deleteActiveEffect", id: this.id, status });
  }
  async rollInitiative({ initiativeOptions } = {}) {
    const unrolled = combat.combatants.filter((row) => row.actor === this && row.initiative === null);
    await combat.rollInitiative(
      unrolled.map(({ id }) => id),
      initiativeOptions,
    );
  }
}

/** Every token stands in a region that notes the events that it gets. */
export class Token extends Document {
  regions = new Set([
    { _triggerEvent: async (name, { token, combatant }) => note("region", name, token && combatant.name) },
  ]);
  async clearMovementHistory() {
    note("token", "cleared", this.name);
  }
}

export class CombatantGroup extends Document {}

export class Combatant extends Document {
  constructor(source, parent) {
    super({ initiative: null, hidden: false, defeated: false, group: null, ...source }, parent);
  }
  get actor() {
    return game.actors.get(this.actorId) ?? null;
  }
  get token() {
    return tokens.get(this.tokenId) ?? null;
  }
  get players() {
    return game.users.filter((user) => !user.isGM && this.actor?.testUserPermission(user, "OWNER"));
  }
  get isOwner() {
    return game.user.isGM || this.players.includes(game.user);
  }
  get isNPC() {
    return !this.players.length;
  }
  get isDefeated() {
    return this.defeated || Boolean(this.actor?.statuses.has(CONFIG.specialStatusEffects.DEFEATED));
  }
  get visible() {
    return this.isOwner || !this.hidden;
  }
  /** A group's number hides its members' own. */
  prepareDerivedData() {
    this.name = this._source.name || this.token?.name || this.actor?.name;
    this.group = this.parent.groups.get(this._source.group) ?? null;
    this.initiative = this.group?.initiative ?? this._source.initiative;
  }
  getInitiativeRoll() {
    return { total: 10 };
  }
  update(changes, options) {
    return this.parent.updateEmbeddedDocuments("Combatant", [{ _id: this.id, ...changes }], options);
  }
}
