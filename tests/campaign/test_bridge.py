"""The chat bridge in examples/, as its own process."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.campaign.group import Group
from turnlog import commands
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Sheet

BRIDGE = Path(__file__).parents[2] / "examples/chat-bridge/chat_bridge.py"


class Chat:
    def __init__(self, process):
        self._process, self.posts = process, []

    def say(self, line):
        print(line, file=self._process.stdin, flush=True)

    def sees(self, start):
        """Takes the first post that starts so. The room's posts and the answers come in any order."""
        while not (found := [post for post in self.posts if post.startswith(start)]):
            self.posts.append(self._process.stdout.readline())
            assert self.posts[-1], f"The bridge has stopped: {self.posts}"
            assert "Lurker" not in self.posts[-1]
        self.posts.remove(found[0])
        return found[0]


@contextmanager
def bridge(server, token):
    env, pipe = os.environ | {"TURNLOG_SERVER": server.address, "TURNLOG_TOKEN": token}, subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, BRIDGE, "hall"], stdin=pipe, stdout=pipe, text=True, env=env
    ) as process:
        try:
            yield Chat(process)
        finally:
            process.kill()


def test_it_is_under_a_hundred_lines():
    assert len(BRIDGE.read_text().splitlines()) < 100


def test_a_group_plays_from_the_chat_and_a_new_bridge_goes_on_where_a_killed_one_was(server, stack):
    group = Group(server, stack)
    gm, token = group.gm, group.gm.invite(group.id, "Bridge", role=ROLE_GAME_MASTER).token
    gm.configure(group.id, external_ids={"chat": "hall"})
    gm.edit_combatant(
        group.id, "ada", Sheet(initiative_bonus=50, actions=[{"name": "Magic missile", "damage": "4"}])
    )
    for name, character in (("alice", "ada"), ("bob", "bo")):
        group.member(name.title(), character, external_ids={"chat": name})
    with bridge(server, token) as chat:
        chat.sees("hall> Saga · between fights")
        chat.say("1 eve show")
        chat.sees("eve> Ask the game master")
        fight = group.prepare()
        gm.submit(fight, commands.add_combatants(Sheet(name="Lurker", visibility=VISIBILITY_HIDDEN)))
        gm.start_fight(fight)
        chat.sees("hall> @alice"), chat.sees("hall> @bob")
        chat.say("2 bob roll")
        chat.sees("bob> Bo rolls")
    gm.roll_due(fight)
    with bridge(server, token) as chat:
        chat.sees("hall> Next: The turn of Ada"), chat.sees("hall> @alice")
        chat.say("3 bob next")
        assert "not yours" in chat.sees("bob> ").lower()
        chat.say("4 alice attack lurk with magic")
        chat.sees("alice> No combatant is called 'lurk'")
        for _ in range(2):
            chat.say("5 alice attack or with magic")
            chat.sees("alice> Orc takes 4 damage")
        assert group.hp("orc", fight) == 11
        gm.submit(fight, commands.damage("ada", 9), commands.end_fight())
        chat.sees("hall> Saga · between fights")
        chat.say("6 alice heal 2 ada")
        chat.sees("hall> Ada (23/30)")
