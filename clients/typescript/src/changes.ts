import { create } from "@bufbuild/protobuf";
import { reflect } from "@bufbuild/protobuf/reflect";

import { type Splice, type View, type ViewChange, ViewSchema } from "./gen/turnlog/v1/view_pb.js";

function spliced(ids: string[], splice?: Splice): string[] {
  return splice
    ? [...ids.slice(0, splice.start), ...splice.ids, ...ids.slice(splice.start + splice.removed)]
    : ids;
}

function updated<T extends { id: string }>(
  old: T[],
  changed: T[],
  splice: Splice | undefined,
  merge: (fresh: T, old?: T) => T = (fresh) => fresh,
): T[] {
  if (!changed.length && !splice) return old;
  const items = new Map(old.map((item) => [item.id, item]));
  const ids = spliced([...items.keys()], splice);
  for (const item of changed) items.set(item.id, merge(item, items.get(item.id)));
  return ids.flatMap((id) => items.get(id) ?? []);
}

/** The view that a change turns `old` into. What has not changed is shared between the two. */
export function applyChange(old: View, change: ViewChange): View {
  const values = change.view ?? create(ViewSchema);
  const view = { ...old };
  const [from, to] = [reflect(ViewSchema, values), reflect(ViewSchema, view)];
  for (const field of ViewSchema.fields.filter(({ number }) => change.replaced.includes(number))) {
    if (from.isSet(field)) to.set(field, from.get(field));
    else to.clear(field);
  }
  for (const { start, count, at } of change.keptPrompts) {
    const { prompts } = view;
    view.prompts = [
      ...prompts.slice(0, at),
      ...old.prompts.slice(start, start + count),
      ...prompts.slice(at),
    ];
  }
  view.activeCombatantIds = spliced(old.activeCombatantIds, change.activeCombatantIds);
  view.nextCombatantIds = spliced(old.nextCombatantIds, change.nextCombatantIds);
  view.combatants = updated(old.combatants, values.combatants, change.combatantIds, (who, before) =>
    who.sheet || !before ? who : { ...who, sheet: before.sheet, actions: before.actions },
  );
  const slots = updated(old.slots, values.slots, change.slotIds);
  view.slots = updated(slots, change.places, undefined, (some, slot = some) => {
    const changed = new Map(some.places.map((place) => [place.combatantId, place]));
    return { ...slot, places: slot.places.map((place) => changed.get(place.combatantId) ?? place) };
  });
  return view;
}
