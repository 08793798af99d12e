import type { View } from "@turnlog/client";
import type { Change, Piece, Tabletop } from "@turnlog/tabletop";

import { CHANNEL, ID, PROGRAM, warn } from "./configuration.js";
import { standsFor, writeOrder } from "./order.js";

function numberAt(actor: Actor.Implementation | null, path: string): number | undefined {
  const value: unknown = actor && foundry.utils.getProperty(actor.system, path);
  return typeof value === "number" && Number.isFinite(value) ? Math.trunc(value) : undefined;
}

function pieceOf(combatant: Combatant.Implementation): Piece {
  const { actor } = combatant;
  const pool = game.settings.get(ID, "hitPoints");
  // A sheet that nobody has filled in says 0 of 0, which is unknown and not dead.
  const maxHp = numberAt(actor, `${pool}.effectiveMax`) || numberAt(actor, `${pool}.max`) || undefined;
  return {
    id: combatant.id!,
    standsFor: standsFor(combatant),
    name: combatant.name ?? "",
    hidden: combatant.hidden,
    defeated: combatant.isDefeated,
    maxHp,
    hp: maxHp && numberAt(actor, `${pool}.value`),
    tempHp: maxHp && (numberAt(actor, `${pool}.temp`) ?? 0),
    playerCharacter: !combatant.isNPC,
    initiativeBonus: numberAt(actor, game.settings.get(ID, "initiativeBonus")),
    initiative: combatant.initiative === null ? undefined : Math.trunc(combatant.initiative),
    dexterity: numberAt(actor, "abilities.dex.value"),
  };
}

/** One Combat's combatants as pieces. */
export class Tracker implements Tabletop {
  readonly program = PROGRAM;
  readonly listsAll = true;
  readonly warn = warn;

  constructor(private readonly combat: Combat.Stored) {}

  isGameMaster(): boolean {
    return game.user.isGM;
  }

  writes(): boolean {
    return game.user.isActiveGM;
  }

  pieces(): Promise<Piece[]> {
    return Promise.resolve(this.combat.combatants.map(pieceOf));
  }

  playersOf(pieceId: string): string[] {
    return this.combat.combatants.get(pieceId)?.players.flatMap((user) => user.id ?? []) ?? [];
  }

  async change(pieceId: string, { hp, tempHp, ...flags }: Change): Promise<void> {
    const combatant = this.combat.combatants.get(pieceId);
    if (!combatant) return;
    const pool = `system.${game.settings.get(ID, "hitPoints")}`;
    const numbers = Object.entries({ [`${pool}.value`]: hp, [`${pool}.temp`]: tempHp }).filter(
      ([, n]) => n !== undefined,
    );
    if (numbers.length) await combatant.actor?.update(Object.fromEntries(numbers));
    if (Object.keys(flags).length) await combatant.update(flags);
    if (flags.defeated !== undefined) {
      // The tracker's own skull button sets both the flag and the status.
      const status = CONFIG.specialStatusEffects.DEFEATED;
      await combatant.actor?.toggleStatusEffect(status, { overlay: true, active: flags.defeated });
    }
  }

  async drop(pieceIds: string[]): Promise<void> {
    const present = pieceIds.filter((id) => this.combat.combatants.has(id));
    await this.combat.deleteEmbeddedDocuments("Combatant", present);
  }

  publish(view: View): Promise<void> {
    return writeOrder(this.combat, view);
  }

  send(message: object): void {
    game.socket.emit(CHANNEL, message);
  }
}
