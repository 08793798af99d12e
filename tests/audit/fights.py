"""A fight with a little of everything, played on a real server."""

import csv
import io
from contextlib import suppress
from random import Random
from types import SimpleNamespace

from turnlog import Client, TurnlogError, commands
from turnlog.v1 import audit_pb2
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet
from turnlog.v1.dice_pb2 import Dice
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service.audit.campaign import verifier_for
from turnlog_service.audit.documents import FORMATS, render
from turnlog_service.systems import registry
from turnlog_service.testing import bot

SCRIPT = "<script>alert(1)</script>"
FORMULA = "=1+1"
SECRETS = ("Lurkerqz", "Noteqz", "Whisperqz", "Purposeqz", "Curseqz", "918273")


def entries():
    def hero(key, name):
        return Entry(id=key, sheet=Sheet(name=name, player_character=True, max_hp=60))

    lurker = Sheet(name="Lurkerqz", max_hp=30, visibility=VISIBILITY_HIDDEN)
    return [
        hero("aria", "Aria"),
        hero("script", SCRIPT),
        hero("formula", FORMULA),
        Entry(id="ogre", sheet=Sheet(name="Ogre", max_hp=918273, note="Noteqz")),
        Entry(sheet=Sheet(name="Gobelin é x2", hp_dice="2d6+6")),
        Entry(id="lurker", sheet=lurker),
    ]


def play(client, encounter_id, steps, seed=1, damage="1d6+1"):
    view, random = client.get_encounter(encounter_id), Random(seed)
    system = registry.require(view.system_id)
    for _ in range(steps):
        if view.phase != PHASE_ENDED:
            view = client.submit(encounter_id, *bot.answer(system, view, random, damage)).view
    return view


def fight(server, owner, system_id="advancer", end=True, steps=12):
    view = owner.create_encounter(system_id, "The Old Mill", commands=[commands.add_combatants(*entries())])
    key = view.encounter_id
    token = owner.invite(key, "Ann", combatant_ids=["aria"]).token
    with Client(server.address, token) as player:
        player.add_entropy(key, "thirteen ravens")
        play(owner, key, steps)
        owner.add_note(key, "Whisperqz")
        owner.roll_dice(key, Dice(expression="1d100", secret=True), purpose="Purposeqz")
        owner.apply_effect(key, "Curseqz", "aria", secret=True)
        owner.add_note(key, "A door slams.\nDust *falls*.", public=True)
        player.roll_dice(key, Dice(expression="2d20kh1+3", faces=[4, 17]), combatant_id="aria")
        player.roll_dice(key, Dice(expression="1d20", secret=True), combatant_id="aria")
        player.roll_dice(key, "3d6!+4dF+1d8ro1", combatant_id="aria", purpose="regret")
        owner.undo(key)
        owner.edit_combatant(key, "ogre", Sheet(name="Ogress"))
        owner.undo(key)
        owner.damage(key, "aria", 9, "fire", source_id="ogre")
        owner.heal(key, "aria", 4, source_id="formula")
        owner.undo(key)
        owner.redo(key)
        owner.set_vitals(key, "script", hp=33)
        owner.rotate_seed(key)
        player.roll_dice(key, "1d20", combatant_id="aria", purpose="luck")
        play(owner, key, steps, seed=2)
    if end:
        owner.end_fight(key)
    return SimpleNamespace(id=key, token=token, view=owner.get_encounter(key))


def refuse_after_a_roll(owner, encounter_id):
    """Has a request refused that passed with practice dice, which takes a few tries. Gives its revision."""
    owner.add_combatants(encounter_id, Entry(id="dummy", sheet=Sheet(name="Dummy", max_hp=50)))
    request = (
        commands.damage("dummy", "1d100"),
        commands.apply_effect("Focus", "dummy", source_id="dummy", concentration=True),
    )
    while True:
        before = owner.roll_dice(encounter_id, "1d4").revision
        with suppress(TurnlogError):
            owner.submit(encounter_id, *request)
            before = owner.undo(encounter_id).revision
        if owner.get_encounter(encounter_id).revision > before:
            return before + 1


def export(client, encounter_id, chosen=audit_pb2.EXPORT_FORMAT_ARCHIVE, **options):
    return b"".join(part.data for part in client.export_encounter(encounter_id, chosen, **options))


def document(archive, chosen):
    return b"".join(data for data, _ in render(verifier_for(io.BytesIO(archive)), FORMATS[chosen])).decode()


def rows(archive, chosen):
    return list(csv.DictReader(io.StringIO(document(archive, chosen).removeprefix("\ufeff"))))
