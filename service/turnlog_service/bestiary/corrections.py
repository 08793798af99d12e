"""Slips in Open5e's transcription, by edition and creature. `generate.py` mends them before the reader sees
them.

Each was found by comparing the dump with two other transcriptions of the same document, which agree against
it.
"""

_WEAPONS = "bludgeoning, piercing, slashing"
_MANY_HEADS = "blinded, charmed, deafened, frightened, stunned, unconscious"
_SWARM = "charmed, frightened, grappled, paralyzed, petrified, prone, restrained, stunned"
_ANGEL = "charmed, exhaustion, frightened"
_FUNGUS = "blinded, charmed, deafened, frightened"
_SWARMS = [
    f"Swarm of {kind}" for kind in ("Bats", "Insects", "Piranhas", "Rats", "Ravens", "Venomous Snakes")
]

# Fields of a creature that get another value.
FIELDS: dict[str, dict[str, dict[str, object]]] = {
    "2014": {
        "Chain Devil": {"challenge_rating": "8"},
        "Cult Fanatic": {"hit_points": 33},
        "Elf, Drow": {"challenge_rating": "1/4", "hit_dice": "3d8"},
        "Giant Elk": {"armor_class": 14},
        "Gnome, Deep (Svirfneblin)": {"challenge_rating": "1/2", "hit_dice": "3d6+6"},
        "Mummy": {"nonmagical_attack_immunity": False},
        "Mummy Lord": {"damage_vulnerabilities_display": "fire"},
        "Reef Shark": {"hit_dice": "4d8+4"},
        "Wight": {
            "damage_immunities": [],
            "damage_immunities_display": "poison",
            "damage_resistances_display": f"necrotic; {_WEAPONS} unless magical or silvered",
        },
    },
    "2024": {
        "Octopus": {"saving_throw_constitution": 0},
    },
}

# What a creature's lists lack.
ADDITIONS: dict[str, dict[str, dict[str, str]]] = {
    "2014": {
        "damage_immunities_display": {"Ice Devil": "cold", "Zombie": "poison"},
        "condition_immunities": {"Wight": "exhaustion"},
    },
    "2024": {
        "damage_resistances_display": {
            **dict.fromkeys(
                ("Air Elemental", "Chain Devil", "Clay Golem", "Couatl", "Fire Elemental"), _WEAPONS
            ),
            **dict.fromkeys(("Ghost", "Invisible Stalker", "Specter", "Tarrasque", "Will-o'-Wisp"), _WEAPONS),
            **dict.fromkeys(("Wraith", "Swarm of Crawling Claws", *_SWARMS), _WEAPONS),
            **dict.fromkeys(("Awakened Tree", "Treant"), "bludgeoning, piercing"),
            "Awakened Shrub": "piercing",
        },
        "damage_immunities_display": dict.fromkeys(("Black Pudding", "Ochre Jelly"), "slashing"),
        "damage_vulnerabilities_display": {
            **dict.fromkeys(("Awakened Shrub", "Awakened Tree", "Dust Mephit", "Ice Mephit"), "fire"),
            **dict.fromkeys(("Mummy", "Mummy Lord", "Treant"), "fire"),
            **dict.fromkeys(("Magma Mephit", "Salamander"), "cold"),
            **dict.fromkeys(("Minotaur Skeleton", "Skeleton", "Warhorse Skeleton"), "bludgeoning"),
            "Earth Elemental": "thunder",
            "Shadow": "radiant",
        },
        "condition_immunities": {
            **dict.fromkeys(("Death Dog", "Ettin", "Hydra"), _MANY_HEADS),
            **dict.fromkeys(_SWARMS, _SWARM),
            **dict.fromkeys(("Deva", "Planetar"), _ANGEL),
            **dict.fromkeys(("Shrieker Fungus", "Violet Fungus"), _FUNGUS),
            **dict.fromkeys(("Doppelganger", "Night Hag", "Vampire Familiar"), "charmed"),
            **dict.fromkeys(("Cloaker", "Knight"), "frightened"),
            "Cockatrice": "petrified",
            "Gibbering Mouther": "prone",
            "Gorgon": "exhaustion, petrified",
            "Gray Ooze": "blinded, charmed, deafened, exhaustion, frightened, grappled, prone, restrained",
            "Rakshasa": "charmed, frightened",
        },
    },
}

# The dump of 2014 has lost most recharges that are not a dragon's. The key is that of the action.
RECHARGES = {
    "srd_air-elemental_whirlwind": 4,
    "srd_ankheg_acid-spray": 6,
    "srd_blink-dog_teleport": 4,
    "srd_clay-golem_haste": 5,
    "srd_dragon-turtle_steam-breath": 5,
    "srd_dust-mephit_blinding-breath": 6,
    "srd_ettercap_web": 5,
    "srd_ghost_possession": 6,
    "srd_giant-spider_web": 5,
    "srd_gibbering-mouther_blinding-spittle": 5,
    "srd_gorgon_petrifying-breath": 5,
    "srd_ice-mephit_frost-breath": 6,
    "srd_nalfeshnee_horror-nimbus": 5,
    "srd_steam-mephit_steam-breath": 6,
    "srd_stone-golem_slow": 5,
    "srd_storm-giant_lightning-strike": 5,
    "srd_vrock_spores": 6,
    "srd_water-elemental_whelm": 4,
}

# In an action's name or text: what it says, and what it should.
MISPRINTS = {
    "srd_kraken_bite": ("+7 ", "+17 "),
    "srd_kraken_tentacle": ("+7 ", "+17 "),
    "srd-2024_black-pudding-split": ("Parry", "Split"),
}
