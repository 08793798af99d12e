import { Category, command, type RulesetDescription } from "@turnlog/client";

// What each game calls the save against a fireball.
const DODGES = ["dexterity", "reflex", "spells"];

function weapon(name: string, attackBonus: number, damage: string, category = Category.MELEE) {
  return { name, attackBonus, damage, category };
}

/** It has statistics for several games. Being portable, it keeps those of the game that is played. */
function entry(
  name: string,
  [level, maxHp, armorClass, dexterity, dodge]: [number, number, number, number, number],
  more: object,
) {
  const stats = { level, dexterity_save: dodge, reflex: dodge, save_spells: 15 - dodge };
  return { sheet: { name, maxHp, armorClass, dexterity, stats, ...more }, portable: true };
}

/** Any system can play them under any ruleset. */
function cast(ruleset?: RulesetDescription) {
  const save = ruleset?.saves.find(({ id }) => DODGES.includes(id))?.id ?? DODGES[0];
  const fireball = { name: "Fireball", damage: "6d6[fire]", save, saveDc: 14, halfOnSave: true, uses: 1 };
  const party = [
    entry("Brannoc", [3, 31, 18, 12, 1], {
      playerCharacter: true,
      actions: [
        weapon("Long sword", 5, "1d8+3[slashing]"),
        weapon("Javelin", 5, "1d6+3[piercing]", Category.RANGED),
        { name: "Healing potion", healing: "2d4+2", uses: 2, category: Category.DEVICE, castingTime: 2 },
      ],
    }),
    entry("Ilyra", [3, 17, 12, 14, 2], {
      playerCharacter: true,
      actions: [
        { ...fireball, category: Category.SPELL, castingTime: 3 },
        { name: "Magic missile", damage: "3d4+3[force]", uses: 3, category: Category.SPELL, castingTime: 1 },
        weapon("Dagger", 4, "1d4+2[piercing]", Category.LIGHT_MELEE),
      ],
    }),
    entry("Pim", [3, 22, 15, 18, 6], {
      playerCharacter: true,
      actions: [
        weapon("Short bow", 6, "1d6+4[piercing]", Category.RANGED),
        weapon("Short sword", 6, "1d6+4[piercing]", Category.LIGHT_MELEE),
      ],
    }),
  ];
  const goblins = {
    ...entry("Goblin", [1, 7, 15, 14, 2], {
      challengeRating: "1/4",
      actions: [
        weapon("Scimitar", 4, "1d6+2[slashing]", Category.LIGHT_MELEE),
        weapon("Short bow", 4, "1d6+2[piercing]", Category.RANGED),
      ],
    }),
    count: 2,
  };
  const ogre = entry("Ogre", [3, 59, 11, 8, -1], {
    challengeRating: "2",
    actions: [
      weapon("Club", 6, "2d8+4[bludgeoning]", Category.HEAVY_MELEE),
      weapon("Javelin", 6, "2d6+4[piercing]", Category.RANGED),
    ],
  });
  return { party, goblins, ogre };
}

export function sampleFight(ruleset?: RulesetDescription) {
  const { party, goblins, ogre } = cast(ruleset);
  return {
    name: "Ambush at the ford",
    commands: [command("addCombatants", { entries: [...party, goblins, ogre] }), command("startFight", {})],
  };
}

/** The commands that make a party, and two fights to prepare for it. */
export function sampleCampaign(ruleset?: RulesetDescription) {
  const { party, goblins, ogre } = cast(ruleset);
  const adding = (...entries: typeof party) => [command("addCombatants", { entries })];
  return {
    commands: adding(...party),
    fights: [
      { name: "Ambush at the ford", commands: adding(goblins) },
      { name: "The ogre's bridge", commands: adding(ogre) },
    ],
  };
}
