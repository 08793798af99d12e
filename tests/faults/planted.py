"""Bugs to plant in a server as it starts. Most are named after the checker that must find them."""

import os
import sys
import time
from contextlib import aclosing


def _replace(function, faulty):
    for name, module in list(sys.modules.items()):
        if name.startswith("turnlog_service") and vars(module).get(function.__name__) is function:
            setattr(module, function.__name__, faulty)


def durable():
    """Loses the last revisions at each start, as a log that is acknowledged before it is written would."""
    from turnlog_service.log.sqlite.schema import open_writer

    def forgetful(path):
        import apsw

        connection = open_writer(path)
        connection.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        connection.execute(
            "DELETE FROM snapshots; DELETE FROM revisions WHERE revision > 1 AND revision > "
            "(SELECT max(revision) - 3 FROM revisions AS r WHERE r.stream_id = revisions.stream_id)"
        )
        connection.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 1)
        return connection

    _replace(open_writer, forgetful)


def exactly_once():
    """Forgets request ids."""
    from turnlog_service.runtime.requests import RequestId

    make = RequestId.__init__

    def forgetful(self, caller, _, request, within=""):
        make(self, caller, os.urandom(8).hex(), request, within)

    RequestId.__init__ = forgetful


def no_double_step():
    """Ends whichever turn is active, and not the one that was named."""
    from turnlog_service.encounter.table import Table

    Table.check_turn = lambda self, turn: None


def ordered_streams():
    """Drops one revision from the event stream."""
    from turnlog.v1.encounter_pb2 import WatchEventsResponse
    from turnlog_service.runtime.calls.watches import WatchCalls

    watch = WatchCalls.watch_events

    async def gappy(self, request, grant):
        async with aclosing(watch(self, request, grant)) as responses:
            async for response in responses:
                if WatchEventsResponse.FromString(response).revision.revision != 7:
                    yield response

    WatchCalls.watch_events = gappy


def secrets_stay():
    """Streams the game master's events to everyone."""
    from turnlog_service.runtime.encounter import shown
    from turnlog_service.views.knowledge import GAME_MASTER

    _replace(shown, lambda committed, caller: shown(committed, GAME_MASTER))


def tamper_evident():
    """Hashes each revision without the head before it."""
    from turnlog_service.log import chain

    link = chain.link
    _replace(link, lambda head, *revision: link(chain.GENESIS, *revision))


def checkable_dice():
    """Never rolls a 1."""
    from turnlog_service.dice import seeds

    fair = seeds.seeded_faces

    def loaded(*source):
        face = fair(*source)
        return lambda low, high: max(low + 1, face(low, high))

    _replace(fair, loaded)


def wounds_count_once():
    """Forgets at each start which fights are unreported, which only a kill before a flow back can show."""
    from turnlog_service.log.sqlite.schema import open_writer

    def forgetful(path):
        connection = open_writer(path)
        connection.execute("DELETE FROM unreported")
        return connection

    _replace(open_writer, forgetful)


def _before_get_caller(fault):
    from turnlog_service.runtime.calls.participants import ParticipantCalls

    get_caller = ParticipantCalls.get_caller

    def faulty(*arguments):
        fault()
        return get_caller(*arguments)

    ParticipantCalls.get_caller = faulty


def stalls():
    """Blocks the event loop without computing, which only a repeat tells from a busy machine."""
    _before_get_caller(lambda: time.sleep(0.4))


def fails():
    _before_get_caller(lambda: 1 / 0)


def swells():
    _before_get_caller(lambda: b"x" * 2**30)
