import type { View } from "@turnlog/client";
import { type Change, mayRoll, type Piece, type Table, type Tabletop, type Turns } from "@turnlog/tabletop";

import { CHANNEL, ID, PROGRAM, warn } from "./configuration.js";
import { playTurns } from "./events.js";
import { numberAt, thisGame } from "./games.js";
import { rollOf, rowsOf, standsFor, writeOrder } from "./order.js";

export function pieceOf(combatant: Combatant.Implementation): Piece {
  const [{ actor }, roll] = [combatant, rollOf(combatant)];
  const pool = game.settings.get(ID, "hitPoints");
  // A sheet that nobody has filled in says 0 of 0, which is unknown and not dead.
  const maxHp = numberAt(actor, `${pool}.effectiveMax`) || numberAt(actor, `${pool}.max`) || undefined;
  // An empty field is no temporary hit points, and a missing one is a game that has none.
  const hasTemp = maxHp && foundry.utils.getProperty(actor!.system, `${pool}.temp`) !== undefined;
  return {
    id: combatant.id!,
    standsFor: standsFor(combatant),
    name: combatant.name ?? "",
    alias: actor && thisGame().hidesName?.(combatant) ? "Unknown creature" : undefined,
    hidden: combatant.hidden,
    defeated: combatant.isDefeated,
    maxHp,
    hp: maxHp && numberAt(actor, `${pool}.value`),
    tempHp: hasTemp ? (numberAt(actor, `${pool}.temp`) ?? 0) : undefined,
    playerCharacter: !combatant.isNPC,
    // An actor with no hit points never learns that they are down.
    ownRolls: Boolean(maxHp),
    initiativeBonus: numberAt(actor, game.settings.get(ID, "initiativeBonus")),
    initiative: roll && Math.trunc(roll),
    dexterity: numberAt(actor, thisGame().dexterity),
    traits: thisGame().traits?.(combatant),
  };
}

/** The world's users. */
export class Users implements Table {
  readonly warn = warn;

  isGameMaster(): boolean {
    return game.user.isGM;
  }

  writes(): boolean {
    return game.user.isActiveGM;
  }

  send(message: object): void {
    game.socket.emit(CHANNEL, message);
  }
}

/** One Combat's combatants as pieces. */
export class Tracker extends Users implements Tabletop {
  readonly program = PROGRAM;
  readonly listsAll = true;

  constructor(private readonly combat: Combat.Stored) {
    super();
  }

  pieces(): Promise<Piece[]> {
    return Promise.resolve(this.combat.combatants.map(pieceOf));
  }

  playersOf(pieceId: string): string[] | undefined {
    return this.combat.combatants.get(pieceId)?.players.flatMap((user) => user.id ?? []);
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

  async publish(shared: View, whole: View, turns: Turns): Promise<void> {
    const rows = rowsOf(this.combat, whole);
    const rolling = whole.combatants.filter((who) => mayRoll(who, whole)).map(({ id }) => rows.get(id));
    // The marker is an index into the sorted rows, so the order goes first.
    await writeOrder(this.combat, shared, new Set(rolling));
    await playTurns(this.combat, shared, whole, turns);
  }
}
