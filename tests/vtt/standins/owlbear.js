// The parent page that the real SDK talks to. It answers the messages that the SDK's source sends.
import { listen, newId, tell } from "./relay.js";

const query = new URLSearchParams(location.search);
const name = query.get("user");
const me = { id: `id-${name}`, name, role: query.get("role"), connectionId: `${Date.now()}-${newId()}` };
const frame = document.createElement("iframe");
const ref = newId();
const manifestUrl = new URL(query.get("manifest"));

const room = (window.room = {
  metadata: {},
  players: [],
  sceneReady: false,
  items: [],
  local: [],
  menus: [],
  notices: [],
  badge: undefined,
  setScene: (ready, items = []) => tell({ kind: "scene", ready, items }),
  update: (...updates) => tell({ kind: "items", updates }),
  click(label, ids) {
    const menu = room.menus.find(
      ({ icons }) => icons[0].label === label && icons[0].filter.roles.includes(me.role),
    );
    const items = room.items.filter(({ id }) => ids.includes(id));
    post("OBR_CONTEXT_MENU_EVENT_CLICK", { id: menu.id, elementId: menu.id, context: { items } });
  },
});

const post = (id, data) => frame.contentWindow?.postMessage({ id, data }, "*");
const others = () => room.players.filter(({ connectionId }) => connectionId !== me.connectionId);

listen((message) => {
  if (message.kind === "join") {
    room.players = [...room.players.filter(({ id }) => id !== message.player.id), message.player];
    post("OBR_PARTY_EVENT_CHANGE", { players: others() });
  } else if (message.kind === "metadata") {
    for (const key of message.keys) room.metadata[key] = message.update[key];
    post("OBR_ROOM_METADATA_EVENT_CHANGE", { metadata: room.metadata });
  } else if (message.kind === "scene") {
    Object.assign(room, { sceneReady: message.ready, items: message.items, local: [] });
    post("OBR_SCENE_EVENT_READY_CHANGE", { ready: message.ready });
    post("OBR_SCENE_ITEMS_EVENT_CHANGE", { items: room.items });
  } else if (message.kind === "items") {
    for (const update of message.updates)
      Object.assign(
        room.items.find(({ id }) => id === update.id),
        update,
      );
    post("OBR_SCENE_ITEMS_EVENT_CHANGE", { items: room.items });
  } else if (message.connectionId !== me.connectionId) {
    post(`OBR_BROADCAST_MESSAGE_${message.channel}`, {
      data: message.data,
      connectionId: message.connectionId,
    });
  }
});

const ANSWERS = {
  OBR_PLAYER_GET_ROLE: () => me,
  OBR_PLAYER_GET_CONNECTION_ID: () => me,
  OBR_PARTY_GET_PLAYERS: () => ({ players: others() }),
  OBR_THEME_GET_THEME: () => ({ theme: { mode: "DARK" } }),
  OBR_ROOM_GET_METADATA: () => ({ metadata: room.metadata }),
  OBR_ROOM_SET_METADATA: ({ update }) => tell({ kind: "metadata", update, keys: Object.keys(update) }),
  OBR_BROADCAST_SEND_MESSAGE: (sent) => tell({ kind: "broadcast", ...sent, connectionId: me.connectionId }),
  OBR_CONTEXT_MENU_CREATE: (menu) => room.menus.push(menu),
  OBR_NOTIFICATION_SHOW: ({ message }) => ({ id: room.notices.push(message) }),
  OBR_ACTION_OPEN: () => ({}),
  OBR_ACTION_SET_BADGE_TEXT: ({ badgeText }) => (room.badge = badgeText),
  OBR_SCENE_IS_READY: () => ({ ready: room.sceneReady }),
  OBR_SCENE_ITEMS_GET_ITEMS: ({ ids }) => ({ items: room.items.filter(({ id }) => ids.includes(id)) }),
  OBR_SCENE_ITEMS_UPDATE_ITEMS: ({ updates }) => room.update(...updates),
  OBR_SCENE_ITEMS_GET_ITEM_BOUNDS: () => ({ bounds: { center: { x: 75, y: 75 }, width: 150, height: 150 } }),
  OBR_SCENE_LOCAL_GET_ALL_ITEMS: () => ({ items: room.local }),
  OBR_SCENE_LOCAL_ADD_ITEMS: ({ items }) => room.local.push(...items),
  OBR_SCENE_LOCAL_DELETE_ITEMS: ({ ids }) => (room.local = room.local.filter(({ id }) => !ids.includes(id))),
};

addEventListener("message", async ({ data: { id, data, nonce }, origin }) => {
  if (origin !== manifestUrl.origin || id.endsWith("SUBSCRIBE")) return;
  if (!ANSWERS[id]) throw new Error(`The stand-in does not know ${id}`);
  if (/^OBR_SCENE_(ITEMS|LOCAL)/.test(id) && !room.sceneReady) {
    return post(`${id}_ERROR${nonce}`, { error: { name: "MissingDataError", message: "No scene found" } });
  }
  post(`${id}_RESPONSE${nonce}`, (await ANSWERS[id](data)) ?? {});
});

await tell({ kind: "join", player: me });
const { action } = await (await fetch(manifestUrl)).json();
const source = new URL(action.popover, manifestUrl);
source.searchParams.set("obrref", btoa(`${location.origin} room-1`));
Object.assign(frame, { src: source, width: action.width, height: action.height, style: "border: 0" });
frame.onload = () => post("OBR_READY", { userId: me.id, ref });
document.body.append(frame);
