"""Every method in the service's descriptor, with every kind of token."""

from dataclasses import dataclass, field

import pytest

from tests.transport.wire import CAST, SERVICE, Api, Failed, message
from turnlog_service.refusal import Code

OWNER = {"owner"}
ACCOUNTS = OWNER | {"account"}
HOSTS = ACCOUNTS | {"member game master"}
MEMBERS = HOSTS | {"member player", "member spectator"}
GAME_MASTERS = HOSTS | {"guest game master"}
PLAYERS = GAME_MASTERS | {"member player", "guest player"}
GUESTS = {"guest game master", "guest player", "guest spectator"}
NEWCOMER = {"waiting newcomer"}
ENDED = {"no token", "unknown", "revoked guest", "revoked member", "revoked account", "replaced link"}
ENDED |= {"replaced account token"}
# Each has the rights of the other, but elsewhere.
OUTSIDERS = {
    "another game master": "account",
    "another campaign's": "member game master",
    "another encounter's": "guest game master",
}
ANYONE = MEMBERS | GUESTS | NEWCOMER | ENDED
ROLL = [{"roll_dice": {"dice": {"expression": "1d6"}}}]
BITER = {"max_hp": 1, "actions": [{"name": "Bite", "damage": "1"}]}
DUEL = [{"sheet": BITER | {"name": "Dog", "player_character": True}}, {"sheet": BITER | {"name": "Rat"}}]
BITERS = {"add_combatants": {"entries": DUEL}}
FIGHT, PARTY, CAMPAIGN = {"encounter_id": "FIGHT"}, {"encounter_id": "CAMPAIGN"}, {"campaign_id": "CAMPAIGN"}
# The words that stand for the ids of what outsiders must not know of.
PLACES = ("FIGHT", "LOOSE_FIGHT", "CAMPAIGN", "ACCOUNT")


@dataclass
class Row:
    """Its fields leave the token as the only reason for a refusal. A word in capitals is filled in by
    `Club`."""

    method: str
    allowed: set
    fields: dict = field(default_factory=dict)

    def __str__(self):
        shown = (value if value in PLACES else name for name, value in self.fields.items())
        return "-".join([self.method, *shown])


ROWS = [
    Row("ListSystems", ANYONE),
    Row("SignIn", ANYONE, {"code": "SIGN_IN_CODE"}),
    Row("GetJoinOffer", ANYONE, {"code": "JOIN_CODE"}),
    Row("AskToJoin", ANYONE, {"code": "JOIN_CODE", "name": "Eve", "request_id": "the same newcomer again"}),
    Row("GetCaller", ANYONE - ENDED),
    Row("CreateSignIn", OWNER),
    Row("BackUp", OWNER),
    Row("CreateAccount", OWNER, {"name": "Club"}),
    Row("UpdateAccount", OWNER, {"account_id": "ACCOUNT", "quota": {"logs": 5000}}),
    Row("ListAccounts", ACCOUNTS),
    Row("CreateCampaign", ACCOUNTS, {"system_id": "chain"}),
    Row("ListCampaigns", ACCOUNTS),
    Row("ListCampaigns", ACCOUNTS, {"account_id": "ACCOUNT"}),
    Row("DeleteCampaign", ACCOUNTS, CAMPAIGN),
    Row("MoveEncounter", ACCOUNTS, CAMPAIGN | {"encounter_id": "LOOSE_FIGHT"}),
    Row("GetCampaign", MEMBERS | NEWCOMER, CAMPAIGN),
    Row("GetCampaign", HOSTS, CAMPAIGN | {"as_member_id": "MEMBER"}),
    Row("WatchCampaign", MEMBERS | NEWCOMER, CAMPAIGN),
    Row("FindExternalId", HOSTS, {"program": "chat", "external_id": "room"}),
    Row("ReplaceLink", HOSTS, CAMPAIGN | {"participant_id": "MEMBER"}),
    Row("CreateEncounter", ACCOUNTS, {"system_id": "chain"}),
    Row("CreateEncounter", HOSTS, CAMPAIGN),
    Row("ListEncounters", HOSTS),
    Row("ListEncounters", HOSTS, CAMPAIGN),
    Row("ListEncounters", ACCOUNTS, {"account_id": "ACCOUNT"}),
    Row("ForkEncounter", ACCOUNTS, FIGHT),
    Row("ForkEncounter", HOSTS, FIGHT | {"copy": True}),
    Row("ImportEncounter", ACCOUNTS, {"data": "ARCHIVE"}),
    Row("ImportArchive", ACCOUNTS, {"data": "ARCHIVE"}),
    Row("DeleteEncounter", HOSTS, FIGHT),
    Row("ReadRoster", GAME_MASTERS | {"member player"}, {"data": b"Name,HP\nOrc,15\n"}),
    Row("GetOdds", MEMBERS | GUESTS, FIGHT),
    Row("Simulate", GAME_MASTERS, FIGHT | {"fights": 1}),
    Row("Simulate", GAME_MASTERS, {"entries": DUEL, "variants": [{"system_id": "dnd5e"}], "fights": 1}),
    Row("SearchBestiary", GAME_MASTERS),
    Row("SearchBestiary", GAME_MASTERS, FIGHT),
    Row("SearchBestiary", HOSTS, CAMPAIGN),
    Row("GetEncounter", HOSTS, FIGHT | {"as_member_id": "MEMBER"}),
    Row("Submit", HOSTS, FIGHT | {"commands": ROLL, "as_member_id": "MEMBER"}),
]
# A campaign's party answers the calls of an encounter, though not to the guests of its fights.
for place, person, barred in ((FIGHT, "GUEST", set()), (PARTY, "SPARE_MEMBER", GUESTS)):
    ROWS += [
        Row("Invite", GAME_MASTERS - barred, place | {"role": "ROLE_GAME_MASTER"}),
        Row("ListParticipants", GAME_MASTERS - barred, place),
        Row("AssignCombatants", GAME_MASTERS - barred, place | {"participant_id": person}),
        Row("Revoke", GAME_MASTERS - barred, place | {"participant_id": person}),
        Row("Submit", PLAYERS - barred, place | {"commands": ROLL}),
        Row("SubmitStream", PLAYERS - barred, place | {"commands": ROLL}),
        *(
            Row(method, (MEMBERS | GUESTS) - barred, place)
            for method in (
                *("GetEncounter", "ListEvents", "WatchTurnOrder", "WatchEvents"),
                *("ExportEncounter", "GetRoll20TurnOrder"),
            )
        ),
    ]
CASES = [
    pytest.param(row, protocol, id=f"{row}-{protocol}")
    for row in ROWS
    for protocol in ("grpc", "connect", "grpc-web", "websocket")
    if protocol == "grpc" or not SERVICE.methods_by_name[row.method].client_streaming
    if protocol != "websocket" or SERVICE.methods_by_name[row.method].server_streaming
]


def campaign_of(account):
    made = account.call("CreateCampaign", system_id="dnd5e", commands=[CAST]).campaign
    return Api(account.server, token=account.token, encounter_id=made.campaign_id, channel=account.channel)


class Club:
    """An account with a campaign, a fight that is running in it, and every kind of token."""

    def __init__(self, server):
        self.owner = Api(server)
        self.renew()

    def renew(self):
        owner = self.owner
        own, other, revoked, replaced = (owner.call("CreateAccount", name="Club") for _ in range(4))
        account = owner.holding(own.token)
        party = campaign_of(account)
        party.submit({"set_joining": {"open": True}})
        code = party.call("GetCampaign", campaign_id=party.id).campaign.join_code
        fight, loose = account.create(BITERS, {"start_fight": {}}, campaign_id=party.id), account.create()
        callers = {
            "owner": owner,
            "account": account,
            "no token": owner.holding(""),
            "unknown": owner.holding("tl_made_up"),
            "waiting newcomer": owner.holding(party.call("AskToJoin", code=code, name="Eve").token),
            "another game master": owner.holding(other.token),
            "another campaign's": campaign_of(account).invite("GAME_MASTER"),
            "another encounter's": account.create(campaign_id=party.id).invite("GAME_MASTER"),
            "revoked guest": fight.invite("GAME_MASTER"),
            "revoked member": party.invite("GAME_MASTER"),
            "replaced link": party.invite("GAME_MASTER"),
            "revoked account": owner.holding(revoked.token),
            "replaced account token": owner.holding(replaced.token),
        }
        for kind, table in (("member", party), ("guest", fight)):
            callers[f"{kind} game master"] = table.invite("GAME_MASTER")
            callers[f"{kind} player"] = table.invite("PLAYER", "ada")
            callers[f"{kind} spectator"] = table.invite("SPECTATOR")
        # The server has each of them in memory when it ends.
        for who in ENDED - {"no token", "unknown"}:
            callers[who].call("GetCaller")
        fight.call("Revoke", participant_id=callers["revoked guest"].participant_id)
        party.call("Revoke", participant_id=callers["revoked member"].participant_id)
        party.call(
            "ReplaceLink", campaign_id=party.id, participant_id=callers["replaced link"].participant_id
        )
        owner.call("UpdateAccount", account_id=revoked.account.id, revoke=True)
        owner.call("UpdateAccount", account_id=replaced.account.id, new_token=True)
        self.tokens = {who: caller.token for who, caller in callers.items()}
        self.words = {
            "FIGHT": fight.id,
            "LOOSE_FIGHT": loose.id,
            "CAMPAIGN": party.id,
            "ACCOUNT": own.account.id,
            "JOIN_CODE": code,
            "GUEST": fight.invite("PLAYER").participant_id,
            "MEMBER": party.invite("PLAYER").participant_id,
            "SPARE_MEMBER": party.invite("PLAYER").participant_id,
            "ARCHIVE": b"".join(part.data for part in loose.call("ExportEncounter")),
        }

    def answer(self, who, row, protocol, **instead):
        """A refusal's code, or "OK", and all else that the refusal tells."""
        words, method = self.words | instead, SERVICE.methods_by_name[row.method]
        if row.method == "SignIn" and "SIGN_IN_CODE" not in words:
            words["SIGN_IN_CODE"] = self.owner.call("CreateSignIn").code
        fields = {name: words.get(str(value), value) for name, value in row.fields.items()}
        if row.method == "SubmitStream":
            fields = {"request": message("Submit", **fields)}
        caller = Api(self.owner.server, protocol, self.tokens[who], channel=self.owner.channel)
        request = message(row.method, **fields)
        try:
            answer = caller.send(row.method, iter([request]) if method.client_streaming else request)
            if row.method == "Simulate":
                # To leave it early would end its worker process, and the next call would wait for a new one.
                *_, answer = answer
            elif method.server_streaming:
                answer = next(answer)
        except Failed as failure:
            return failure.code, str(failure), failure.metadata
        if row.method == "SubmitStream" and answer.refused.code:
            return Code(answer.refused.code).name, answer.refused
        if row.method.startswith("Delete"):
            self.renew()
        return ("OK",)


@pytest.fixture(scope="module")
def club(server):
    return Club(server)


def test_every_method_and_every_kind_of_token_has_its_rows(club):
    assert {row.method for row in ROWS} == set(SERVICE.methods_by_name)
    assert set(club.tokens) == ANYONE.union(OUTSIDERS)


def test_every_field_that_names_a_log_or_an_account_is_in_a_row():
    naming = {
        (method.name, name)
        for method in SERVICE.methods
        for name in ("encounter_id", "campaign_id", "account_id", "as_member_id")
        if name in method.input_type.fields_by_name
    }
    assert naming - {(row.method, name) for row in ROWS for name in row.fields} == set()


@pytest.mark.parametrize(("row", "protocol"), CASES)
def test_each_token_gets_what_its_role_allows_and_outsiders_what_an_unknown_id_gets(club, row, protocol):
    named = [value for value in row.fields.values() if value in PLACES]
    outsiders = set(OUTSIDERS).union(() if "FIGHT" in named else GUESTS) if named else set()
    got, expected = {}, {}
    for who in club.tokens:
        answer = club.answer(who, row, protocol)
        if who in outsiders:
            assert answer[0] in ("NOT_FOUND", "PERMISSION_DENIED"), who
            assert answer == club.answer(who, row, protocol, **dict.fromkeys(named, "0123456789abcdef")), who
            if OUTSIDERS.get(who) in row.allowed and named != ["ACCOUNT"]:
                assert answer[0] == "NOT_FOUND", who
        else:
            refusal = "UNAUTHENTICATED" if who in ENDED else "PERMISSION_DENIED"
            got[who], expected[who] = answer[0], "OK" if OUTSIDERS.get(who, who) in row.allowed else refusal
    assert got == expected
