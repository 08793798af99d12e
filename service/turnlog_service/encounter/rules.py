"""The rules that an encounter is played by."""

from msgspec import Struct

from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.system import System


class Rules(Struct, frozen=True):
    system: System
    ruleset: Ruleset
