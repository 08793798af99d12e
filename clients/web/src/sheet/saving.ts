import { command, type CommandInit, type Sheet, SheetSchema } from "@turnlog/client";

import { editedKeys, same, withEditedList, withEdits } from "../controls/edits.js";

interface Named {
  name: string;
}

const keyOf = ({ name }: Named) => name.trim().toLowerCase();
const namesake = <T extends Named>(all: T[], one: T) => all.find((other) => keyOf(other) === keyOf(one));

/** Actions or counters, name by name. In one that two people have edited, each keeps the fields they changed. */
function withEditedItems<T extends Named>(opened: T[], edited: T[], latest: T[]): T[] {
  const kept = edited.flatMap((item) => {
    const [was, now] = [namesake(opened, item), namesake(latest, item)];
    if (was && now) return [withEdits(was, item, now)];
    // What someone else has removed stays so, unless the user has worked on it.
    return same(was, item) ? [] : [item];
  });
  return [...kept, ...latest.filter((item) => !namesake(opened, item) && !namesake(edited, item))];
}

/** The latest sheet, with the edits that the user has made since it was opened. */
export function editedSheet(opened: Sheet, edited: Sheet, latest: Sheet): Sheet {
  const sheet = withEdits(opened, edited, latest);
  sheet.actions = withEditedItems(opened.actions, edited.actions, latest.actions);
  sheet.counters = withEditedItems(opened.counters, edited.counters, latest.counters);
  for (const key of ["traits", "stats"] as const) {
    sheet[key] = withEdits(opened[key] ?? {}, edited[key] ?? {}, latest[key] ?? {});
  }
  for (const key of ["resistances", "immunities", "vulnerabilities"] as const) {
    const typed = edited[key].map((defence) => defence.trim());
    sheet[key] = withEditedList(opened[key], typed, latest[key]);
  }
  return sheet;
}

/** False if a name is gone, or is there twice, which the service must see in order to refuse it. */
function mergesByName(opened: Named[], edited: Named[]): boolean {
  return opened.every((item) => namesake(edited, item)) && new Set(edited.map(keyOf)).size === edited.length;
}

/** What the service can merge is left to it, since the latest sheet that this page knows may be behind. */
export function sheetCommands(
  combatantId: string,
  opened: Sheet,
  edited: Sheet,
  latest: Sheet,
): CommandInit[] {
  const sheet = editedSheet(opened, edited, latest);
  // An action may name a counter, so the two lists go in one command.
  const byName =
    mergesByName(opened.actions, edited.actions) && mergesByName(opened.counters, edited.counters);
  const touched = <T extends Named>(was: T[], typed: T[], all: T[]) =>
    all.filter((item) => namesake(typed, item) && !same(namesake(was, item), namesake(typed, item)));
  const values = (key: "traits" | "stats") => {
    const typed = edited[key] ?? {};
    return Object.fromEntries(
      editedKeys(opened[key] ?? {}, typed).map((name) => [name, typed[name] ?? null]),
    );
  };
  const merged = {
    traits: values("traits"),
    stats: values("stats"),
    ...(byName && {
      actions: touched(opened.actions, edited.actions, sheet.actions),
      counters: touched(opened.counters, edited.counters, sheet.counters),
    }),
  };
  const replaced: string[] = editedKeys(opened, edited).filter((key) => !(key in merged));
  const fields = SheetSchema.fields
    .filter(({ localName }) => replaced.includes(localName))
    .map(({ name }) => name);
  const merges = Object.values(merged).some((part) => Object.keys(part).length);
  return [
    ...(fields.length ? [command("editCombatant", { combatantId, sheet, fields })] : []),
    ...(merges ? [command("editCombatant", { combatantId, sheet: merged })] : []),
  ];
}
