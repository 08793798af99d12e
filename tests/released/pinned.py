"""What a release's fixtures record of a fight. `make` notes it down, and the tests find it again."""

import base64
import json
from itertools import groupby

from google.protobuf.json_format import MessageToDict

from turnlog.v1 import chain_pb2, dnd5e_pb2, greyhawk_pb2, popcorn_pb2, savage_worlds_pb2, side_pb2
from turnlog.v1.event_pb2 import Event
from turnlog.v1.rulesets_pb2 import OldSchoolMemory
from turnlog_service.encounter.engine.replay import replay
from turnlog_service.encounter.forms import typed
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.systems import registry

MEMORIES = {
    "chain": chain_pb2.ChainMemory,
    "dnd5e": dnd5e_pb2.Dnd5eMemory,
    "greyhawk": greyhawk_pb2.GreyhawkMemory,
    "popcorn": popcorn_pb2.PopcornMemory,
    "savage-worlds": savage_worlds_pb2.SavageWorldsMemory,
    "side": side_pb2.SideMemory,
}


def as_json(message):
    return MessageToDict(message, preserving_proto_field_name=True)


def events_in(archive):
    """Of a game master's archive."""
    return [
        Event.FromString(base64.b64decode(json.loads(line)["bytes"])) for line in archive.splitlines()[1:]
    ]


def _forms(cls, packed):
    return {key: as_json(typed(cls, form)) for key, form in packed if cls and form}


def _fights(system, events):
    revisions = [list(group) for _, group in groupby(events, lambda event: event.revision)]
    return [state.fight for state in replay(system, revisions)]


def as_the_system_reads(archive):
    """After each revision: the options, traits, declarations and memory, as the system's own messages."""
    events = events_in(archive)
    system = registry.require(events[0].encounter_created.system_id)

    def read(fight):
        return {
            **_forms(system.options_type, [("options", fight.options)]),
            "traits": _forms(
                system.traits_type, ((key, who.traits) for key, who in fight.combatants.items())
            ),
            "declarations": _forms(
                system.declaration_type, ((key, made.form) for key, made in fight.declarations.items())
            ),
            "memory": as_json(MEMORIES[system.id].FromString(fight.memory)) if fight.memory else {},
        }

    return [read(fight) for fight in _fights(system, events)]


def as_the_ruleset_reads(archive):
    """After the last revision: the options, statistics and memory, as the ruleset's own messages."""
    events = events_in(archive)
    created = events[0].encounter_created
    ruleset = rulesets.require(created.ruleset_id)
    fight = _fights(registry.require(created.system_id), events)[-1]
    return {
        **_forms(ruleset.options_type, [("options", fight.ruleset_options)]),
        "stats": _forms(ruleset.stats_type, ((key, who.stats) for key, who in fight.combatants.items())),
        # No other ruleset has a memory.
        "memory": as_json(OldSchoolMemory.FromString(fight.ruleset_memory)),
    }
