// A dialog saves what its user changed, and keeps what someone else changed while it was open.
import assert from "node:assert/strict";
import { test } from "node:test";

import { create, SheetSchema } from "@turnlog/client";

import { withEditedList, withEdits } from "../../../clients/web/src/controls/edits.ts";
import { editedSheet, sheetCommands } from "../../../clients/web/src/sheet/saving.ts";

const sheet = (fields) => create(SheetSchema, { name: "Ogre", ...fields });
const actions = (...names) => sheet({ actions: names.map((name) => ({ name })) });
const namesOf = (items) => items.map(({ name }) => name);
const sent = (...sheets) => sheetCommands("ogre", ...sheets).map(({ kind }) => kind.value);

test("only the keys that the user changed, added or cleared replace the latest", () => {
  const opened = { name: "Ford", seconds: 10, note: "wet" };
  const edited = { name: "Ford", seconds: 30, hideOdds: true };
  const latest = { name: "Bridge", seconds: 20, note: "dry" };
  assert.deepEqual(withEdits(opened, edited, latest), { name: "Bridge", seconds: 30, hideOdds: true });
});

test("a list gains and loses what either of two people added and removed", () => {
  assert.deepEqual(withEditedList(["ada"], ["ada", "bo"], ["ada", "cy"]), ["ada", "bo", "cy"]);
  assert.deepEqual(withEditedList(["ada", "bo", "cy"], ["bo", "cy"], ["ada", "cy"]), ["cy"]);
  assert.deepEqual(withEditedList([], ["bo"], ["bo"]), ["bo"]);
});

test("two people each add an action", () => {
  assert.deepEqual(namesOf(editedSheet(actions(), actions("Bite"), actions("Lurk")).actions), [
    "Bite",
    "Lurk",
  ]);
});

test("in one action each keeps the fields that they changed", () => {
  const club = (attackBonus, damage) => sheet({ actions: [{ name: "Club", attackBonus, damage }] });
  const [saved] = editedSheet(club(6, "2d8"), club(7, "2d8"), club(6, "3d8")).actions;
  assert.deepEqual([saved.attackBonus, saved.damage], [7, "3d8"]);
});

test("an action that someone else removed stays so, unless the user has worked on it", () => {
  const reworked = sheet({ actions: [{ name: "Club", damage: "1d4" }, { name: "Roar" }] });
  assert.deepEqual(namesOf(editedSheet(actions("Club", "Roar"), reworked, actions()).actions), ["Club"]);
});

test("statistics and defences are merged one by one", () => {
  const saved = editedSheet(
    sheet({ stats: { wisdom_save: 1 } }),
    sheet({ stats: { strength_save: 4 }, resistances: [" fire"] }),
    sheet({ stats: { wisdom_save: 1, charisma_save: -2 }, resistances: ["cold"], maxHp: 9 }),
  );
  assert.deepEqual(saved.stats, { charisma_save: -2, strength_save: 4 });
  assert.deepEqual([saved.resistances, saved.maxHp], [["fire", "cold"], 9]);
});

test("a sheet that was not edited sends nothing", () => {
  assert.deepEqual(sent(actions("Club"), actions("Club"), actions("Kick")), []);
});

test("a new action is left to the service to merge, and a removal replaces the list", () => {
  const [added, ...more] = sent(actions("Club"), actions("Club", "Bite"), actions("Club", "Kick"));
  assert.deepEqual([namesOf(added.sheet.actions), added.fields, more], [["Bite"], undefined, []]);
  const [removed] = sent(actions("Club", "Roar"), actions("Club"), actions("Club", "Roar", "Kick"));
  assert.deepEqual([namesOf(removed.sheet.actions), removed.fields], [["Club", "Kick"], ["actions"]]);
});
