from contextlib import contextmanager

import pytest

from turnlog import Client, TurnlogError, commands
from turnlog.v1.action_pb2 import Counter
from turnlog.v1.combatant_pb2 import Entry, Sheet


@contextmanager
def refused(reason):
    with pytest.raises(TurnlogError) as caught:
        yield
    assert caught.value.reason == reason


class Group:
    """A campaign of Ada and Bo, who have 30 hit points and three spell slots each."""

    def __init__(self, server, stack, token=None):
        self._server, self._stack = server, stack
        self.gm = self.client(token or server.token)
        slots = [Counter(name="Slots", max=3)]
        party = [
            Entry(id=name.lower(), sheet=Sheet(name=name, player_character=True, max_hp=30, counters=slots))
            for name in ("Ada", "Bo")
        ]
        self.id = self.gm.create_campaign(
            "dnd5e", "Saga", commands=[commands.add_combatants(*party)]
        ).campaign_id

    def client(self, token=""):
        return self._stack.enter_context(Client(self._server.address, token))

    def member(self, name, *combatant_ids, **more):
        """Their client and their id."""
        invited = self.gm.invite(self.id, name, combatant_ids=combatant_ids, **more)
        return self.client(invited.token), invited.participant.id

    def prepare(self, name="Ambush"):
        orc = commands.add_combatants(Entry(id="orc", sheet=Sheet(name="Orc", max_hp=15)))
        return self.gm.create_encounter(name=name, campaign_id=self.id, commands=[orc]).encounter_id

    def start(self, name="Ambush"):
        fight = self.prepare(name)
        self.gm.start_fight(fight)
        return fight

    def view(self):
        return self.gm.get_campaign(self.id)

    def character(self, key, where=None):
        return next(who for who in self.gm.get_encounter(where or self.id).combatants if who.id == key)

    def hp(self, key, where=None):
        return self.character(key, where).vitals.hp
