// A Foundry world. As in Foundry, every client is sent every document and every socket message.
import {
  Actor,
  Collection,
  Combatant,
  CombatantGroup,
  getProperty,
  note,
  Token,
  write,
} from "./documents.js";
import { GAMES } from "./games.js";
import { listen } from "./relay.js";

const query = new URLSearchParams(location.search);
const system = { id: query.get("game"), Actor, Combatant, ...GAMES[query.get("game")] };

const hooks = {};
const Hooks = {
  on: (name, callback) => void (hooks[name] = [...(hooks[name] ?? []), callback]),
  once: (name, callback) => Hooks.on(name, callback),
  off: (name, callback) => void (hooks[name] = hooks[name].filter((other) => other !== callback)),
  call: (name, ...args) => (hooks[name] ?? []).every((callback) => callback(...args) !== false),
  callAll: (name, ...args) => hooks[name]?.forEach((callback) => callback(...args)),
};

class User {
  active = false;
  constructor(name) {
    Object.assign(this, { id: `id-${name}`, name, isGM: name.startsWith("GM") });
  }
  get isActiveGM() {
    return this === game.users.find((user) => user.isGM && user.active);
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

/** Version 14 ends effects here. It is not told whose turn it is, and looks at the Combat. */
const registry = {
  async refresh(event, { combat }) {
    const ended = combat.combatants.get(combat.previous.combatantId);
    note("effect", event, { turnStart: combat.combatant, turnEnd: ended }[event]?.name);
  },
};

const settings = new Map(Object.entries(system.settings ?? {}).map(([k, v]) => [`${system.id}.${k}`, v]));
const users = new Collection(["GM", "GM2", "Ann", "Bob"].map((name) => [`id-${name}`, new User(name)]));
const escapeHTML = (text) => Object.assign(document.createElement("p"), { textContent: text }).innerHTML;
Object.defineProperty(window, "combat", { get: () => ui.combat.viewed });
Object.assign(window, {
  write,
  Hooks,
  notices: [],
  happened: [],
  tokens: new Collection(),
  systemData: system.data,
  CONST: {
    REGION_EVENTS: {
      TOKEN_TURN_START: "tokenTurnStart",
      TOKEN_TURN_END: "tokenTurnEnd",
      TOKEN_ROUND_START: "tokenRoundStart",
      TOKEN_ROUND_END: "tokenRoundEnd",
    },
  },
  CONFIG: {
    Combat: { documentClass: system.Combat },
    Combatant: { documentClass: system.Combatant },
    specialStatusEffects: { DEFEATED: "dead" },
  },
  foundry: {
    utils: { getProperty, escapeHTML },
    applications: { api: { ApplicationV2 } },
    documents: { ActiveEffect: query.get("version") === "14" ? { registry } : {} },
  },
  ui: { combat: { viewed: null }, notifications: { warn: (html) => notices.push(html) } },
  game: {
    world: { id: "world", title: "The Marches" },
    system: { id: system.id },
    users,
    user: users.get(`id-${query.get("user")}`),
    actors: new Collection(),
    combats: new Collection(),
    settings: {
      register: (scope, key, config) => settings.set(`${scope}.${key}`, config.default),
      get(scope, key) {
        if (!settings.has(`${scope}.${key}`)) throw new Error(`${scope}.${key} is not a registered setting`);
        return settings.get(`${scope}.${key}`);
      },
      set: (scope, key, value) => write({ kind: "updateSetting", key: `${scope}.${key}`, value }),
    },
    socket: {
      on: (channel, callback) => Hooks.on(`socket ${channel}`, callback),
      emit: (channel, data) => write({ kind: "socket", channel, data }),
    },
  },
});

system.init?.();
// As another module would listen.
for (const hook of ["combatStart", "combatRound", "combatTurn"]) {
  Hooks.on(hook, (_, { round }) => note("hook", hook, round));
}
Hooks.on("combatTurnChange", (combat, _, { combatantId }) =>
  note("hook", "combatTurnChange", combat.combatants.get(combatantId)?.name),
);
await import("/modules/turnlog/turnlog.js");
Hooks.callAll("init");

function drawTracker() {
  const element = document.querySelector("#combat");
  const item = (row) => {
    const line = Object.assign(document.createElement("li"), { textContent: row.name });
    line.dataset.initiative = row.initiative ?? "";
    line.classList.toggle("active", row === combat.combatant);
    return line;
  };
  element
    .querySelector("ol")
    .replaceChildren(...(combat?.turns.filter((row) => row.visible).map(item) ?? []));
  Hooks.callAll("renderCombatTracker", ui.combat, element);
}

/** Changes a Combat's rows or groups. Only a change of rows sorts them again. */
function inside(change) {
  return (message) => {
    const parent = game.combats.get(message.id);
    if (!parent) return;
    change(parent, message);
    for (const row of parent.combatants) row.prepareDerivedData();
    if (message.kind.endsWith("Combatant")) parent._onUpdateDescendantDocuments(message.options);
    return { parent };
  };
}

const APPLY = {
  userConnected: ({ id, active }) => (users.get(id).active = active),
  updateSetting: ({ key, value }) => settings.set(key, value),
  createActor: ({ data }) => game.actors.set(data.id, new system.Actor(data)),
  updateActor: ({ id, changes }) => game.actors.get(id).updateSource(changes),
  createToken: ({ data }) => tokens.set(data.id, new Token(data)),
  updateToken: ({ id, changes }) => tokens.get(id).updateSource(changes),
  createActiveEffect: ({ id, status }) => game.actors.get(id).statuses.add(status),
  deleteActiveEffect: ({ id, status }) => game.actors.get(id).statuses.delete(status),
  createCombat({ data }) {
    const created = new CONFIG.Combat.documentClass(data);
    game.combats.set(data.id, created);
    ui.combat.viewed ??= created;
    return created;
  },
  updateCombat({ id, changes, options, userId }) {
    game.combats.get(id)?.updateSource(changes);
    game.combats.get(id)?._onUpdate(changes, options, userId);
    return game.combats.get(id);
  },
  viewCombat: ({ id }) => (ui.combat.viewed = game.combats.get(id)),
  deleteCombat({ id }) {
    const deleted = game.combats.get(id);
    game.combats.delete(id);
    if (deleted === combat) ui.combat.viewed = game.combats.contents[0] ?? null;
    return deleted;
  },
  createCombatant: inside((parent, { rows }) => {
    for (const row of rows) parent.combatants.set(row.id, new CONFIG.Combatant.documentClass(row, parent));
  }),
  updateCombatant: inside(({ combatants }, { rows }) => {
    for (const { _id, ...changes } of rows) combatants.get(_id)?.updateSource(changes);
  }),
  deleteCombatant: inside(({ combatants }, { ids }) => ids.forEach((id) => combatants.delete(id))),
  createCombatantGroup: inside((parent, { rows }) => {
    for (const group of rows) parent.groups.set(group.id, new CombatantGroup(group, parent));
  }),
  updateCombatantGroup: inside(({ groups }, { rows }) => {
    for (const { _id, ...changes } of rows) groups.get(_id).updateSource(changes);
  }),
};

listen((message) => {
  // What came before this client is only data to it, as when Foundry loads a world.
  if (message.kind === "socket") {
    const { channel, data, userId } = message;
    if (game.ready && userId !== game.user.id) Hooks.callAll(`socket ${channel}`, data, userId);
    return;
  }
  const document = APPLY[message.kind](message);
  if (!game.ready) return;
  Hooks.callAll(message.kind, document, message.changes);
  drawTracker();
});
await write({ kind: "userConnected", id: game.user.id, active: true });
game.ready = true;
Hooks.callAll("ready");
drawTracker();
