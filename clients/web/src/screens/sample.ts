import { command } from "@turnlog/client";

function hero(name: string, maxHp: number, armorClass: number, dexterity: number) {
  return { sheet: { name, maxHp, armorClass, dexterity, playerCharacter: true } };
}

/** A fight that any system can play, so it has no traits. */
export const SAMPLE = {
  name: "Ambush at the ford",
  commands: [
    command("addCombatants", {
      entries: [
        hero("Brannoc", 31, 18, 12),
        hero("Ilyra", 17, 12, 14),
        hero("Pim", 22, 15, 18),
        { sheet: { name: "Goblin", maxHp: 7, armorClass: 15, dexterity: 14 }, count: 2 },
        { sheet: { name: "Ogre", maxHp: 59, armorClass: 11, dexterity: 8 } },
      ],
    }),
    command("startFight", {}),
  ],
};
