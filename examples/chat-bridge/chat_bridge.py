"""Plays a campaign from a chat. It stores nothing: rooms and users are external ids in the campaign.

Run `chat_bridge.py ROOM` with a game master's TURNLOG_TOKEN. The chat is a stand-in: each line of
input is `MESSAGE_ID USER TEXT`, and each post is printed. For a real one, replace `post` and `main`.
"""

import os
import sys
from threading import Thread

from turnlog import Client, TurnlogError, commands, names, text
from turnlog.v1.command_pb2 import Command
from turnlog.v1.view_pb2 import View

PROGRAM = "chat"
HELP = "Say show, roll, attack TARGET with ACTION, next, heal DICE WHO or rest."


def post(to: str, message: str) -> None:
    sys.stdout.write("".join(f"{to}> {line}\n" for line in message.splitlines()))
    sys.stdout.flush()


def command_for(view: View, verb: str, rest: str) -> Command | None:
    if verb == "attack":
        targets, _, typed = rest.partition(" with ")
        own = [action.name for who in view.combatants if who.yours for action in who.sheet.actions]
        action = names.pick(typed, dict.fromkeys(own), "action", lambda name: [name]) if typed else ""
        return commands.use_action(view.turn, action, [who.id for who in names.combatants(view, targets)])
    if verb == "heal":
        amount, _, healed = rest.partition(" ")
        return commands.heal([who.id for who in names.combatants(view, healed)], amount)
    return {"roll": commands.roll_due(), "next": commands.end_turn(view.turn), "rest": commands.rest()}.get(
        verb
    )


def answer(client: Client, campaign_id: str, message_id: str, user: str, said: str) -> str:
    """For that user alone, since it may hold what only they know."""
    found = client.find_external_id(PROGRAM, user)
    member_id = next((one.member_id for one in found if one.campaign_id == campaign_id and one.member_id), "")
    if not member_id:
        return f"Ask the game master to run: turnlog campaign member NAME --external-id {PROGRAM}={user}"
    campaign = client.get_campaign(campaign_id, as_member_id=member_id)
    view = client.get_encounter(campaign.running_id or campaign_id, as_member_id=member_id)
    verb, _, rest = said.partition(" ")
    if (command := command_for(view, verb.lower(), rest)) is None:
        return text.view_text(view) if verb.lower() == "show" else HELP
    # With the message's id, a message that the chat delivers twice counts once.
    done = client.submit(view.encounter_id, command, as_member_id=member_id, request_id=message_id)
    return "\n".join(logged.text for logged in done.events if logged.text)


def relay(client: Client, campaign_id: str, room: str) -> None:
    """Posts what a spectator sees, and calls on those who owe an answer."""
    posted = ""
    for change in client.watch_campaign(campaign_id, as_spectator=True):
        if change.campaign.running_id:
            continue
        view = change.fight if change.HasField("fight") else change.campaign.party
        owing = {key for prompt in view.prompts if not prompt.optional for key in prompt.member_ids}
        members = client.list_participants(campaign_id) if owing else []
        users = [
            one.external_ids[PROGRAM] for one in members if one.id in owing and PROGRAM in one.external_ids
        ]
        message = text.view_text(view) + "".join(f"\n@{user}, it is up to you." for user in users)
        if message != posted:
            post(room, posted := message)


def main(room: str) -> None:
    with Client(os.environ.get("TURNLOG_SERVER", "127.0.0.1:7420"), os.environ["TURNLOG_TOKEN"]) as client:
        found = [
            one for one in client.find_external_id(PROGRAM, room) if not (one.member_id or one.encounter_id)
        ]
        if not found:
            sys.exit(f"First run: turnlog campaign configure --external-id {PROGRAM}={room}")
        Thread(target=relay, args=(client, found[0].campaign_id, room), daemon=True).start()
        for message_id, user, said in (words for line in sys.stdin if len(words := line.split(None, 2)) == 3):
            try:
                post(user, answer(client, found[0].campaign_id, message_id, user, said.strip()))
            except (TurnlogError, names.UnclearName) as refusal:
                post(user, refusal.message)


if __name__ == "__main__":
    main(sys.argv[1])
