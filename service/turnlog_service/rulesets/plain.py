"""For any game: it records rolls, outcomes and hit points as they are given, and judges nothing."""

from turnlog_service.encounter.ruleset import Ruleset


class Plain(Ruleset):
    id = "plain"
    name = "Plain"
    summary = "Records rolls, outcomes and hit points as they are given. The game master judges."
    unused_sheet_fields = ("resistances", "immunities", "vulnerabilities", "concentration_bonus")
