"""What a group does beside taking turns, at two sizes, through each interface that offers it."""

import os
import shutil
import subprocess
from functools import partial
from http.client import HTTPConnection
from typing import NamedTuple
from uuid import uuid4

import grpc
from playwright.sync_api import sync_playwright

from tests.benchmarks import work
from tests.benchmarks.drivers import METHODS, port_of
from tests.benchmarks.interfaces import on_node
from tests.benchmarks.measure import milliseconds
from tests.server import TURNLOG
from tests.transport.wire import message
from turnlog import Client, commands
from turnlog.v1.audit_pb2 import EXPORT_FORMAT_REPORT
from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.service_pb2_grpc import EncounterServiceStub


class Feature(NamedTuple):
    rpc: str
    fields: dict
    # The same through the Python client and the command line, and the latter's variables.
    python: object
    words: tuple
    env: dict


def _group_attack(client, size):
    hero = Entry(
        id="hero", sheet={"name": "Hero", "player_character": True, "max_hp": work.HIT_POINTS} | work.ARMS
    )
    hero.initiative = 1
    band = Entry(count=size, initiative=20, sheet={"name": "Orc", "max_hp": 15} | work.ARMS)
    view = client.create_encounter(
        work.SYSTEM, commands=[commands.add_combatants(hero, band), commands.start_fight()]
    )
    key, attack = view.encounter_id, commands.use_action(view.turn, "Long sword", "hero", group="Orc")
    fields = {"encounter_id": key, "commands": [attack]}
    words = ("attack", "Hero", "--by", "Orc", "--with", "Long sword")
    return Feature("Submit", fields, partial(client.submit, key, attack), words, {"TURNLOG_ENCOUNTER": key})


def _bestiary(client, text):
    return Feature(
        "SearchBestiary", {"query": text}, partial(client.search_bestiary, text), ("bestiary", text), {}
    )


def _odds(client, size):
    entries = [
        Entry(sheet={"name": f"C{n}", "player_character": n < size // 3, "max_hp": 9} | work.ARMS)
        for n in range(size)
    ]
    for n, entry in enumerate(entries):
        entry.sheet.actions[0].speed = 1 + n % 9
        entry.sheet.actions.add(name="Fireball", category="CATEGORY_SPELL", casting_time=3, damage="8d6")
    opening = [commands.add_combatants(*entries), commands.start_fight()]
    key = client.create_encounter("adnd2e", commands=opening, ruleset_id="dnd5e").encounter_id
    return Feature(
        "GetOdds", {"encounter_id": key}, partial(client.get_odds, key), ("odds",), {"TURNLOG_ENCOUNTER": key}
    )


def _saga(client, fights):
    party, foes = (
        [Entry(**entry) for entry in work.skirmish()[:4]],
        Entry(id="foe", sheet={"name": "Ogre", "max_hp": 999}),
    )
    key = client.create_campaign(work.SYSTEM, commands=[commands.add_combatants(*party)]).campaign_id
    for n in range(fights):
        seating = [commands.add_combatants(foes)]
        fight = client.create_encounter(name=f"Fight {n}", campaign_id=key, commands=seating).encounter_id
        client.submit(fight, commands.start_fight(), commands.roll_due(), brief=True)
        client.submit(fight, *[commands.damage("foe", "2d6")] * 5, commands.end_fight(), brief=True)
    return key


def _campaign(client, key):
    python = partial(client.get_campaign, key)
    return Feature(
        "GetCampaign", {"campaign_id": key}, python, ("campaign", "show"), {"TURNLOG_CAMPAIGN": key}
    )


def _report(client, key):
    fields = {"encounter_id": key, "format": EXPORT_FORMAT_REPORT}
    words = ("export", "--format", "report", "-o", "-")
    python = lambda: list(client.export_encounter(key, EXPORT_FORMAT_REPORT))  # noqa: E731
    return Feature("ExportEncounter", fields, python, words, {"TURNLOG_CAMPAIGN": key})


def _each_way(server, feature, times):
    request, streams = partial(message, feature.rpc, **feature.fields), feature.rpc == "ExportEncounter"
    authorization = {"authorization": f"Bearer {server.token}"}
    connection = HTTPConnection("127.0.0.1", port_of(server.url))

    def connect():
        body = request().SerializeToString()
        body, kind = (b"\0" + len(body).to_bytes(4) + body, "connect+proto") if streams else (body, "proto")
        connection.request(
            "POST", METHODS + feature.rpc, body, authorization | {"content-type": f"application/{kind}"}
        )
        response = connection.getresponse()
        assert response.read() and response.status == 200

    with grpc.insecure_channel(server.address) as channel:
        call = partial(getattr(EncounterServiceStub(channel), feature.rpc), metadata=[*authorization.items()])
        figures = {"grpc": milliseconds(lambda: list(call(request())) if streams else call(request()), times)}
    env = os.environ | feature.env | {"TURNLOG_TOKEN": server.token, "TURNLOG_SERVER": server.address}
    env |= {"TURNLOG_DATA": str(server.data), "PYTHONDONTWRITEBYTECODE": ""}
    return figures | {
        "connect": milliseconds(connect, times),
        "python": milliseconds(feature.python, times),
        "typescript": on_node(server, feature.rpc, request(), times),
        "cli": milliseconds(
            partial(subprocess.run, [TURNLOG, *feature.words], env=env, capture_output=True, check=True),
            min(3, times),
        ),
    }


def _opening_the_page(server, client, key):
    token = client.invite(key, uuid4().hex, role="ROLE_GAME_MASTER").token
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def opens():
            page.goto("about:blank")
            page.goto(f"{server.url}/#token={token}")
            page.wait_for_function("() => document.body.textContent.includes('Fighter 3')")

        return milliseconds(opens, 5)


def features(server):
    with Client(server.address, server.token) as client:
        for size in (6, 60):
            yield f"group attack {size}", _each_way(server, _group_attack(client, size), 5)
        for text in ("goblin", "a"):
            yield f"bestiary {text}", _each_way(server, _bestiary(client, text), 9)
        for size in (12, 48):
            yield f"odds {size}", _each_way(server, _odds(client, size), 5)
        for fights in (10, 100, 1000):
            key = _saga(client, fights)
            page = {"page": _opening_the_page(server, client, key)}
            yield f"campaign {fights}", _each_way(server, _campaign(client, key), 9) | page
            yield f"report {fights}", _each_way(server, _report(client, key), 1 if fights > 10 else 3)


def listing(server):
    """One game master's 20 fights, while another has ever more."""
    with (
        Client(server.address, server.token) as owner,
        Client(server.address, owner.create_account("Club").token) as club,
    ):
        for _ in range(20):
            club.create_encounter(work.SYSTEM)
        made = 0
        for others in (20, 20_000):
            for _ in range(others - made):
                owner.create_encounter(work.SYSTEM)
            made = others
            yield f"{others} others", {"ms": milliseconds(lambda: list(club.list_encounters()), 101)}
