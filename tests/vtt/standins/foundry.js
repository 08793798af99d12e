// A world with one Combat. As in Foundry, every client is sent every document and every socket message.
import { Actor, Collection, Combat, Combatant, getProperty, merge, write } from "./documents.js";
import { listen } from "./relay.js";

const hooks = {};
const fire = (name, ...args) => hooks[name]?.forEach((callback) => callback(...args));
const on = (name, callback) => (hooks[name] ??= []).push(callback);

class User {
  active = false;
  constructor(name) {
    Object.assign(this, { id: `id-${name}`, name, isGM: name.startsWith("GM") });
  }
  get isActiveGM() {
    return this === game.users.contents.find((user) => user.isGM && user.active);
  }
}

class ApplicationV2 {
  rendered = false;
  #content = Object.assign(document.createElement("section"), { className: "window-content" });
  async render() {
    const { id, position } = this.constructor.DEFAULT_OPTIONS;
    Object.assign(this.#content, { id, style: `width: ${position.width}px; height: ${position.height}px` });
    this._replaceHTML(await this._renderHTML(), this.#content);
    if (!this.rendered) document.body.append(this.#content);
    this.rendered = true;
  }
}

const settings = new Map();
const users = new Collection(["GM", "GM2", "Ann", "Bob"].map((name) => [`id-${name}`, new User(name)]));
const escapeHTML = (text) => Object.assign(document.createElement("p"), { textContent: text }).innerHTML;
Object.assign(window, {
  write,
  notices: [],
  Hooks: { on, once: on },
  // A game system's own class, with an order of its own.
  CONFIG: {
    Combat: {
      documentClass: class extends Combat {
        _sortCombatants(a, b) {
          return a.name.localeCompare(b.name);
        }
      },
    },
    specialStatusEffects: { DEFEATED: "dead" },
  },
  foundry: { utils: { getProperty, escapeHTML }, applications: { api: { ApplicationV2 } } },
  ui: { combat: { viewed: null }, notifications: { warn: (html) => notices.push(html) } },
  game: {
    world: { id: "world" },
    users,
    user: users.get(`id-${new URLSearchParams(location.search).get("user")}`),
    actors: new Collection(),
    combats: new Collection(),
    settings: {
      register: (scope, key, config) => settings.set(`${scope}.${key}`, config.default),
      get: (scope, key) => settings.get(`${scope}.${key}`),
    },
    socket: {
      on: (channel, callback) => on(`socket ${channel}`, callback),
      emit: (channel, data) => write({ kind: "socket", channel, data }),
    },
  },
});

await import("/modules/turnlog/turnlog.js");
fire("init");
const combat =
  (window.combat =
  ui.combat.viewed =
    Object.assign(new CONFIG.Combat.documentClass(), { id: "combat" }));
game.combats.set(combat.id, combat);

function drawTracker() {
  const element = document.querySelector("#combat");
  const rows = combat.turns.filter((row) => row.visible);
  const item = (row) =>
    Object.assign(document.createElement("li"), {
      textContent: row.name,
      className: row === combat.combatant ? "active" : "",
    });
  element.querySelector("ol").replaceChildren(...rows.map(item));
  fire("renderCombatTracker", ui.combat, element);
}

const APPLY = {
  userConnected: ({ id, active }) => (users.get(id).active = active),
  createActor: ({ data }) => game.actors.set(data.id, Object.assign(new Actor(), data)),
  updateActor: ({ id, changes }) => merge(game.actors.get(id), changes),
  createActiveEffect: ({ id, status }) => game.actors.get(id).statuses.add(status),
  deleteActiveEffect: ({ id, status }) => game.actors.get(id).statuses.delete(status),
  updateCombat: ({ changes }) => merge(combat, changes),
  deleteCombat: () => (game.combats.clear(), (ui.combat.viewed = null)),
  createCombatant: ({ rows }) =>
    rows.forEach((row) =>
      combat.combatants.set(row.id, Object.assign(new Combatant(), row, { parent: combat })),
    ),
  updateCombatant: ({ rows }) =>
    rows.forEach(({ _id, ...changes }) => merge(combat.combatants.get(_id) ?? {}, changes)),
  deleteCombatant: ({ rows }) => rows.forEach(({ _id }) => combat.combatants.delete(_id)),
};

listen((message) => {
  if (message.kind === "socket") {
    if (message.userId !== game.user.id) fire(`socket ${message.channel}`, message.data, message.userId);
    return;
  }
  APPLY[message.kind](message);
  // Only a change of rows sorts them again.
  if (message.rows) combat.setupTurns();
  fire(message.kind, combat);
  if (game.ready) drawTracker();
});
await write({ kind: "userConnected", id: game.user.id, active: true });
game.ready = true;
fire("ready");
drawTracker();
