"""For each method, a request that the server accepts from the owner. Random fields seldom all fit at once."""

from tests.faults.table import note
from tests.transport.wire import message


def _fields(fight, request_id):
    """What a method needs beyond its request id, fight and campaign. What is removed is a spare one."""
    guest = {"participant_id": fight.spare_participant_ids[0]}
    return {
        "CreateEncounter": {"system_id": fight.view.system_id},
        "CreateCampaign": {"name": "Saga", "system_id": fight.view.system_id},
        "Submit": {"commands": [note("Rain")]},
        "SubmitStream": {
            "request": {"request_id": request_id, "encounter_id": fight.id, "commands": [note("Rain")]}
        },
        "Simulate": {"encounter_id": fight.seats["many tables"][0].encounter_id, "fights": 12},
        "GetOdds": {"combatant_ids": fight.combatant_ids[:1]},
        "MoveEncounter": {"encounter_id": fight.spare_fight_id},
        "DeleteEncounter": {"encounter_id": fight.spare_fight_id},
        "DeleteCampaign": {"campaign_id": fight.spare_campaign_id},
        "FindExternalId": {"program": "foundry", "external_id": "1"},
        "Invite": {"role": "ROLE_SPECTATOR"},
        "AssignCombatants": guest | {"combatant_ids": fight.combatant_ids[:1]},
        "Revoke": guest,
        "ReplaceLink": {"participant_id": fight.spare_member_id},
        "GetJoinOffer": {"code": fight.join_code},
        "AskToJoin": {"code": fight.join_code, "name": "Newcomer"},
        "CreateAccount": {"name": "Host"},
        "UpdateAccount": {"account_id": fight.spare_account_id, "new_token": True},
        "SignIn": {"code": fight.sign_in_code},
        "ImportEncounter": {"data": fight.archive},
        "ImportArchive": {"data": fight.campaign_archive},
        "ReadRoster": {"data": b"Name,HP\nOrc,15\n"},
    }


def plain_request(random, fight, method):
    request_id = f"{random.getrandbits(64):016x}"
    usual = {"request_id": request_id, "encounter_id": fight.id, "campaign_id": fight.campaign_id}
    fields = {name: value for name, value in usual.items() if name in method.input_type.fields_by_name}
    return message(method.name, **fields | _fields(fight, request_id).get(method.name, {}))
