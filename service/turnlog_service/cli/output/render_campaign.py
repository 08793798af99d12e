"""Draws a campaign: its party, fights, members and clashes."""

from collections.abc import Iterable

from turnlog import Client, names, text
from turnlog.v1 import access_pb2
from turnlog.v1.access_pb2 import Participant
from turnlog.v1.campaign_calls_pb2 import CampaignView
from turnlog.v1.campaign_pb2 import (
    FIGHT_STATUS_PAST,
    FIGHT_STATUS_PREPARED,
    FIGHT_STATUS_RUNNING,
    FightListing,
)
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_PARTY, CombatantView, View
from turnlog_service.cli.output import render
from turnlog_service.cli.output.terminal import say

_SHOWN_PAST_FIGHTS = 5


def role(person: Participant) -> str:
    return "waiting" if person.waiting else text.word(access_pb2.Role.Name(person.role))


def played(view: View, person: Participant) -> str:
    return names.listed(who.sheet.name for who in view.combatants if who.id in person.combatant_ids)


def counters(who: CombatantView) -> str:
    return ", ".join(f"{counter.name} {counter.left}/{counter.max}" for counter in who.counters)


def print_people(people: Iterable[tuple[Participant, View]]) -> None:
    """Each comes with the view that has their combatants."""
    people = list(people)
    guests = any(view.campaign_id and not person.campaign_id for person, view in people)
    rows = [
        (
            person.name,
            role(person) + ", revoked" * person.revoked,
            played(view, person),
            ("all fights" if person.campaign_id else "this fight") * guests,
            " ".join(f"{program}={key}" for program, key in sorted(person.external_ids.items())),
            person.id,
        )
        for person, view in people
    ]
    headings = ["Name", "Role", "Plays", "In", "External ids", "Id"]
    render.print_table(headings, rows, "Nobody was invited.")


def print_party(campaign: CampaignView) -> None:
    present = [member for member in campaign.members if not (member.revoked or member.waiting)]
    rows = [
        (
            who.sheet.name,
            render.health(who.vitals),
            ", ".join(filter(None, ("absent" * (who.id in campaign.absent_ids), text.status(who)))),
            counters(who),
            names.listed(member.name for member in present if who.id in member.combatant_ids),
        )
        for who in campaign.party.combatants
    ]
    empty = "The party is empty. `turnlog add NAME --pc -e party` adds a character."
    render.print_table(["Who", "HP", "Status", "Counters", "Player"], rows, empty)


def print_open_questions(campaign: CampaignView) -> None:
    """What waits for the game master."""
    for clash in campaign.clashes:
        say(clash.text + " The game master has yet to say what counts." * (not clash.options), "yellow")
        who = next(who for who in campaign.party.combatants if who.id == clash.character_id)
        for option in clash.options:
            say(f"  turnlog campaign settle {who.sheet.name} {text.word(option.id):9}{option.label}")
    for member in campaign.members:
        if member.waiting and not member.revoked:
            say(f"{member.name} asks to play {played(campaign.party, member) or 'nobody yet'}.", "yellow")
            say(f"  turnlog campaign admit {member.name}, or turnlog campaign revoke {member.name}")


def print_fights(campaign: CampaignView, *, past: bool = True) -> None:
    def named(status: int) -> list[str]:
        return [one.name for one in campaign.fights if one.status == status]

    if running := named(FIGHT_STATUS_RUNNING):
        say(f"Running: {names.listed(running)}. What happens there reaches the party when it ends.")
    if prepared := named(FIGHT_STATUS_PREPARED):
        say(f"Prepared: {names.listed(prepared)}. `turnlog start NAME` starts one.")
    if past and (ended := named(FIGHT_STATUS_PAST)):
        earlier = len(ended) - _SHOWN_PAST_FIGHTS
        say(f"Past: {', '.join(ended[::-1][:_SHOWN_PAST_FIGHTS])}" + f" and {earlier} more" * (earlier > 0))


def print_other_fights(campaign: CampaignView, started_id: str) -> None:
    """It is easy to forget to end a fight, and then its wounds are missing in the next."""
    running = {one.encounter_id: one for one in campaign.fights if one.status == FIGHT_STATUS_RUNNING}
    started = running.pop(started_id, FightListing())
    for other in running.values():
        if {*other.character_ids} & {*started.character_ids}:
            advice = f"`turnlog undo`, `turnlog end-fight -e {other.encounter_id}`, and start again"
            say(
                f"{other.name} is still running, so its wounds are not here. If it is over: {advice}.",
                "yellow",
            )


def print_aftermath(campaign: CampaignView) -> None:
    say(f"Back in {campaign.name}:", "bold")
    print_party(campaign)
    print_fights(campaign, past=False)
    print_open_questions(campaign)


def print_campaign(campaign: CampaignView) -> None:
    if campaign.you.waiting:
        say(f"The game master of {campaign.name} has not let you in yet. `turnlog watch` shows when they do.")
        return
    rules = dict.fromkeys((campaign.party.system_id, campaign.party.ruleset_id))
    say(" · ".join([campaign.name, "campaign", *rules]), "bold")
    print_party(campaign)
    print_fights(campaign)
    if campaign.library:
        say(f"Library: {names.listed(campaign.library)}")
    if campaign.join_code:
        say("Newcomers can ask to join. `turnlog campaign open` shows the link.")
    print_open_questions(campaign)


def print_place(client: Client, view: View, campaign: CampaignView | None = None) -> None:
    """A fight as it now is, or for a party its campaign. With `campaign`, also where the group has gone."""
    if view.phase == PHASE_PARTY:
        print_campaign(campaign or client.get_campaign(view.encounter_id))
        return
    render.print_view(view, hints=True)
    if campaign and view.phase == PHASE_ENDED:
        running = "".join(one.name for one in campaign.fights if one.encounter_id == campaign.running_id)
        told = f"{running} is running" if running else "The party is between fights"
        say(f"{told}. See `turnlog campaign show`.", "dim")
