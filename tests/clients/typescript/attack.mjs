// An attack and a fireball on five, each in one command.
import {
  Category,
  Client,
  command,
  Dnd5eCircumstancesSchema,
  Dnd5eStatsSchema,
  form,
  Outcome,
} from "@turnlog/client";

const [url, token] = process.argv.slice(2);
const client = new Client({ url, token });
const actions = [
  { name: "Bow", attackBonus: 5, damage: "1d8+3[piercing]", category: Category.RANGED },
  { name: "Fireball", save: "dexterity", saveDc: 15, halfOnSave: true, damage: "2d6[fire]" },
];
const stats = form(Dnd5eStatsSchema, { dexteritySave: 0 });
const entries = [
  { initiative: 20, sheet: { name: "Ada", playerCharacter: true, actions } },
  { initiative: 1, count: 5, sheet: { name: "Orc", maxHp: 30, armorClass: 13, stats } },
];
const commands = [command("addCombatants", { entries }), command("startFight", {})];
const { view } = await client.call("createEncounter", { systemId: "dnd5e", commands });
const orcs = view.combatants.slice(1).map((who) => who.id);

const use = (fields) => client.submit(view.encounterId, command("useAction", { turn: view.turn, ...fields }));
const circumstances = form(Dnd5eCircumstancesSchema, { advantage: true });
const shot = await use({ name: "Bow", targetIds: orcs.slice(0, 1), circumstances, faces: [2, 8, 4] });
const blast = await use({ name: "Fireball", targetIds: orcs, faces: [14, 15, 1, 20, 2, 5, 6] });
const judged = shot.events.find(({ event }) => event.kind.case === "judged").event.kind.value;
console.log(
  JSON.stringify([
    Outcome[judged.attempt.outcome],
    blast.view.combatants.slice(1).map((who) => who.vitals.hp),
  ]),
);
