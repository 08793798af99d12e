"""One link for each person, which follows the group from fight to fight."""

from tests.campaign.group import Group, refused
from turnlog import commands
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_SPECTATOR
from turnlog.v1.combatant_pb2 import Sheet


def next_of(watch, wanted):
    return next(answer for answer in watch if wanted(answer))


def test_players_learn_nothing_of_what_was_prepared_and_taken_out_again(group):
    gm, (alice, _), fight = group.gm, group.member("Alice", "ada"), group.prepare("Secret name")
    dragon = gm.add_combatants(fight, Sheet(name="Secret dragon")).view.combatants[-1].id
    gm.submit(fight, commands.add_note("Secret plan", public=True), commands.remove_combatants(dragon))
    gm.save_creatures(group.id, Sheet(name="Secret lich"))
    with refused("UNKNOWN_ENCOUNTER"):
        alice.get_encounter(fight)
    assert not alice.get_campaign(group.id).fights
    gm.submit(fight, commands.configure(name="Ambush"), commands.start_fight())
    told = [alice.get_campaign(group.id), alice.get_encounter(fight, revision=2)]
    told += [revision for log in (fight, group.id) for revision in alice.list_events(log)]
    told += [part.data for part in alice.export_encounter(fight)]
    assert "Secret" not in str(told)
    assert {who.id: who.yours for who in alice.get_encounter(fight).combatants} == {
        "orc": False,
        "ada": True,
        "bo": False,
    }


def test_one_stream_follows_the_group_into_each_fight_and_names_who_owes_the_answer(group):
    alice, alice_id = group.member("Alice", "ada")
    watch = alice.watch_campaign(group.id)
    assert next(watch).campaign.you.name == "Alice"
    for name in ("First", "Second"):
        fight = group.start(name)
        view = next_of(watch, lambda answer, fight=fight: answer.fight.encounter_id == fight).fight
        assert {tuple(p.combatant_ids): tuple(p.member_ids) for p in view.prompts} == {
            ("ada",): (alice_id,),
            ("bo",): (),
        }
        group.gm.end_fight(fight)
        assert next_of(watch, lambda answer: answer.HasField("campaign") and not answer.campaign.running_id)


def test_a_replaced_link_ends_the_old_one_and_its_streams(group):
    alice, alice_id = group.member("Alice", "ada")
    watch = alice.watch_campaign(group.id)
    next(watch)
    first, again = (group.gm.replace_link(group.id, alice_id, request_id="lost phone") for _ in range(2))
    with refused("BAD_TOKEN"):
        list(watch)
    assert first == again
    assert group.client(first.token).get_caller().combatant_ids == ["ada"]
    group.gm.revoke(group.id, alice_id)
    with refused("BAD_TOKEN"):
        group.client(first.token).get_caller()


def test_a_newcomer_asks_by_the_code_on_the_tv_and_sees_nothing_until_let_in(group):
    gm, stranger, (tv, _) = group.gm, group.client(), group.member("TV", role=ROLE_SPECTATOR)
    group.member("Alice", "ada")
    gm.set_joining(group.id, True)
    code = tv.get_campaign(group.id).join_code
    assert [option.label for option in stranger.get_join_offer(code).characters] == ["Bo"]
    asked = stranger.ask_to_join(code, "Bob", "bo")
    bob, fight = group.client(asked.token), group.start()
    watch = bob.watch_campaign(group.id)
    waiting = next(watch).campaign
    assert (waiting.you.waiting, waiting.HasField("party"), list(waiting.members)) == (True, False, [])
    with refused("NOT_ADMITTED"):
        bob.get_encounter(fight)
    gm.edit_member(group.id, asked.participant.id, admit=True)
    assert [
        who.id for who in next_of(watch, lambda a: a.HasField("fight")).fight.combatants if who.yours
    ] == ["bo"]
    gm.set_joining(group.id, False)
    with refused("BAD_JOIN_CODE"):
        stranger.ask_to_join(code, "Eve")


def test_a_player_keeps_their_own_sheet_but_not_the_game_masters_note_or_another_sheet(group):
    alice, _ = group.member("Alice", "ada")
    group.gm.edit_combatant(group.id, "ada", Sheet(note="Cursed"))
    sheet = Sheet(max_hp=38, note="Fine", actions=[{"name": "Cure", "healing": "5", "counter": "Slots"}])
    alice.edit_combatant(group.id, "ada", sheet)
    group.gm.damage(group.id, "bo", 9)
    alice.use_action(group.id, 0, "Cure", "bo")
    ada = group.character("ada")
    assert (ada.sheet.max_hp, ada.sheet.note, ada.counters[0].left, group.hp("bo")) == (38, "Cursed", 2, 26)
    with refused("NOT_YOURS"):
        alice.edit_combatant(group.id, "bo", sheet)


def test_a_bridge_finds_everything_by_its_own_ids_and_acts_with_a_members_rights(group):
    gm, (_, alice_id) = group.gm, group.member("Alice", "ada", external_ids={"chat": f"user {group.id}"})
    gm.configure(group.id, external_ids={"chat": f"room {group.id}"})
    (room,), (user,) = (gm.find_external_id("chat", f"{what} {group.id}") for what in ("room", "user"))
    assert (room.campaign_id, room.member_id, user.member_id) == (group.id, "", alice_id)
    fight = group.start()
    answer = gm.submit(fight, commands.roll_due(), as_member_id=alice_id)
    assert [
        (e.event.sender.name, e.event.sender.via, e.event.rolled.combatant_ids) for e in answer.events[-1:]
    ] == [("Alice", "Game master", ["ada"])]
    assert not answer.view.combatants[0].vitals.HasField("hp")
    with refused("GAME_MASTER_ONLY"):
        gm.submit(fight, commands.end_fight(), as_member_id=alice_id)


def test_a_campaigns_second_game_master_prepares_fights_in_it_and_nowhere_else(group):
    helper, _ = group.member("Helper", role=ROLE_GAME_MASTER)
    fight = helper.create_encounter(campaign_id=group.id).encounter_id
    assert [one.encounter_id for one in helper.list_encounters()] == [fight]
    with refused("OWNER_ONLY"):
        helper.create_encounter("dnd5e")
    with refused("OWNER_ONLY"):
        helper.delete_campaign(group.id)


def test_accounts_keep_to_their_own_and_to_their_quota(group, host, stack):
    made = group.gm.create_account("Club", logs=2)
    other = Group(host, stack, made.token)
    fight, club = other.prepare(), other.gm
    assert [one.campaign_id for one in club.list_campaigns()] == [other.id]
    assert fight not in [one.encounter_id for one in group.gm.list_encounters()]
    with refused("UNKNOWN_CAMPAIGN"):
        club.get_campaign(group.id)
    with refused("QUOTA_SPENT"):
        club.fork_encounter(fight)
    group.gm.update_account(made.account.id, logs=9, megabytes=1)
    with refused("QUOTA_SPENT"):
        for _ in range(9):
            club.submit(fight, *[commands.add_note("x" * 4000)] * 50, brief=True)
    club.end_fight(fight)
    group.gm.update_account(made.account.id, revoke=True)
    with refused("BAD_TOKEN"):
        club.get_caller()


def test_changes_of_members_count_against_the_quota_but_a_revocation_needs_no_room(group, host, stack):
    club = Group(host, stack, group.gm.create_account("Club", megabytes=1).token)
    _, alice_id = club.member("Alice", "ada")
    with refused("QUOTA_SPENT"):
        for _ in range(9):
            club.gm.submit(club.id, *[commands.add_note("x" * 4000)] * 50, brief=True)
    with refused("QUOTA_SPENT"):
        club.gm.assign_combatants(club.id, alice_id, "bo")
    with refused("QUOTA_SPENT"):
        club.gm.replace_link(club.id, alice_id)
    assert club.gm.revoke(club.id, alice_id).revoked


def test_a_member_of_an_imported_campaign_shares_no_request_ids_with_the_original(group):
    gm, (helper, helper_id) = group.gm, group.member("Helper", role=ROLE_GAME_MASTER)
    twin_id = gm.import_encounter(b"".join(part.data for part in gm.export_encounter(group.id))).encounter_id
    twin = group.client(gm.replace_link(twin_id, helper_id).token)
    for client, campaign_id in ((helper, group.id), (twin, twin_id)):
        fight = client.create_encounter(campaign_id=campaign_id, request_id="1").encounter_id
        assert client.fork_encounter(fight, copy=True, request_id="2").campaign_id == campaign_id


def test_only_a_campaigns_game_masters_search_its_library(group):
    gm, fight = group.gm, group.prepare()
    gm.save_creatures(group.id, Sheet(name="Goblin queen"), Sheet(name="Hobgoblin", max_hp=99))
    guest = group.client(gm.invite(fight, role=ROLE_GAME_MASTER).token)

    def found(client, query, **where):
        answer = client.search_bestiary(query, **where)
        return [
            entry.sheet.name + "*" * (entry.sheet.name in answer.library_names) for entry in answer.entries
        ]

    assert found(gm, "gob", campaign_id=group.id) == ["Goblin queen*", "Hobgoblin*", "Goblin"]
    assert found(gm, "goblin", encounter_id=fight) == ["Goblin", "Goblin queen*", "Hobgoblin*"]
    assert found(gm, "gob") == found(guest, "gob", encounter_id=fight) == ["Goblin", "Hobgoblin"]


def test_a_player_reads_a_file_of_up_to_4_mib(group):
    alice, _ = group.member("Alice", "ada")
    assert alice.read_roster(b"Name,HP\nAda,38\n").entries[0].sheet.max_hp == 38
    with refused("LIMIT_EXCEEDED"):
        alice.read_roster(b"Name,HP\nAda,38\n".ljust(4 * 2**20 + 1))
