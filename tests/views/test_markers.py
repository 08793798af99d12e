"""Plants markers in all that is secret, plays at random on a real server, and searches what is sent."""

import base64
import json
import re
from contextlib import closing, suppress
from itertools import product
from random import Random
from uuid import uuid4

import grpc
import pytest
from google.protobuf import message_factory
from google.protobuf.message import Message

from tests.server import Server
from tests.slow import every_system, slow
from turnlog.v1 import audit_pb2, service_pb2
from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter.engine.replay import evolve
from turnlog_service.encounter.state import Encounter
from turnlog_service.testing.play import GAME_MASTER, Play, command
from turnlog_service.testing.random_commands import ONLOOKERS, PLAYERS, SECRET, RandomCommands

METHODS = service_pb2.DESCRIPTOR.services_by_name["EncounterService"].methods
# Beside those of `RandomCommands`: a foe's present hit points, a secret roll, and a foe's other numbers.
MORE = re.compile(r"\b(?:5[45]\d{3}|8200[01]|91001)\b")
PLANTED = [
    command(
        "edit_combatant",
        combatant_id="marked",
        sheet={
            "resistances": ["unseen"],
            "immunities": ["unseen"],
            "vulnerabilities": ["unseen"],
            "hp_dice": "1d91001",
            "counters": [{"name": "unseen luck", "max": 91001}],
            "actions": [
                {
                    "name": "Jab",
                    "attack_bonus": 37001,
                    "damage": "1d1[fire]+0*91001",
                    "counter": "unseen luck",
                    "text": "unseen",
                }
            ],
        },
    ),
    command("set_vitals", combatant_id="marked", temp_hp=91001),
    command("roll_dice", dice={"expression": "1d1 [unseen] + 82000", "secret": True}, purpose="unseen"),
    command("roll_dice", dice={"expression": "1d1 + 82000"}, combatant_id="unseen0"),
    command("edit_combatant", combatant_id="unseen0", sheet={"external_ids": {"unseen": "unseen"}}),
    command("edit_combatant", combatant_id="ada", sheet={"note": "unseen"}),
    command("apply_effect", name="Unseen curse", bearer_ids=["ada", "marked"], secret=True),
    command(
        "apply_effect",
        name="Shaken",
        bearer_ids=["bo"],
        source_id="unseen0",
        duration={"until": 3, "combatant_id": "unseen0"},
    ),
    command("set_side", side={"name": "Foes", "coalition": "Unseen horde"}),
    command("set_side", side={"name": "Unseen reserve"}),
    command("set_group", group={"name": "Unseen wave"}),
    command("add_note", text="unseen"),
]


def values(message):
    """Every string and number in a message, as text."""
    for field, value in message.ListFields():
        is_map = field.message_type and field.message_type.GetOptions().map_entry
        for item in [*value, *value.values()] if is_map else value if field.is_repeated else [value]:
            if isinstance(item, Message):
                yield from values(item)
            elif not isinstance(item, bytes):
                yield str(item).removesuffix(".0")


class Remote(Play):
    """A `Play` whose requests go to a server. It keeps all that the onlookers are sent."""

    def __init__(self, system_id, server, channel, auto_roll):
        super().__init__(system_id)
        self.states, self.log, self.channel, self.sent = [Encounter()], [], channel, []
        self.tokens, self.id = {GAME_MASTER: server.token}, ""
        created = self.call("CreateEncounter", system_id=system_id, settings={"auto_roll": auto_roll})
        self.id = created.view.encounter_id
        self.catch_up()

    def open(self, name, by, /, **fields):
        method = next(method for method in METHODS if method.name == name)
        asked, answered = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        usual = {"encounter_id": self.id, "request_id": str(uuid4())}
        request = asked(**{k: v for k, v in usual.items() if k in method.input_type.fields_by_name} | fields)
        shape = "_".join(
            "stream" if s else "unary" for s in (method.client_streaming, method.server_streaming)
        )
        rpc = getattr(self.channel, shape)(
            f"/{method.containing_service.full_name}/{name}", asked.SerializeToString, answered.FromString
        )
        metadata = [("authorization", f"Bearer {self.tokens[by]}")]
        return rpc(iter([request]) if method.client_streaming else request, metadata=metadata, timeout=240)

    def call(self, name, /, **fields):
        return self.open(name, GAME_MASTER, **fields)

    def catch_up(self):
        for revision in self.call("ListEvents", after_revision=self.state.revision).revisions:
            self.log.append([logged.event for logged in revision.events])
            self.states.append(evolve(self.system, self.state, self.log[-1], dict(enumerate(self.states))))

    def listen(self, name, by, answer):
        """Reads an answer to its end, or a stream that has none up to the latest revision."""
        file = b""
        try:
            answer = answer()
            for message in [answer] if isinstance(answer, Message) else answer:
                self.sent.append((name, message.SerializeToString().decode("latin-1"), *values(message)))
                file += getattr(message, "data", b"")
                body = getattr(message, "view", None) or getattr(message, "revision", None)
                if name.startswith("Watch") and body.revision == self.state.revision:
                    answer.cancel()
                    break
        except grpc.RpcError as error:
            assert error.code() not in (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN), (name, error)
            assert error.code() != grpc.StatusCode.DEADLINE_EXCEEDED, name
            self.sent.append((f"{name} error", error.details(), str(error.trailing_metadata())))
        if file:
            self.sent.append((f"{name} file", file.decode(), *archived(file)))

    def submit(self, commands, by=GAME_MASTER):
        if by is GAME_MASTER:
            try:
                self.call("Submit", commands=commands, brief=True)
            except grpc.RpcError as error:
                assert error.code() != grpc.StatusCode.INTERNAL, commands
                return []
        elif len(self.sent) % 2:
            self.listen("Submit", by, lambda: self.open("Submit", by, commands=commands))
        else:
            request = {"encounter_id": self.id, "request_id": str(uuid4()), "commands": commands}
            self.listen("SubmitStream", by, lambda: self.open("SubmitStream", by, request=request))
        self.catch_up()
        return self.log[-1]

    def variants(self, method):
        """A request for each value of each enum and flag, and for moments all through the fight."""
        revisions = range(2, self.state.revision + 2, 12)
        probes = {"revision": revisions, "round": (1, 99), "combatant_id": ("unseen0",)}
        for field in method.input_type.fields:
            if field.enum_type:
                yield from ({field.name: value.number} for value in field.enum_type.values if value.number)
            elif field.type == field.TYPE_BOOL:
                yield {field.name: True}
            else:
                yield from ({field.name: value} for value in probes.get(field.name, ()))


def archived(file):
    """An archive holds events in base64 too."""
    for line in file.splitlines():
        with suppress(json.JSONDecodeError):
            if isinstance(entry := json.loads(line), dict) and "bytes" in entry:
                yield from values(Event.FromString(base64.b64decode(entry["bytes"])))


def declare_in_secret(play):
    """A foe's declaration that is never acted on."""
    play.add("sleeper")
    play.do("reset_round", reroll=True)
    if (form := play.system.declaration_type) and "name" in form.DESCRIPTOR.fields_by_name:
        play.declare("sleeper", **{**play.system.samples[0], "name": "unseen spell"})


def trade_blows(play):
    """The marked foe attacks and is attacked, calls for a save and makes one, and is overruled."""
    for actor, target, names in (("marked", "ada", ("Jab", "Blast")), ("ada", "marked", ("Swing", "Blast"))):
        play.do("edit_combatant", combatant_id=actor, fields=["surprised"])
        for name in names:
            # A reset gives the reaction back.
            play.do("reset_round")
            play.do("set_vitals", combatant_id="ada", temp_hp=99)
            assert play.do("use_action", actor_ids=[actor], name=name, target_ids=[target], reaction=True)
            play.do("roll_due", PLAYERS[0])
            play.do("overrule", outcome="OUTCOME_MISS")


def fight_and_listen(server, system_id, seed, steps):
    with closing(grpc.insecure_channel(server.address)) as channel:
        play = Remote(system_id, server, channel, auto_roll=seed % 2 == 1)
        commands = RandomCommands(play, Random(seed))
        assert play.submit([commands.cast(), *PLANTED])
        for by in ONLOOKERS:
            invitation = {"name": by.name, "role": by.role, "combatant_ids": by.combatant_ids}
            play.tokens[by] = play.call("Invite", **invitation).token
        watching = [m.name for m in METHODS if m.name.startswith("Watch")]
        live = [(name, by, play.open(name, by)) for name in watching for by in ONLOOKERS]
        play.do("start_fight")
        trade_blows(play)
        for _ in range(3):
            play.do("move_on")
        for _ in range(steps):
            by, request = commands.request()
            # Taking the first request back would take the markers with it.
            if play.state.step.revision > 2 or not any(one.HasField("undo") for one in request):
                play.submit(request, by)
        declare_in_secret(play)
        play.do("end_fight")
        for name, by, stream in live:
            play.listen(name, by, lambda stream=stream: stream)
        for method, by in product(METHODS, ONLOOKERS):
            for fields in ({}, *(play.variants(method) if by is PLAYERS[0] else ())):
                play.listen(method.name, by, lambda m=method, by=by, f=fields: play.open(m.name, by, **f))
        for chosen in audit_pb2.ExportFormat.values()[1:]:
            posted = {"format": chosen, "as_spectator": True}
            play.listen("ExportEncounter", GAME_MASTER, lambda f=posted: play.call("ExportEncounter", **f))
    return play


def leaks(play):
    """Each source that sent a marker, with the marker."""
    seeds = [e.seed_revealed.seed for events in play.log for e in events if e.seed_revealed.secret]
    assert seeds
    found = set()
    for name, raw, *texts in play.sent:
        found.update((name, "seed") for seed in seeds if seed in raw or seed in texts)
        found.update((name, "unseen") for _ in re.findall(r"[Uu]nseen\b", raw))
        # In random bytes and in base64, a marker could turn up by chance.
        if name.endswith(("file", "error")):
            texts.append(re.sub(r"[A-Za-z0-9+/=]{22,}", " ", raw))
        text = "\n".join(texts)
        found.update((name, marker.lower()) for marker in SECRET.findall(text) + MORE.findall(text))
    return found


@pytest.mark.parametrize("system_id", every_system(quick=["adnd2e", "chain", "dnd5e", "savage-worlds"]))
@pytest.mark.parametrize("steps", [70, *slow(100)])
def test_no_marker_reaches_a_player_or_spectator(server, system_id, steps):
    seed = sum(system_id.encode())
    play = fight_and_listen(server, system_id, seed, steps)
    assert leaks(play) == set()
    sources = {name for name, *_ in play.sent}
    assert {name.split()[0] for name in sources} == {method.name for method in METHODS}
    assert {"GetEncounter", "ListEvents", "WatchEvents", "WatchTurnOrder", "ExportEncounter file"} <= sources
    assert any(event.HasField("turn_began") for events in play.log for event in events)


def test_the_search_fails_when_redaction_is_broken(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from turnlog_service.views import knowledge, shown_fields\n"
        "knowledge.FOE_SHEET += ' note armor_class'\nshown_fields.SHOWN['Sheet'] += ' note'\n"
    )
    with Server(tmp_path / "data", env={"PYTHONPATH": str(tmp_path)}) as broken:
        found = leaks(fight_and_listen(broken, "greyhawk", 0, steps=10))
    sources = ("GetEncounter", "ListEvents", "WatchEvents", "WatchTurnOrder", "ExportEncounter file")
    assert set(product(sources, ("unseen", "46001"))) <= found
