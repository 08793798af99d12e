"""A plan for each RPC: what to send, what to hand back, and where to resume."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from io import BytesIO
from threading import Lock
from typing import IO, Any
from uuid import uuid4

from turnlog.arguments import Form, Several, form, several
from turnlog.changes import apply_change
from turnlog.plans import Step, knock, pages, whole, with_request_id
from turnlog.v1 import access_pb2 as access
from turnlog.v1 import audit_pb2 as audit
from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1 import roster_pb2 as roster
from turnlog.v1.command_pb2 import Command, Settings
from turnlog.v1.log_pb2 import Revision
from turnlog.v1.system_pb2 import RulesetDescription, SystemDescription
from turnlog.v1.view_pb2 import View

_UPLOAD_BYTES = 2**20


def _view(response: Any) -> list[View]:
    return [response.view]


def _participant(response: Any) -> list[access.Participant]:
    return [response.participant]


def list_systems() -> Step[list[SystemDescription]]:
    """The initiative systems and their forms."""
    return Step(pb.ListSystemsRequest(), lambda response: [list(response.systems)])


def list_rulesets() -> Step[list[RulesetDescription]]:
    """The rulesets, with their forms and conditions."""
    return Step(pb.ListSystemsRequest(), lambda response: [list(response.rulesets)])


def create_encounter(
    system_id: str = "",
    name: str = "",
    *,
    options: Form | None = None,
    ruleset_id: str = "",
    ruleset_options: Form | None = None,
    settings: Settings | None = None,
    commands: Iterable[Command] = (),
    campaign_id: str = "",
    external_ids: Mapping[str, str] | None = None,
    request_id: str = "",
) -> Step[View]:
    """Makes an encounter, or prepares one in a campaign. Its id is the view's `encounter_id`."""
    fields: dict[str, Any] = {
        "system_id": system_id,
        "name": name,
        "options": form(options),
        "settings": settings,
    }
    fields |= {"ruleset_id": ruleset_id, "ruleset_options": form(ruleset_options)}
    fields |= {"campaign_id": campaign_id, "external_ids": external_ids}
    return Step(with_request_id(pb.CreateEncounterRequest, request_id, commands=commands, **fields), _view)


def get_encounter(
    encounter_id: str,
    *,
    revision: int | None = None,
    round: int | None = None,
    as_spectator: bool = False,
    as_member_id: str = "",
) -> Step[View]:
    """The encounter now, after a revision, or as a round began."""
    at: dict[str, Any] = {"revision": revision, "round": round, "as_member_id": as_member_id}
    return Step(pb.GetEncounterRequest(encounter_id=encounter_id, as_spectator=as_spectator, **at), _view)


def list_encounters(
    *, page_size: int = 0, campaign_id: str = "", account_id: str = ""
) -> Iterator[Step[pb.EncounterSummary]]:
    """Every encounter of the account or of one campaign, newest first."""
    request = pb.ListEncountersRequest(page_size=page_size, campaign_id=campaign_id, account_id=account_id)
    return pages(request, "encounters")


def submit(
    encounter_id: str, *commands: Command, brief: bool = False, as_member_id: str = "", request_id: str = ""
) -> Step[pb.SubmitResponse]:
    """Carries out the commands as one revision, all or nothing."""
    request = with_request_id(
        pb.SubmitRequest,
        request_id,
        encounter_id=encounter_id,
        commands=commands,
        brief=brief,
        as_member_id=as_member_id,
    )
    return Step(request, whole)


def submit_stream(
    requests: Iterable[pb.SubmitRequest] | AsyncIterable[pb.SubmitRequest],
) -> Iterator[Step[pb.SubmitStreamResponse]]:
    """Answers each request in order, over one call. It does not resume: send the unanswered ones again."""

    def wrap(request: pb.SubmitRequest) -> pb.SubmitStreamRequest:
        # Written into the caller's message, so that sending it again is safe.
        request.request_id = request.request_id or uuid4().hex
        return pb.SubmitStreamRequest(request=request)

    def upload() -> Iterator[pb.SubmitStreamRequest] | AsyncIterator[pb.SubmitStreamRequest]:
        if isinstance(requests, AsyncIterable):
            return (wrap(request) async for request in requests)
        return map(wrap, requests)

    yield Step(pb.SubmitStreamRequest(), whole, upload, repeatable=False)


def list_events(
    encounter_id: str,
    *,
    after_revision: int = 0,
    round: int | None = None,
    combatant_id: str = "",
    sender: str = "",
    kinds: Several = (),
    page_size: int = 0,
) -> Iterator[Step[Revision]]:
    """The history up to now, oldest first, with only the events that pass every filter."""
    request = pb.ListEventsRequest(
        encounter_id=encounter_id,
        after_revision=after_revision,
        round=round,
        combatant_id=combatant_id,
        sender=sender,
        kinds=several(kinds),
        page_size=page_size,
    )

    def take(page: pb.ListEventsResponse) -> Iterable[Revision]:
        request.after_revision = page.next_after_revision
        return page.revisions

    yield Step(request, take)
    while request.after_revision:
        yield Step(request, take)


def watch_turn_order(encounter_id: str, *, as_spectator: bool = False) -> Iterator[Step[View]]:
    """The view now and after each change, through restarts of the server. A slow reader skips ahead."""
    shown = View()

    def take(response: pb.WatchTurnOrderResponse) -> Iterator[View]:
        nonlocal shown
        view = apply_change(shown, response.change) if response.HasField("change") else response.view
        # A resumed stream opens with the present view, which the caller may have already.
        if view.encounter_id and (view.revision != shown.revision or view != shown):
            # A message that is overwritten in place never gives its memory back.
            shown = deepcopy(view)
            yield view

    yield knock()
    request = pb.WatchTurnOrderRequest(encounter_id=encounter_id, as_spectator=as_spectator, changes=True)
    yield Step(request, take, endless=True)


def watch_events(
    encounter_id: str, *, after_revision: int = 0, after_head: str = ""
) -> Iterator[Step[Revision]]:
    """Every revision after one, past and future, once each and in order, through restarts of the server."""
    request = pb.WatchEventsRequest(
        encounter_id=encounter_id, after_revision=after_revision, after_head=after_head
    )

    def take(response: pb.WatchEventsResponse) -> Iterator[Revision]:
        if response.HasField("revision"):
            request.after_revision, request.after_head = response.revision.revision, response.revision.head
            yield response.revision

    yield knock()
    yield Step(request, take, endless=True)


def get_caller() -> Step[access.Participant]:
    """Whose token this is, and for which encounter."""
    return Step(access.GetCallerRequest(), _participant)


def get_public_addresses() -> Step[access.GetCallerResponse]:
    """The answer's `public_url` and `public_grpc_address` are for invitations."""
    return Step(access.GetCallerRequest(), lambda response: [response])


def invite(
    encounter_id: str,
    name: str = "",
    *,
    role: access.Role.ValueType = access.ROLE_PLAYER,
    combatant_ids: Several = (),
    external_ids: Mapping[str, str] | None = None,
    request_id: str = "",
) -> Step[access.InviteResponse]:
    """Makes a token for one encounter, or with a campaign's id for all its fights."""
    fields = {"encounter_id": encounter_id, "name": name, "role": role, "external_ids": external_ids}
    return Step(
        with_request_id(access.InviteRequest, request_id, combatant_ids=several(combatant_ids), **fields),
        whole,
    )


def list_participants(encounter_id: str) -> Step[list[access.Participant]]:
    """Who was invited, oldest first."""
    request = access.ListParticipantsRequest(encounter_id=encounter_id)
    return Step(request, lambda response: [list(response.participants)])


def assign_combatants(
    encounter_id: str, participant_id: str, combatant_ids: Several
) -> Step[access.Participant]:
    """Replaces a player's combatants."""
    request = access.AssignCombatantsRequest(
        encounter_id=encounter_id, participant_id=participant_id, combatant_ids=several(combatant_ids)
    )
    return Step(request, _participant)


def revoke(encounter_id: str, participant_id: str) -> Step[access.Participant]:
    """Ends a token and its open streams."""
    return Step(access.RevokeRequest(encounter_id=encounter_id, participant_id=participant_id), _participant)


def create_sign_in() -> Step[str]:
    """A code with which one device can sign in as the owner, within an hour."""
    return Step(access.CreateSignInRequest(), lambda response: [response.code])


def sign_in(code: str, *, request_id: str = "") -> Step[str]:
    """Trades a sign-in code for a token, once."""
    return Step(
        with_request_id(access.SignInRequest, request_id, code=code), lambda response: [response.token]
    )


def fork_encounter(
    encounter_id: str,
    *,
    revision: int = 0,
    name: str = "",
    survivors: bool = False,
    copy: bool = False,
    system_id: str = "",
    options: Form | None = None,
    ruleset_id: str = "",
    request_id: str = "",
) -> Step[View]:
    """Starts a new encounter from a point of an old one, with its survivors, or as it was set up."""
    source = {"encounter_id": encounter_id, "revision": revision, "survivors": survivors, "copy": copy}
    fork = {"name": name, "system_id": system_id, "options": form(options), "ruleset_id": ruleset_id}
    return Step(with_request_id(audit.ForkEncounterRequest, request_id, **source, **fork), _view, slow=True)


def _download(request: Any) -> Step[Any]:
    def take(part: Any) -> list[Any]:
        step.repeatable = False
        return [part]

    step: Step[Any] = Step(request, take)
    return step


def export_encounter(
    encounter_id: str,
    format: audit.ExportFormat.ValueType = audit.EXPORT_FORMAT_ARCHIVE,
    *,
    as_spectator: bool = False,
) -> Iterator[Step[audit.ExportEncounterResponse]]:
    """The parts of a file. Join their `data`."""
    yield _download(
        audit.ExportEncounterRequest(encounter_id=encounter_id, format=format, as_spectator=as_spectator)
    )


def import_encounter(
    archive: bytes | IO[bytes], *, request_id: str = "", on_sent: Callable[[int], object] = lambda size: None
) -> Step[audit.ImportEncounterResponse]:
    """Takes in a game master's archive, all or nothing. `on_sent` hears the bytes sent so far.

    A file must be seekable, since a retry reads it again.
    """
    first = with_request_id(audit.ImportEncounterRequest, request_id)
    file, reading = BytesIO(archive) if isinstance(archive, bytes) else archive, Lock()

    def upload() -> Iterator[audit.ImportEncounterRequest]:
        yield first
        sent = 0
        while True:
            # gRPC reads this on a thread of its own, and a failed attempt's thread may not have stopped.
            with reading:
                file.seek(sent)
                data = file.read(_UPLOAD_BYTES)
            if not data:
                return
            yield audit.ImportEncounterRequest(data=data)
            on_sent(sent := sent + len(data))

    return Step(first, whole, upload, slow=True)


def import_archive(data: bytes, *, request_id: str = "") -> Step[audit.ImportArchiveResponse]:
    """As `import_encounter`, in one message of up to 32 MiB."""
    return Step(with_request_id(audit.ImportArchiveRequest, request_id, data=data), whole, slow=True)


def delete_encounter(encounter_id: str) -> Step[None]:
    """Removes an encounter for good. NOT_FOUND can also mean that an unanswered attempt removed it."""
    return Step(audit.DeleteEncounterRequest(encounter_id=encounter_id), lambda response: [None], slow=True)


def back_up() -> Iterator[Step[audit.BackUpResponse]]:
    """The parts of a copy of the whole store. Join their `data`."""
    yield _download(audit.BackUpRequest())


def read_roster(
    data: bytes | str, picks: Several = (), *, encoding: str = ""
) -> Step[roster.ReadRosterResponse]:
    """What a file or a pasted text would import. Give its `entries` to `add_combatants`."""
    data = data.encode() if isinstance(data, str) else data
    return Step(roster.ReadRosterRequest(data=data, picks=several(picks), encoding=encoding), whole)


def search_bestiary(
    query: str = "", *, edition: str = "", encounter_id: str = "", campaign_id: str = "", page_size: int = 0
) -> Step[roster.SearchBestiaryResponse]:
    """Creatures by name, the best match first. Give some of its `entries` to `add_combatants`."""
    request = roster.SearchBestiaryRequest(
        query=query, edition=edition, encounter_id=encounter_id, campaign_id=campaign_id, page_size=page_size
    )
    return Step(request, whole)


def get_roll20_turn_order(encounter_id: str, *, with_secrets: bool = False) -> Step[str]:
    """The turn order as Roll20's `turnorder`: a spectator's, unless it is asked for with secrets."""
    request = roster.GetRoll20TurnOrderRequest(encounter_id=encounter_id, with_secrets=with_secrets)
    return Step(request, lambda response: [response.turnorder])
