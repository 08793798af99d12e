import re
from pathlib import Path

import pytest

from turnlog_service.cli import build

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "cli.md").read_text()


@pytest.mark.parametrize(("page", "least"), [("cli.md", 50), ("actions.md", 25)])
def test_the_examples_run_and_print_what_the_page_shows(terminal, own_server, page, least):
    shell = terminal(data=own_server.data)
    lines = "".join(re.findall(r"```console\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)).splitlines()
    assert len(lines) > least
    for line in lines:
        if line.startswith("$ turnlog "):
            printed = " ".join(shell(line.removeprefix("$ turnlog ")).split())
        else:
            assert " ".join(line.split()) in printed


def test_every_command_of_play_is_on_the_page():
    elsewhere = ("audit", "audit_offline", "database", "roster", "serve")
    own = [c.name for c in build().registered_commands if not c.callback.__module__.endswith(elsewhere)]
    assert [name for name in own if not re.search(rf"(turnlog |`){name}\b", PAGE)] == []
