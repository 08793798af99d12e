import { command, type CommandInit, Phase, PromptKind, type View } from "@turnlog/client";
import { awaitsPlace, type Campaign, messageOf, nextStep } from "@turnlog/tabletop";

import { ID, linkOf, PROGRAM, warn } from "./configuration.js";
import { inGameSystem } from "./marker.js";
import { rowsOf } from "./order.js";
import type { Sessions } from "./sessions.js";
import { pieceOf } from "./tracker.js";

/** OSE's tracker has a button for this in place of Roll All, and OSE calls it as a round ends. */
interface GroupRolls {
  smartRerollInitiative?(options?: object): Promise<unknown>;
}

const beginning = new WeakSet<object>();

/** Starts a Combat as a fight of the campaign: a new one, unless the game master has chosen a prepared one. */
async function begin(combat: Combat.Implementation, campaign: Campaign): Promise<void> {
  if (beginning.has(combat)) return;
  beginning.add(combat);
  try {
    const pieces = combat.combatants.map(pieceOf);
    const link = linkOf(combat) ?? (await campaign.prepare(PROGRAM, pieces));
    await combat.setFlag(ID, "link", link);
    await campaign.start(link.encounterId, PROGRAM, pieces);
  } catch (error) {
    warn(messageOf(error));
  } finally {
    beginning.delete(combat);
  }
}

/** Sends a linked Combat's buttons through turnlog. It extends the game system's class, which keeps the rest. */
export function extendCombat(sessions: Sessions): void {
  const play = async (combat: Combat.Implementation, commands: (view: View) => CommandInit[]) => {
    const session = sessions.of(combat);
    if (!session)
      warn("This Combat is not connected to turnlog. Show it in the tracker, and see the turnlog window.");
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

  // dnd5e's sheet has made a roll with the advantage and bonus of its dialog, which only Foundry can make.
  const withOwnRoll = new WeakSet<object>();
  const hooks = Hooks as unknown as { on(hook: string, callback: (actor: object) => void): void };
  hooks.on("dnd5e.preRollInitiative", (actor) => void withOwnRoll.add(actor));
  hooks.on("dnd5e.rollInitiative", (actor) => void withOwnRoll.delete(actor));

  const inherited = CONFIG.Combat.documentClass.prototype as GroupRolls;

  class LinkedCombat extends CONFIG.Combat.documentClass {
    override get nextCombatant(): Combatant.Implementation | undefined {
      if (!linkOf(this)) return super.nextCombatant;
      const view = sessions.of(this)?.view;
      return view && rowsOf(this, view).get(view.nextCombatantIds[0] ?? "");
    }

    override async startCombat(): Promise<this> {
      const campaign = sessions.campaignOf(this);
      if (campaign) await begin(this, campaign);
      else if (linkOf(this)) await play(this, () => [command("startFight", {})]);
      else await super.startCombat();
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

    override async resetAll(...options: []): Promise<this | undefined> {
      if (!linkOf(this)) return super.resetAll(...options);
      if (!inGameSystem.has(this)) await play(this, reset(true));
      return this;
    }

    async smartRerollInitiative(options?: object): Promise<unknown> {
      if (!linkOf(this)) return inherited.smartRerollInitiative?.call(this, options);
      return this.rollInitiative([...this.combatants.keys()]);
    }

    override async rollInitiative(ids: string | string[], options?: Combat.InitiativeOptions): Promise<this> {
      if (!linkOf(this)) return super.rollInitiative(ids, options);
      if (inGameSystem.has(this)) return this;
      const asked = new Set([ids].flat());
      const now = sessions.of(this)?.view;
      const fromSheet = [...asked].some((id) => withOwnRoll.has(this.combatants.get(id)?.actor ?? {}));
      // Before the start turnlog asks for no roll. The bridge sends what Foundry rolls, as a total.
      if (fromSheet || (!this.started && (!now || now.takesTotals)))
        return super.rollInitiative(ids, options);
      const due = (view: View) => {
        const rows = rowsOf(this, view);
        const rollers = view.combatants.filter(
          (who) => awaitsPlace(who, view) && asked.has(rows.get(who.id)?.id ?? ""),
        );
        return view.prompts.filter(
          ({ kind, yours, combatantIds }) =>
            kind === PromptKind.ROLL && yours && rollers.some(({ id }) => combatantIds.includes(id)),
        );
      };
      const rolls = (view: View) => {
        const prompts = due(view);
        if (!prompts.length) warn("No roll is due for them. The turnlog window shows what is awaited.");
        return prompts.map(({ id }) => command("rollDue", { promptId: id }));
      };
      await play(this, rolls);
      return this;
    }
  }
  CONFIG.Combat.documentClass = LinkedCombat as typeof Combat;
}
