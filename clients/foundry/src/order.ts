// Writes the turn order into a Combat. Every client can read a Combat, so it is written from a spectator's view.
import { PlaceStatus, type View } from "@turnlog/client";

import { ID, PROGRAM } from "./configuration.js";
import { thisGame } from "./games.js";

/** Players may set flags on their own actors' rows, so only a row with no actor is believed. */
export function standsFor(row: Combatant.Implementation): string | undefined {
  return row.actor ? undefined : row.getFlag(ID, "standsFor");
}

/** A row shows its group's number, where that has one. */
export function ownNumber(row: Combatant.Implementation): number | null {
  return row._source.initiative ?? null;
}

/** A number that the module did not write was rolled in Foundry, or typed. */
export function rollOf(row: Combatant.Implementation): number | undefined {
  const number = ownNumber(row);
  return number === null || number === row.getFlag(ID, "place") ? undefined : number;
}

export function rolledHere(row: Combatant.Implementation): boolean {
  return rollOf(row) !== undefined || Boolean(row.getFlag(ID, "rolled"));
}

/** The row of each combatant that has one. */
export function rowsOf(combat: Combat.Implementation, view: View): Map<string, Combatant.Implementation> {
  const standing = new Map(combat.combatants.map((row) => [standsFor(row), row] as const));
  return new Map(
    view.combatants.flatMap(({ id, sheet }) => {
      const row = combat.combatants.get(sheet?.externalIds[PROGRAM] ?? "") ?? standing.get(id);
      return row ? [[id, row] as const] : [];
    }),
  );
}

/** A legendary or lair action is nobody's turn. */
const turnsOf = (view: View) => view.slots.flatMap(({ places }) => places.filter(({ extra }) => !extra));

/** A tracker has one row each. Whoever has several turns stands at the next, or else at the last. */
function lineUp(view: View): string[] {
  const ahead = new Set<string>();
  const order = new Set<string>();
  for (const { combatantId, status } of turnsOf(view)) {
    if (ahead.has(combatantId)) continue;
    order.delete(combatantId);
    order.add(combatantId);
    if (status === PlaceStatus.WAITING || status === PlaceStatus.ACTIVE) ahead.add(combatantId);
  }
  return [...order];
}

/** The index of the first row whose turn it is. */
export function activeTurn(combat: Combat.Stored, view: View): number | null {
  const rows = rowsOf(combat, view);
  const active = turnsOf(view).filter(({ status }) => status === PlaceStatus.ACTIVE);
  const index = combat.turns.findIndex((row) =>
    active.some(({ combatantId }) => rows.get(combatantId) === row),
  );
  return index < 0 ? null : index;
}

/** The rows in `rolling` keep a roll that is on them, as it may not have been sent yet. */
export async function writeOrder(combat: Combat.Stored, view: View, rolling: Set<unknown>): Promise<void> {
  // Rows moving under the marker are no change of turn.
  const quietly: object = { turnEvents: false };
  let rows = rowsOf(combat, view);
  const guests = view.combatants
    .filter(({ id }) => !rows.has(id))
    .map(({ id, sheet, vitals }) => ({
      name: sheet?.name,
      defeated: vitals?.defeated,
      flags: { [ID]: { standsFor: id } },
    }));
  if (guests.length && !thisGame().tokensOnly) {
    await combat.createEmbeddedDocuments("Combatant", guests, { ...quietly });
    rows = rowsOf(combat, view);
  }

  const order = lineUp(view).flatMap((id) => rows.get(id)?.id ?? []);
  const numbers = new Map(order.map((id, index) => [id, order.length - index]));
  const names = new Map(view.combatants.map(({ id, sheet }) => [id, sheet?.name]));
  const updates = combat.combatants.contents.flatMap((row) => {
    const roll = rollOf(row);
    if (roll !== undefined && rolling.has(row) && !numbers.has(row.id!)) return [];
    const place = numbers.get(row.id!) ?? null;
    const name = names.get(standsFor(row) ?? "");
    const renamed = name && name !== row.name;
    if (place === ownNumber(row) && roll === undefined && !renamed) return [];
    const flags = { [ID]: { place, rolled: rolledHere(row) } };
    return [{ _id: row.id, initiative: place, flags, ...(renamed && { name }) }];
  });
  if (updates.length) await combat.updateEmbeddedDocuments("Combatant", updates, { ...quietly });
  // A group's number would show in place of its members' own.
  const numbered = order.length
    ? combat.groups.filter(({ initiative }) => typeof initiative === "number")
    : [];
  const cleared = numbered.map(({ id }) => ({ _id: id, initiative: null }));
  if (cleared.length) await combat.updateEmbeddedDocuments("CombatantGroup", cleared, { ...quietly });
}
