"""`turnlog watch`: follows one fight, or a campaign's group from fight to fight."""

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from turnlog import Client
from turnlog.v1.campaign_calls_pb2 import CampaignView
from turnlog.v1.view_pb2 import PHASE_ENDED, View
from turnlog_service.cli.arguments.options import AsJson
from turnlog_service.cli.output import render
from turnlog_service.cli.output.render_campaign import print_open_questions
from turnlog_service.cli.output.terminal import console, say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection

if TYPE_CHECKING:
    from rich.live import Live

app = CommandGroup()


def _questions(campaign: CampaignView) -> list[object]:
    return [*campaign.clashes, *(one for one in campaign.members if one.waiting and not one.revoked)]


class Screen(ExitStack):
    """Keeps the order in view, with the events scrolling above it, through restarts of the server."""

    def __init__(self, client: Client, as_json: bool) -> None:
        super().__init__()
        self._client, self._as_json = client, as_json
        self._live: Live | None = None
        self._lost, self._shown_id = False, ""
        # By log: the last revision whose events were printed.
        self._told: dict[str, int] = {}

    def __enter__(self) -> Self:
        from rich.live import Live

        self._client.retry_for, self._client.on_retry = math.inf, self._complain
        if console().is_terminal and not self._as_json:
            self._live = self.enter_context(Live(console=console(), auto_refresh=False))
        return self

    def _complain(self, error: object) -> None:
        if not self._lost:
            say("The server does not answer. Trying until it does.", "yellow", stderr=True)
        self._lost = True

    def _tell(self, view: View) -> None:
        """The stream may skip views, but the log has every event."""
        self._lost, told = False, self._told.get(view.encounter_id, view.revision)
        self._told[view.encounter_id] = view.revision
        if told < view.revision and not self._as_json:
            for revision in self._client.list_events(view.encounter_id, after_revision=told):
                for logged in revision.events if revision.revision <= view.revision else ():
                    render.print_event(logged)

    def _show(self, view: View) -> None:
        if self._as_json:
            render.print_json(view)
        elif self._live:
            self._live.update(render.screenful(view, console().height), refresh=True)
        elif view.encounter_id != self._shown_id:
            render.print_view(view)
        else:
            for line in render.awaited(view, hints=False):
                console().print(line, soft_wrap=True)
        self._shown_id = view.encounter_id

    def follow_fight(self, encounter_id: str) -> None:
        for view in self._client.watch_turn_order(encounter_id):
            self._tell(view)
            self._show(view)
            if view.phase == PHASE_ENDED:
                return

    def follow_campaign(self, campaign_id: str) -> None:
        asked: list[object] = []
        for answer in self._client.watch_campaign(campaign_id):
            campaign = answer.campaign
            if answer.HasField("fight"):
                self._tell(answer.fight)
                self._show(answer.fight)
            elif campaign.you.waiting:
                say(f"Waiting for the game master of {campaign.name} to let you in.", stderr=True)
            else:
                self._tell(campaign.party)
                if not campaign.running_id:
                    self._show(campaign.party)
                if asked != (asked := _questions(campaign)) and not self._as_json:
                    print_open_questions(campaign)


@app.command()
def watch(connection: Connection, as_json: AsJson = False) -> None:
    """Follow the fight live until it ends. A campaign's members follow the group from fight to fight."""
    where = connection.where
    encounter_id, group = where.looked_at, where.group
    with Screen(connection.client, as_json) as screen:
        if group and (
            where.caller.campaign_id or encounter_id != where.current_id or encounter_id == group.campaign_id
        ):
            screen.follow_campaign(group.campaign_id)
        else:
            screen.follow_fight(encounter_id)
