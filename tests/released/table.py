"""Plays a fight on a server with moves that are plain data, so that a later version can be sent the same.

A move names no turn and no prompt by its id, since those count events, and a version may write more of them.
"""

from random import Random

from turnlog import TurnlogError
from turnlog.v1 import turn_pb2
from turnlog.v1.command_pb2 import Command
from turnlog_service.dice import notation
from turnlog_service.systems import registry

_PROMPTED = {"roll_due": turn_pb2.PROMPT_KIND_ROLL, "choose": turn_pb2.PROMPT_KIND_CHOOSE}


def _command(view, kind, fields):
    fields = dict(fields)
    if kind in ("end_turn", "move_on", "reset_round", "record_action", "use_action"):
        fields["turn"] = view.turn
    elif kind in _PROMPTED:
        who, label = fields.pop("who"), fields.pop("label", None)
        fitting = [
            (prompt.id, option.id)
            for prompt in view.prompts
            for option in prompt.options or [turn_pb2.Option()]
            if prompt.kind == _PROMPTED[kind]
            and (not who or who in prompt.combatant_ids)
            and label in (None, option.label, option.id)
        ]
        assert fitting, f"Nothing asks {who!r} for {kind} {label!r}: {view.prompts}"
        fields["prompt_id"] = fitting[0][0]
        if label:
            fields["option_id"] = fitting[0][1]
    return Command(**{kind: fields})


class Table:
    def __init__(self, client, encounter_id, address=None):
        """`address` is the server's, for a scene in which a player sends something."""
        self.client, self.id, self.address = client, encounter_id, address
        self.view = client.get_encounter(encounter_id)
        self._random = Random(1)

    def do(self, kind, /, **fields):
        self.view = self.client.submit(self.id, _command(self.view, kind, fields)).view

    def attempt(self, move):
        """The reason for which a move is refused; empty if it is not."""
        try:
            self.do(move[0], **move[1])
        except TurnlogError as error:
            return error.reason
        return ""

    def declare(self, who, **declaration):
        self.do("declare", combatant_ids=who.split(), declaration=declaration)

    def roll(self, **faces):
        for who, face in faces.items():
            self.do("roll_due", who=who, faces=face if isinstance(face, list) else [face])

    def choose(self, label, who=""):
        self.do("choose", who=who, label=label)

    def next_move(self):
        """Answers what is awaited, with entered dice. That includes optional rolls, such as a death save,
        which the service would else make with dice that no later version can repeat."""
        optional_rolls = [p for p in self.view.prompts if p.optional and p.kind == turn_pb2.PROMPT_KIND_ROLL]
        prompt = next(iter(optional_rolls or [p for p in self.view.prompts if not p.optional]))
        who, random = next(iter(prompt.combatant_ids), ""), self._random
        if prompt.kind == turn_pb2.PROMPT_KIND_DECLARE:
            sample = random.choice(registry.require(self.view.system_id).samples)
            return "declare", {"combatant_ids": [who], "declaration": dict(sample)}
        if prompt.kind == turn_pb2.PROMPT_KIND_ROLL:
            faces = [die.face for die in notation.roll(prompt.dice, random.randint).dice]
            return "roll_due", {"who": who, "faces": faces}
        if prompt.kind == turn_pb2.PROMPT_KIND_CHOOSE:
            return "choose", {"who": who, "label": prompt.options[0].label}
        return "end_turn" if prompt.kind == turn_pb2.PROMPT_KIND_TURN else "move_on", {}

    def play_until(self, reached):
        while not reached(self.view):
            kind, fields = self.next_move()
            self.do(kind, **fields)

    def to_turn(self, who):
        self.play_until(lambda view: who in view.active_combatant_ids)
