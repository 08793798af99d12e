import { command, Phase, type View } from "@turnlog/client";
import type { Session } from "@turnlog/tabletop";

import { extendCombat } from "./combat.js";
import { CHANNEL, ID, registerSettings } from "./configuration.js";
import { steerCombat } from "./marker.js";
import { Sessions } from "./sessions.js";
import { TurnlogWindow } from "./window.js";

// Whatever may change a combatant's facts, its players, a link or who the active game master is.
const CHANGES = [
  "createCombat",
  "updateCombat",
  "createCombatant",
  "updateCombatant",
  "deleteCombatant",
  "updateActor",
  "updateToken",
  "createActiveEffect",
  "updateActiveEffect",
  "deleteActiveEffect",
  "createSetting",
  "updateSetting",
  "userConnected",
  "renderCombatTracker",
] as const;

let panel: TurnlogWindow | undefined;
let prompted = "";

const sessions = new Sessions(prompt, refresh);

function show(): void {
  void (panel ??= new TurnlogWindow(sessions)).render({ force: true });
}

/** Opens a player's window when something new is asked of them. */
function prompt(combat: Combat.Stored, { view }: Session): void {
  if (game.user.isGM || combat !== ui.combat.viewed || !view) return;
  const asked = view.prompts.filter(({ yours, optional }) => yours && !optional);
  const now = asked.length ? `${view.encounterId} ${view.turn} ${asked.map(({ id }) => id).join()}` : "";
  if (now && now !== prompted && !panel?.rendered) show();
  prompted = now;
}

function refresh(): void {
  sessions.refresh();
  if (panel?.rendered) panel.draw();
}

async function end(combat: Combat.Implementation): Promise<void> {
  const session = sessions.of(combat);
  sessions.close(combat.id ?? "");
  refresh();
  if (game.user.isActiveGM) {
    // A fight that was prepared in a campaign and never started is kept for another day.
    const stays = ({ phase, campaignId }: View) =>
      phase === Phase.ENDED || (campaignId && phase === Phase.SETUP);
    await session?.play((view) => (stays(view) ? [] : [command("endFight", {})]));
  }
  session?.shelf.clear();
}

// Game systems set their Combat class in `init`, which Foundry runs for them before modules.
Hooks.once("init", () => {
  registerSettings();
  steerCombat();
  extendCombat(sessions);
});

Hooks.on("renderCombatTracker", (_tracker, element) => {
  if (element.querySelector(`.${ID}-open`)) return;
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "turnlog" });
  button.className = `${ID}-open`;
  button.style.cssText = "flex: none; margin: 0.25rem 0.5rem";
  button.addEventListener("click", show);
  element.append(button);
});

Hooks.once("ready", () => {
  // Foundry's server adds the sender's id, so it cannot be forged.
  game.socket.on(CHANNEL, (message: unknown, senderId: string) => {
    const user = game.users.get(senderId);
    if (!user) return;
    for (const session of sessions.all) {
      void session.receive(message, { id: user.id, name: user.name, gameMaster: user.isGM });
    }
  });
  for (const hook of CHANGES) Hooks.on(hook, refresh);
  Hooks.on("deleteCombat", (combat) => void end(combat));
  refresh();
});
