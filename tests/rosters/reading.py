"""What the tests of the readers compare: messages as plain values."""

from google.protobuf.json_format import MessageToDict


def fields(message, *left_out):
    found = MessageToDict(message, preserving_proto_field_name=True)
    return {name: value for name, value in found.items() if name not in left_out}


def figures(action):
    return fields(action, "name", "text", "category")


def actions(entry):
    return {action.name: figures(action) for action in entry.sheet.actions}


def hit(bonus, damage, **more):
    return {"attack": True, "attack_bonus": bonus, "damage": damage, **more}
