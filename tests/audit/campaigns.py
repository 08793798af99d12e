"""A campaign with a little of everything, played on a real server, and ways to take its archive apart."""

import io
import warnings
from zipfile import ZIP_DEFLATED, ZipFile

from tests.audit.fights import SCRIPT, export
from tests.campaign.group import Group
from turnlog import commands
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet
from turnlog.v1.dice_pb2 import Dice
from turnlog_service.audit.campaign import verifier_for

SECRETS = ("Lurkerqz", "Plannedqz", "Renamedqz", "Lichqz", "Chatqz")
# Those that have ever started, in that order.
KNOWN = ["Mill", SCRIPT, "False start", "Moved in", "Under way"]


def d20(face, combatant_id=""):
    return commands.roll_dice(Dice(expression="1d20", faces=[face]), combatant_id=combatant_id)


def play_saga(server, stack):
    """Alice plays Ada throughout. Bo is Bob's in the first fight, and Carol's after it."""
    group = Group(server, stack)
    gm, ids = group.gm, {}
    group.alice, group.alice_id = group.member("Alice", "ada", external_ids={"chat": "Chatqz"})
    _, bob_id = group.member("Bob", "bo")
    gm.save_creatures(group.id, Sheet(name="Lichqz"))
    ids["prepared"], ids["second"] = group.prepare("Plannedqz"), group.prepare(SCRIPT)

    ids["first"] = group.start("Mill")
    lurker = Entry(id="lurker", sheet=Sheet(name="Lurkerqz", max_hp=9, visibility=VISIBILITY_HIDDEN))
    gm.submit(
        ids["first"],
        commands.add_combatants(lurker),
        commands.roll_dice("3d6"),
        *(d20(19, "ada"), d20(2, "bo")),
        commands.damage("orc", 7, source_id="ada"),
        commands.damage("lurker", 4, source_id="ada"),
        commands.damage("orc", 3, source_id="bo"),
        commands.damage("ada", 5, source_id="orc"),
        commands.end_fight(),
    )
    gm.assign_combatants(group.id, bob_id, [])
    group.member("Carol", "bo")
    gm.edit_combatant(group.id, "ada", Sheet(name="Ada the Bold"))
    group.alice.submit(group.id, d20(17))
    gm.submit(
        ids["second"],
        commands.start_fight(),
        *(d20(20, "ada"), d20(3, "bo")),
        commands.apply_effect("Bless", "ada", source_id="ada", concentration=True),
        commands.apply_effect("Stunned", "ada", rounds=1),
        commands.damage("orc", 6, source_id="ada"),
        commands.damage("orc", 2, source_id="bo"),
        commands.end_fight(),
    )

    ids["deleted"] = group.start("Regretted")
    gm.delete_encounter(ids["deleted"])
    ids["undone"] = group.start("False start")
    gm.undo(ids["undone"])
    gm.configure(ids["undone"], name="Renamedqz")

    cast = [
        Entry(id="x", sheet=Sheet(name="bo", player_character=True)),
        Entry(id="rat", sheet=Sheet(name="Rat")),
    ]
    steps = [commands.start_fight(), commands.damage("rat", 1, source_id="x"), commands.end_fight()]
    ids["moved"] = gm.create_encounter(
        "side", "Moved in", commands=[commands.add_combatants(*cast), *steps]
    ).encounter_id
    gm.move_encounter(ids["moved"], group.id)

    ids["running"] = group.start("Under way")
    gm.damage(ids["running"], "ada", 4, source_id="orc")
    group.fights, group.files = ids, {kind: f"fight-{key}.jsonl" for kind, key in ids.items()}
    group.archive, group.player_archive = export(gm, group.id), export(group.alice, group.id)
    group.spectator_archive = export(gm, group.id, as_spectator=True)
    return group


def unzipped(data):
    with ZipFile(io.BytesIO(data)) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(files, *more, method=ZIP_DEFLATED):
    """`more` are pairs of a name and its bytes, which may repeat a name."""
    data = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), ZipFile(data, "w", method) as file:
        for name, content in (*files.items(), *more):
            file.writestr(name, content)
    return data.getvalue()


def verified(data, head=None):
    verifier = verifier_for(io.BytesIO(data), head)
    list(verifier.steps())
    return verifier
