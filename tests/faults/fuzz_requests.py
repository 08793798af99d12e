"""Random requests for any method, made from its descriptor, with values that suit the fight or strain it."""

import json
from contextlib import suppress
from functools import cache, lru_cache

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from tests.faults import packed_files
from turnlog_service.systems import registry

# Texts are sized at and near the limits on ids, names and notes.
_LENGTHS = (1, 8, 40, 64, 200)
_WILD_LENGTHS = (0, 65, 201, 4_000, 4_001, 99_000, 250_000, 2_500_000)
_WILD_LETTERS = ("x", "é", "🎲", "ß", " ", "\0", "\n", "%", '"', "<", "9", "٣", "(", "[", ",", "a x")
_WILD_NUMBERS = (0, 1, 2, 100, 1_000, 1_001, 10**6, 10**6 + 1, 2**31 - 1, 2**32 - 1, -1, -(2**31))
_COUNTS = (1, 1, 2, 20, 50, 100, 1_000)
_DICE = (
    "3",
    "1d6",
    "2d20kh1+3",
    "1000000",
    "1000d6",
    f"1000d1000000[{'L' * 40}]",
    "1+" * 249 + "1",
    "d6+" * 160 + "1",
)
_WILD_DICE = (
    "1000d2!",
    "500d6r<6",
    "1000d6kh500",
    "(" * 32 + "d6" + ")" * 32,
    "1/0",
    "d0",
    "1000d6*1000d6",
    "9" * 400,
)
# A request stops growing at this many values or bytes.
_MOST_VALUES, _MOST_BYTES = 60_000, 6_000_000


@cache
def rosters():
    """Small files, costly compressed ones, and the costliest of 32 MiB."""
    most, monster = (
        32 * 2**20,
        {"index": "orc", "name": "Orc", "hit_points": 15, "hit_dice": "2d8", "dexterity": 12},
    )
    return (
        b"Name,HP\nOrc,15\n",
        json.dumps([monster] * 50).encode(),
        packed_files.shared_string_workbook(rows=50, letters=40),
        packed_files.shared_string_workbook(rows=19_000, letters=10**6),
        packed_files.wide_workbook(3_000_000),
        packed_files.wide_workbook(30_000_000),
        packed_files.zipped({f"{number}.xml": "" for number in range(20_000)}),
        b"Name,HP,Notes\n" + b"".join(b"Orc %d,15,%b\n" % (n, b"n" * 1600) for n in range(20_000)),
        b"Name,HP\n" + b"Orc \xe9,1\n" * 20_000 + b"\n" * (most - 200_000),
        b"[" + b"[]," * 1_400_000 + b'"' + b"x" * (most - 4_300_000) + b'"]',
        b"Name" + b"," * (most - 10),
    )


@lru_cache(maxsize=1)
def _zipped_archives(campaign_archive):
    """A true one, some that unpack to far more, and the roster files that are ZIPs."""
    fillers = ((b"\n", 15), (b"[", 15), (b"\0", 200))
    return (
        campaign_archive,
        *(packed_files.swollen(campaign_archive, *filler) for filler in fillers),
        *(data for data in rosters() if data.startswith(b"PK")),
    )


def _is_needed(field):
    if field.name == "campaign_id":
        # The others take it as an option.
        return field.containing_type.name.startswith(("Get", "Watch", "Delete", "Move", "Replace"))
    return field.name in _NEEDED


class Requests:
    """Makes one request. A field of a known name mostly gets a value that fits; any other gets one by
    type."""

    def __init__(self, random, fight, role):
        self._random, self._fight, self._role = random, fight, role
        # The chance that a value is chosen with no regard for whether it fits.
        self._wild = random.choice((0, 0, 0, 0.02, 0.3))
        self._values = self._bytes = 0

    def _chance(self, probability):
        return self._random.random() < probability

    def _fitting(self, field):
        """Values that are likely to be accepted, or None."""
        fight, view, name = self._fight, self._fight.view, field.name
        own = fight.played if self._role == "player" else fight.combatant_ids
        request = field.containing_type.name
        if self._role == "member" and name in _COMBATANT_FIELDS:
            return ["hero"]
        match name:
            case "request_id":
                return [f"{self._random.getrandbits(64):016x}"]
            case "encounter_id":
                to_the_party = 6 if self._role == "member" else 1
                return [*[fight.id] * 4, *[fight.campaign_id] * to_the_party]
            case "campaign_id":
                return [fight.campaign_id]
            case "account_id":
                return [fight.spare_account_id if "Update" in request else fight.host.id]
            case "member_id":
                return fight.member_ids
            case "as_member_id":
                return [fight.member_ids[0], *[""] * 8]
            case "code":
                return [fight.sign_in_code if request == "SignInRequest" else fight.join_code]
            case "edition" | "encoding":
                return [""]
            case "combatant_id" | "combatant_ids" | "source_id" | "actor_id" | "actor_ids":
                return own
            case "target_ids" | "half_target_ids" | "bearer_ids":
                return fight.visible_ids
            case "participant_id":
                return [fight.spare_member_id] if "Link" in request else fight.spare_participant_ids
            case "prompt_id":
                return ["", *fight.prompt_ids]
            case "option_id" | "effect_id" | "before_slot_id":
                return fight.known[name]
            case "system_id":
                return [*registry.installed(), *[""] * 20 * ("Fork" in field.containing_type.name)]
            case "ruleset_id":
                return ["", "dnd5e", "old-school", "pf2e", "plain"]
            case "fights":
                return [1, 12, 900]
            case "kind":
                return registry.require(view.system_id).action_kinds
            case "kinds":
                return ["rolled", "healed", "note_added"]
            case "fields":
                return ["name", "note", "side", "group", "visibility"]
            case "expression":
                return _DICE
            case "hp_dice":
                return ["2d8+1", "1000d6"]
            case "turn":
                return [view.turn]
            case "round":
                return [view.round]
            case "revision" | "after_revision":
                return [0, 0, self._random.randint(1, view.revision)]
            case "page_size":
                return [0, 1, 1_000]
            case "count":
                return [0] * 8 + [6, 999]
            case "side" | "group" if field.type == FieldDescriptor.TYPE_STRING:
                return ["", "Foes", "Pack", self._text(_LENGTHS, "x")]
            case "text" | "note":
                return [self._text((1, 200, 200 if "Entropy" in field.containing_type.name else 4_000), "x")]
            case "data" if "Import" in request:
                return [*[fight.archive] * 4, *_zipped_archives(fight.campaign_archive)]
            case "data":
                return rosters()
            case "page_token" | "after_head" | "faces" | "picks" | "hp" | "id":
                return []
        return None

    def _text(self, lengths, letter):
        length = self._random.choice(lengths)
        return (f"{self._random.getrandbits(24):x}" * (letter == "x") + letter * length)[:length]

    def _scalar(self, field):
        random, wild = self._random, self._chance(self._wild)
        if not wild and (fitting := self._fitting(field)) is not None:
            return random.choice(fitting) if fitting else None
        if field.type == FieldDescriptor.TYPE_BOOL:
            return self._chance(0.3)
        if field.enum_type:
            return 99 if wild else random.choice(field.enum_type.values).number
        if field.type == FieldDescriptor.TYPE_BYTES:
            return random.randbytes(random.choice(_WILD_LENGTHS))
        if field.type != FieldDescriptor.TYPE_STRING:
            return random.choice(_WILD_NUMBERS if wild else (0, 1, 2, 12, 900))
        if wild and field.name in ("expression", "hp_dice") and self._chance(0.7):
            return random.choice(_WILD_DICE)
        return self._text(_WILD_LENGTHS, random.choice(_WILD_LETTERS)) if wild else self._text(_LENGTHS, "x")

    def _form(self, field, form):
        if self._chance(self._wild):
            deep = "x"
            for _ in range(20):
                deep = [deep]
            odd = (float("nan"), 1e308, None, deep, {"a": {}}, self._text(_WILD_LENGTHS[:5], "é"), [1] * 101)
            names = ["x", *(name for sample in self._fight.samples for name in sample)]
            form[self._random.choice(names)] = self._random.choice(odd)
        elif field.name in ("declaration", "against") and self._fight.samples:
            form.update(self._random.choice(self._fight.samples))

    def _set(self, message, field):
        """Sets a field, or adds one value to a list."""
        self._values += 1
        place = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            value = self._scalar(field.message_type.fields_by_name["value"])
            with suppress(ValueError):
                place[self._text(_LENGTHS, "x")] = value
        elif field.message_type and field.message_type.full_name == "google.protobuf.Struct":
            self._form(field, place.add() if field.is_repeated else place)
        elif field.message_type:
            self._fill(place.add() if field.is_repeated else place)
        elif (value := self._scalar(field)) is not None:
            self._bytes += len(value) if isinstance(value, str) else 4
            # A number may be out of its type's range.
            with suppress(ValueError):
                place.append(value) if field.is_repeated else setattr(message, field.name, value)

    def _room(self):
        return self._values < _MOST_VALUES and self._bytes < _MOST_BYTES

    def _commands(self, commands, first):
        """Mostly of one kind, since that is how work piles up."""
        kinds = list(type(commands.add()).DESCRIPTOR.fields)
        del commands[:]
        if self._role == "player" and self._chance(0.9):
            kinds = [kind for kind in kinds if kind.name in _FOR_PLAYERS]
        if self._role == "member" and self._chance(0.9):
            kinds = [kind for kind in kinds if kind.name in _FOR_MEMBERS]
        if first and self._chance(0.8):
            kinds = [kind for kind in kinds if kind.name in _BY_THEMSELVES]
        kinds = self._random.sample(kinds, min(len(kinds), self._random.choice((1, 1, 1, 2, 5))))
        alike = self._chance(0.5)
        for index in range(
            self._random.choice(_COUNTS[:5] if self._role in ("player", "member") else _COUNTS)
        ):
            if alike and index >= len(kinds):
                commands.append(commands[index - len(kinds)])
                self._bytes += commands[-1].ByteSize()
            else:
                self._set(commands.add(), kinds[index % len(kinds)])
            if not self._room():
                break

    def _fill(self, message):
        message.SetInParent()
        for field in message.DESCRIPTOR.fields:
            if field.name == "commands":
                self._commands(message.commands, first="system_id" in message.DESCRIPTOR.fields_by_name)
            elif field.is_repeated:
                # A simulation is of an encounter or of entries, and is refused with both.
                entries = field.name == "entries" and not getattr(message, "encounter_id", "")
                wanted = field.name.endswith("_ids") or entries or self._chance(0.2)
                counts = _COUNTS if field.name.endswith("_ids") or self._values < 50 else _COUNTS[:4]
                for _ in range(self._random.choice(counts) * wanted):
                    self._set(message, field)
                    if not self._room():
                        break
            elif field.name == "declaration" and message.DESCRIPTOR.name == "GetOddsRequest":
                # With one, the saved actions are left out.
                if self._chance(0.3):
                    self._set(message, field)
            elif (_is_needed(field) and not self._chance(self._wild)) or self._chance(0.4):
                self._set(message, field)

    def make(self, method):
        request = GetMessageClass(method.input_type)()
        self._fill(request)
        return request


_NEEDED = {
    *("request_id", "encounter_id", "system_id", "participant_id", "request", "role", "data", "code"),
    *("turn", "combatant_id", "actor_id", "source_id", "effect_id", "prompt_id", "option_id", "kind"),
    *("name", "text", "sheet", "side", "dice", "amount", "expression", "declaration", "fights"),
    *("account_id", "member_id", "program", "external_id"),
}
_COMBATANT_FIELDS = {
    *("combatant_id", "combatant_ids", "source_id", "actor_id", "actor_ids"),
    *("target_ids", "bearer_ids"),
}
# These need nothing to be in the fight already.
_BY_THEMSELVES = {"add_combatants", "add_note", "add_entropy", "rotate_seed", "configure"}
_FOR_PLAYERS = {
    *("declare", "roll_due", "choose", "record_action", "end_turn", "roll_dice", "damage", "heal"),
    *("apply_effect", "remove_effect", "add_note", "add_entropy", "undo", "redo", "use_action"),
}
_FOR_MEMBERS = {*_FOR_PLAYERS, "edit_combatant", "rest", "set_absent", "set_counter"}
