"""An account's campaign in the middle of an evening, and what a release's fixtures record of it."""

from tests.audit.fights import export
from tests.released.pinned import as_json
from turnlog import Client, commands
from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_SPECTATOR
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet

# Of the campaign, a fight and a member, in the program "chat".
EXTERNAL_IDS = ("room", "thread", "user")
SWORD = Action(name="Sword", attack=True, attack_bonus=5, damage="1d8+3[slashing]")


def _hero(name):
    slots = Counter(name="Slots", max=3)
    sheet = Sheet(name=name, player_character=True, max_hp=30, actions=[SWORD], counters=[slots])
    return Entry(id=name.lower(), sheet=sheet)


def _prepare(gm, key, name, **more):
    foes = commands.add_combatants(
        Entry(id="orc", sheet=Sheet(name="Orc", max_hp=15, armor_class=13)),
        Entry(id="lurker", sheet=Sheet(name="Lurker", max_hp=9, visibility=VISIBILITY_HIDDEN)),
    )
    return gm.create_encounter(name=name, campaign_id=key, commands=[foes], **more).encounter_id


def _gather(server, gm, key):
    """Gives the members' tokens, and those that have ended."""
    ann = gm.invite(key, "Ann", combatant_ids="ada", external_ids={"chat": "user"})
    ben, gone = gm.invite(key, "Ben", combatant_ids="bo"), gm.invite(key, "Gone")
    gm.revoke(key, gone.participant.id)
    gm.set_joining(key, True)
    with Client(server.address, "") as stranger:
        newcomer = stranger.ask_to_join(gm.get_campaign(key).join_code, "Cal", "cy")
    tokens = {
        "player": ann.token,
        "relinked player": gm.replace_link(key, ben.participant.id).token,
        "spectator": gm.invite(key, "TV", role=ROLE_SPECTATOR).token,
        "second game master": gm.invite(key, "Bot", role=ROLE_GAME_MASTER).token,
    }
    return tokens, newcomer.token, [ben.token, gone.token]


def _fight(gm, key):
    """Leaves past fights, a running one and a prepared one, a clash that is settled and one that waits."""
    past = _prepare(gm, key, "Past")
    gm.submit(past, commands.start_fight(), commands.roll_dice("1d20"), commands.damage(["ada", "bo"], 6))
    gm.submit(past, commands.set_counter("ada", "Slots", spend=2), commands.apply_effect("Poisoned", "bo"))
    gm.damage(key, ["ada", "bo"], 3)
    gm.end_fight(past)
    gm.settle_clash(key, past, "bo", pb.SETTLEMENT_FIGHT)
    gm.rest(key, "bo")
    gm.delete_encounter(_prepare(gm, key, "Deleted"))
    steps = [commands.add_combatants(_hero("Dee")), commands.start_fight(), commands.end_fight()]
    gm.move_encounter(gm.create_encounter("side", "Moved in", commands=steps).encounter_id, key)
    gm.set_absent(key, "cy")
    running = _prepare(gm, key, "Running", external_ids={"chat": "thread"})
    gm.submit(running, commands.start_fight(), commands.roll_due(), commands.damage("bo", 4))
    _prepare(gm, key, "Prepared")


def shown_to(client, key):
    """The campaign, and each fight that this viewer knows of."""
    view = client.get_campaign(key)
    return view, [client.get_encounter(fight.encounter_id) for fight in view.fights]


def found_by_external_id(gm):
    return [
        sorted([match.campaign_id, match.encounter_id, match.member_id] for match in matches)
        for matches in (gm.find_external_id("chat", external_id) for external_id in EXTERNAL_IDS)
    ]


def library_of(gm, key):
    names = gm.get_campaign(key).library
    return [gm.search_bestiary(name, campaign_id=key).entries[0] for name in names]


def set_up(server, owner, archives):
    """Adds each viewer's archive to `archives`. The account has room for one more fight."""
    created, closed = owner.create_account("Club", megabytes=7), owner.create_account("Closed")
    owner.update_account(closed.account.id, revoke=True)
    with Client(server.address, created.token) as gm:
        party = commands.add_combatants(*map(_hero, ("Ada", "Bo", "Cy")))
        key = gm.create_campaign(
            "dnd5e", "Saga", options={"rules": "2024"}, commands=[party], external_ids={"chat": "room"}
        ).campaign_id
        gm.save_creatures(key, Sheet(name="Bog witch", hp_dice="6d8", actions=[SWORD]), Sheet(name="Imp"))
        gm.remove_creatures(key, "Imp")
        tokens, waiting, ended = _gather(server, gm, key)
        _fight(gm, key)
        copy = gm.import_archive(export(gm, key)).encounter_id
        archives["imported.zip"] = export(gm, copy)
        known = {
            "id": key,
            "imported": as_json(gm.get_campaign(copy)),
            "library": [as_json(entry) for entry in library_of(gm, key)],
            "external ids": found_by_external_id(gm),
            "tokens": {"game master": created.token, **tokens},
            "waiting": waiting,
            "ended": [*ended, closed.token],
            "signed in": owner.sign_in(owner.create_sign_in()),
            "views": {},
        }
    used = next(one.used for one in owner.list_accounts() if one.id == created.account.id)
    owner.update_account(created.account.id, logs=used.logs + 1)
    known["accounts"] = [as_json(account) for account in owner.list_accounts()]
    for viewer, token in known["tokens"].items():
        with Client(server.address, token) as client:
            view, fights = shown_to(client, key)
            known["views"][viewer] = {"campaign": as_json(view), "fights": list(map(as_json, fights))}
            archives[f"{viewer}.zip"] = export(client, key)
    return known


def play_on(gm, key):
    """How the party stands once the clash is settled, the running fight has ended, and the prepared one has
    begun. Fixtures hold what this gave, so its steps must stay as they are."""

    def standing(where):
        return {
            who.sheet.name: [
                who.vitals.hp,
                [one.left for one in who.counters],
                [one.name for one in who.effects],
            ]
            for who in gm.get_encounter(where).combatants
        }

    view = gm.get_campaign(key)
    (clash,), fights = view.clashes, {fight.status: fight.encounter_id for fight in view.fights}
    gm.settle_clash(key, clash.encounter_id, clash.character_id, pb.SETTLEMENT_BOTH)
    yield standing(key)
    gm.end_fight(fights[pb.FIGHT_STATUS_RUNNING])
    yield standing(key)
    gm.start_fight(fights[pb.FIGHT_STATUS_PREPARED])
    yield standing(fights[pb.FIGHT_STATUS_PREPARED])
