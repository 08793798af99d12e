"""Short words for the tests of actions and rulesets."""

from turnlog.v1.command_pb2 import Outcome
from turnlog_service.dice.sources import PlainDice
from turnlog_service.testing.play import GAME_MASTER, Play, player

ADA, BO = player("Ada"), player("Bo")
SWORD = {"name": "Sword", "attack_bonus": 5, "damage": "1d8+3[slashing]"}
FIREBALL = {
    "name": "Fireball",
    "category": "CATEGORY_SPELL",
    "damage": "2d6[fire]",
    "save": "dexterity",
    "save_dc": 15,
    "half_on_save": True,
}


class Duel(Play):
    """Everyone acts in the order given, and the first is up. Ada and Bo are the player characters.

    The service's dice show the faces given to `load`, so a roll that a test does not expect fails it.
    """

    def __init__(self, ruleset="dnd5e", options=None, *, system="dnd5e", start=True, **sheets):
        self.loaded = []
        super().__init__(system, dice=PlainDice(self._face), ruleset=ruleset, ruleset_options=options)
        for place, (name, sheet) in enumerate(({"Ada": {}, "Orc": {}} | sheets).items()):
            usual = {"name": name, "max_hp": 50, "player_character": name in ("Ada", "Bo")}
            self.do(
                "add_combatants", entries=[{"id": name, "sheet": usual | sheet, "initiative": 99 - place}]
            )
        if start:
            self.do("start_fight")

    def _face(self, low, high):
        face = self.loaded.pop(0)
        assert low <= face <= high
        return face

    def load(self, *faces):
        assert not self.loaded, "The faces before these were not all rolled"
        self.loaded += faces
        return self

    def use(self, action, *targets, by=GAME_MASTER, **fields):
        """Gives the outcomes in words. An action is a saved one's name, or the fields of a made-up one."""
        which = {"name" if isinstance(action, str) else "made_up": action}
        return outcomes(self.do("use_action", by, target_ids=targets, **which, **fields))

    def dice_of(self, action, target, **circumstances):
        """The attack's dice, or the save's."""
        trial = self.branch()
        trial.use(action, target, ask_for_faces=True, circumstances=circumstances)
        return trial.asked()[-1][1]

    def asked(self, by=GAME_MASTER):
        """The rolls that are due, each in words and as dice."""
        return [(prompt.text, prompt.dice) for prompt in self.view(by).prompts if prompt.dice]

    def hurt(self, target, amount, damage_type="", faces=(), **fields):
        """Gives the damage that was taken."""
        dice = {"expression": str(amount), "faces": faces}
        events = self.do("damage", target_ids=[target], amount=dice, damage_type=damage_type, **fields)
        return sum(event.damaged.taken for event in events)

    def heal(self, target, amount, **fields):
        self.do("heal", target_ids=[target], amount={"expression": str(amount)}, **fields)

    def give(self, name, bearer, **fields):
        self.do("apply_effect", name=name, bearer_ids=[bearer], **fields)
        return self

    def overrule(self, outcome, **fields):
        return self.do("overrule", outcome=outcome_named(outcome), **fields)

    def to_next_turn_of(self, name):
        self.do("end_turn")
        while name not in self.active:
            self.do("end_turn")

    def hp(self, name):
        return self.fight.combatants[name].hp

    def life(self, name):
        """Whether they are dead or stable, and their marks."""
        who = self.fight.combatants[name]
        return "dead" if who.dead else "stable" * who.stable, dict(who.marks)

    def borne(self, name):
        effects = (effect for effect in self.fight.effects.values() if effect.bearer_id == name)
        return [f"{effect.name} {effect.value}" if effect.value else effect.name for effect in effects]

    def left(self, name):
        (who,) = (who for who in self.view().combatants if who.id == name)
        return {counter.name: counter.left for counter in who.counters}

    def said(self, by=GAME_MASTER):
        """The latest revision's sentences."""
        return [logged.text for logged in self.events(by) if logged.text]


def outcome_named(word):
    return Outcome.Value(f"OUTCOME_{word.upper().replace(' ', '_')}")


def outcomes(events):
    names = (Outcome.Name(event.judged.attempt.outcome) for event in events if event.HasField("judged"))
    return [name.removeprefix("OUTCOME_").lower().replace("_", " ") for name in names]
