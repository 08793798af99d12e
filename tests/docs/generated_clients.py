"""Builds and runs the Go and Java programs of docs/integrating.md, as printed but for the address."""

import os
import re
import subprocess
from pathlib import Path

from turnlog import Client, commands
from turnlog.v1.access_pb2 import ROLE_SPECTATOR
from turnlog.v1.combatant_pb2 import Sheet

ROOT = Path(__file__).parents[2]


def generate(language, folder, server):
    """Runs the section's commands in the folder, and gives its program."""
    section = (ROOT / "docs/integrating.md").read_text().split(f"\n## {language}\n")[1].split("\n## ")[0]
    script, program = re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)
    (folder / "proto").symlink_to(ROOT / "proto")
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)
    return program.replace("127.0.0.1:7420", server.address)


def check_that_it_follows_a_fight(server, *command):
    cast = [Sheet(name="Aria"), Sheet(name="Ogre")]
    setup = [commands.add_combatants(*cast), commands.start_fight(), commands.roll_due()]
    with Client(server.address, server.token) as client:
        view = client.create_encounter("dnd5e", commands=setup)
        fight = view.encounter_id
        env = os.environ | {"TURNLOG_TOKEN": client.invite(fight, "Overlay", role=ROLE_SPECTATOR).token}
        follower = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
        try:
            printed = []
            while view.round < 3:
                (name,) = [who.sheet.name for who in view.combatants if who.id in view.active_combatant_ids]
                printed.append(follower.stdout.readline())
                assert printed[-1] == f"Round {view.round}: {name}\n"
                view = client.end_turn(fight, view.turn).view
            client.end_fight(fight)
            follower.communicate(timeout=60)
            assert (len(printed), follower.returncode) == (4, 0)
        finally:
            follower.kill()
