"""Installs the lowest versions that pyproject.toml allows, and runs some of the tests with them.

It runs only when it is named: `pytest tests/platforms/check_floors.py`.
"""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Between them they use every dependency.
TESTS = (
    "tests/platforms/test_without_unix.py",
    "tests/cli/test_demo.py",
    "tests/transport/test_http.py",
    "tests/transport/test_upgrade_offers.py",
    "tests/rosters",
    "tests/dice",
    "tests/odds/test_expressions.py",
)


@pytest.mark.timeout(900)
def test_the_lowest_versions_play_a_fight_and_make_a_report(tmp_path):
    def python(*arguments, program=sys.executable):
        subprocess.run([program, "-m", *arguments], cwd=ROOT, check=True)

    floors, lowest = tmp_path / "floors.txt", tmp_path / "venv/bin/python"
    rules = ["--extra=postgres", "--resolution=lowest-direct", "--only-binary=:all:"]
    python("uv", "pip", "compile", "pyproject.toml", *rules, "-o", floors)
    python("uv", "venv", "--python", sys.executable, tmp_path / "venv")
    tools = ["pytest", "pytest-timeout", "hypothesis"]
    python("uv", "pip", "install", "--python", lowest, "-r", floors, ".", *tools)
    python("pytest", *TESTS, program=lowest)
