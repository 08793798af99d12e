"""Every method in the service's descriptor, with every kind of token."""

import pytest

from tests.transport.wire import SERVICE, Api, Failed, message

ROLES = ["OWNER", "GAME_MASTER", "PLAYER", "SPECTATOR"]
# The least role that may call each method. A new method fails here until it is given one.
LEAST_ROLE = {
    name: role
    for role, names in {
        "OWNER": "CreateEncounter ListEncounters ForkEncounter ImportEncounter DeleteEncounter BackUp "
        "CreateSignIn",
        "GAME_MASTER": "Invite ListParticipants AssignCombatants Revoke ReadRoster SearchBestiary",
        "PLAYER": "Submit SubmitStream",
        "SPECTATOR": "ListSystems SignIn GetCaller GetEncounter ListEvents WatchTurnOrder WatchEvents "
        "ExportEncounter GetRoll20TurnOrder",
    }.items()
    for name in names.split()
}
CASES = [
    pytest.param(method, protocol, id=f"{method.name}-{protocol}")
    for method in SERVICE.methods
    for protocol in (["grpc"] if method.client_streaming else ["grpc", "connect", "grpc-web"])
]
ROLL = {"roll_dice": {"dice": {"expression": "1d6"}}}


def good_fields(name, table):
    """Fields that leave the caller's token as the only reason for a refusal."""
    match name:
        case "CreateEncounter":
            return {"system_id": "chain"}
        case "Submit":
            return {"commands": [ROLL]}
        case "SubmitStream":
            return {"request": message("Submit", encounter_id=table.id, commands=[ROLL])}
        case "Invite":
            return {"role": "ROLE_GAME_MASTER"}
        case "AssignCombatants" | "Revoke":
            return {"participant_id": table.invite("PLAYER").participant_id}
        case "ImportEncounter":
            return {"data": b"".join(part.data for part in table.call("ExportEncounter"))}
        case "SignIn":
            return {"code": table.call("CreateSignIn").code, "request_id": "one device"}
        case "ReadRoster":
            return {"data": b"Name,HP\nOrc,15\n"}
    return {}


def outcome(caller, method, fields):
    try:
        if method.client_streaming:
            answer = caller.send(method.name, iter([message(method.name, **fields)]))
        else:
            answer = caller.call(method.name, **fields)
        if method.server_streaming:
            answer = next(answer)
    except Failed as failure:
        return failure.code
    refused = answer.refused.code if method.name == "SubmitStream" else 0
    return {0: "OK", 5: "NOT_FOUND", 7: "PERMISSION_DENIED", 14: "UNAVAILABLE"}[refused]


@pytest.mark.parametrize(("method", "protocol"), CASES)
def test_each_token_gets_what_its_role_allows(server, method, protocol):
    owner, name = Api(server, protocol), method.name
    table, least = owner.create(), LEAST_ROLE[name]
    revoked = table.invite("GAME_MASTER")
    revoked.view()
    table.call("Revoke", participant_id=revoked.participant_id)
    callers = {
        "no token": table.holding(""),
        "unknown": table.holding("tl_made_up"),
        "revoked": revoked,
        "another encounter's": table.holding(owner.create().invite("GAME_MASTER").token),
        "SPECTATOR": table.invite("SPECTATOR"),
        "PLAYER": table.invite("PLAYER", "ada"),
        "GAME_MASTER": table.invite("GAME_MASTER"),
        "OWNER": table,
    }
    expected = dict.fromkeys(callers, "OK" if name in ("ListSystems", "SignIn") else "UNAUTHENTICATED")
    for rank, role in enumerate(ROLES):
        expected[role] = "OK" if rank <= ROLES.index(least) else "PERMISSION_DENIED"
    names_one = name == "SubmitStream" or "encounter_id" in method.input_type.fields_by_name
    expected["another encounter's"] = (
        "NOT_FOUND" if names_one and least != "OWNER" else expected["GAME_MASTER"]
    )
    fields = good_fields(name, table)
    assert {who: outcome(caller, method, fields) for who, caller in callers.items()} == expected
