import re
from pathlib import Path

import pytest
import typer

from turnlog_service.cli import build

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "cli.md").read_text()


@pytest.mark.parametrize(("page", "least"), [("cli.md", 50), ("actions.md", 25), ("campaigns.md", 50)])
def test_the_examples_run_and_print_what_the_page_shows(
    terminal, own_server, tmp_path, monkeypatch, page, least
):
    shell = terminal(data=own_server.data)
    monkeypatch.chdir(tmp_path)
    Path("party.csv").write_text(
        "".join(re.findall(r"```csv\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))
    )
    lines = "".join(re.findall(r"```console\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)).splitlines()
    assert len(lines) > least
    for line in lines:
        if line.startswith("$ turnlog "):
            printed = " ".join(shell(line.removeprefix("$ turnlog ")).split())
        else:
            assert " ".join(line.split()) in printed


def test_every_command_of_play_is_on_the_page():
    elsewhere = ("audit.online", "audit.offline", "migrate", "roster", "serve")
    own = [c.name for c in build().registered_commands if not c.callback.__module__.endswith(elsewhere)]
    assert [name for name in own if not re.search(rf"(turnlog |`){name}\b", PAGE)] == []


def test_every_command_of_a_group_is_in_the_manual():
    pages = (DOCS / "campaigns.md").read_text() + (DOCS / "operating.md").read_text()
    groups = typer.main.get_command(build()).commands.items()
    named = [f"{name} {own}" for name, group in groups for own in getattr(group, "commands", ())]
    assert len(named) > 20 and [name for name in named if name not in pages] == []
