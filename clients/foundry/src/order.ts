// Writes the turn order into a Combat. Every client can read a Combat, so the view here is a spectator's.
import { SlotStatus, type View } from "@turnlog/client";

import { ID, PROGRAM } from "./configuration.js";

/** Players may set flags on their own actors' rows, so only a row with no actor is believed. */
export function standsFor(row: Combatant.Implementation): string | undefined {
  return row.actor ? undefined : row.getFlag(ID, "standsFor");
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

/** A tracker has one row each. Whoever has several slots stands at the first that is not done, or else the last. */
function lineUp(view: View): string[] {
  const ahead = new Set<string>();
  const order = new Set<string>();
  for (const { places, status } of view.slots) {
    for (const { combatantId } of places) {
      if (ahead.has(combatantId)) continue;
      order.delete(combatantId);
      order.add(combatantId);
      if (status !== SlotStatus.DONE) ahead.add(combatantId);
    }
  }
  return [...order];
}

export async function writeOrder(combat: Combat.Stored, view: View): Promise<void> {
  // Rows moving under the marker are no change of turn, and must not tick anyone's effects.
  const quietly: object = { turnEvents: false };
  let rows = rowsOf(combat, view);
  const guests = view.combatants
    .filter(({ id }) => !rows.has(id))
    .map(({ id, sheet, vitals }) => ({
      name: sheet?.name,
      defeated: vitals?.defeated,
      flags: { [ID]: { standsFor: id } },
    }));
  if (guests.length) {
    await combat.createEmbeddedDocuments("Combatant", guests, { ...quietly });
    rows = rowsOf(combat, view);
  }

  const order = lineUp(view).flatMap((id) => rows.get(id)?.id ?? []);
  const numbers = new Map(order.map((id, index) => [id, order.length - index]));
  const names = new Map(view.combatants.map(({ id, sheet }) => [id, sheet?.name]));
  const updates = combat.combatants.contents.flatMap((row) => {
    const initiative = numbers.get(row.id!) ?? null;
    const name = names.get(standsFor(row) ?? "");
    if (name && name !== row.name) return [{ _id: row.id, initiative, name }];
    return initiative === row.initiative ? [] : [{ _id: row.id, initiative }];
  });
  // `turn` is an index into the sorted rows, so the order goes first.
  if (updates.length) await combat.updateEmbeddedDocuments("Combatant", updates, { ...quietly });

  const active = new Set(view.activeCombatantIds.map((id) => rows.get(id)?.id));
  const index = combat.turns.findIndex((row) => active.has(row.id));
  const [round, turn] = [view.round, index < 0 ? null : index];
  if (round === combat.round && turn === combat.turn) return;
  const back = round === combat.round ? turn !== null && turn < (combat.turn ?? 0) : round < combat.round;
  // Linking a Combat that was under way starts it anew, which is no reason to turn the world's clock back.
  const delta = round && combat.getTimeDelta(combat.round, combat.turn, round, turn);
  await combat.update({ round, turn }, { direction: back ? -1 : 1, worldTime: { delta } });
}
