"""Users of the two stand-in tabletops, each in a browser context of their own."""

import re
import time
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.web.browser import PATIENCE_MS


def eventually(read, wanted):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while (got := read()) != wanted and time.monotonic() < deadline:
        time.sleep(0.02)
    assert got == wanted, f"{got!r} is not {wanted!r}"


class Screen:
    def button(self, name):
        return self.panel.get_by_role("button", name=re.compile(rf"^{name}\b")).first

    def connect(self, server):
        self.panel.get_by_label("Link or token").fill(f"{server.url}/#token={server.token}&screen=replay")
        self.button("Connect").click()

    def create(self, server, system_id):
        self.connect(server)
        self.panel.get_by_label("Initiative system").select_option(system_id)
        self.button("Create the fight").click()
        expect(self.panel.locator(".board")).to_be_visible()

    def join(self, server, name):
        self.connect(server)
        self.panel.get_by_role("button", name=name).first.click()
        expect(self.panel.locator(".board")).to_be_visible()

    def link_campaign(self, server, name):
        self.connect(server)
        self.button(name).click()
        self.is_between_fights(name)

    def is_between_fights(self, name):
        expect(self.panel.get_by_role("heading", name=name)).to_be_visible()

    def shows(self, revision):
        expect(self.panel.locator(".board")).to_have_attribute("data-revision", str(revision))


class Foundry(Screen):
    def __init__(self, open_page, relay, user, game="other", version=13, window=True):
        query = urlencode({"user": user, "game": game, "version": version})
        self.page = open_page(f"{relay.url}/foundry.html?{query}")
        self.panel = self.page.locator("#turnlog")
        self.page.wait_for_function("window.game?.ready")
        if window:
            self.open_window()

    def link(self, client, server, system_id, **options):
        """Links the Combat to a new fight as the window would, without the time that drawing it takes."""
        fight = client.create_encounter(system_id, **options).encounter_id
        secret = client.invite(fight, role="ROLE_GAME_MASTER").token
        self.page.evaluate(
            """([link, token]) => {
                const path = ["foundry", game.world.id, game.user.id, link.url, link.encounterId];
                localStorage[`turnlog ${path.map(encodeURIComponent).join(" ")} token`] =
                JSON.stringify(token); return combat.setFlag("turnlog", "link", link);
            }""",
            [{"url": server.url, "encounterId": fight}, secret],
        )
        eventually(lambda: client.get_encounter(fight).revision, 2)
        return fight

    def new_combat(self):
        self.do("CONFIG.Combat.documentClass.create()")

    def open_window(self):
        self.page.get_by_role("button", name="turnlog", exact=True).click()

    def do(self, script):
        return self.page.evaluate(f"async () => void await {script}")

    def add(self, name, hp, *, bonus=0, owner=None, **row):
        """An actor, its token and its row. All have the name in lower case as their id."""
        actor = {"id": name.lower(), "name": name, "ownership": {f"id-{owner}": 3}}
        self.page.evaluate(
            """([actor, hp, bonus]) => Promise.all([
                write({kind: 'createActor', data: {...actor, system: systemData(hp, bonus)}}),
                write({kind: 'createToken', data: {id: actor.id, name: actor.name, playersCanSeeName: true}}),
            ])""",
            [actor, hp, bonus],
        )
        self.add_row(name.lower(), **row)

    def add_row(self, key, **row):
        row = {"id": key, "actorId": key, "tokenId": key} | row
        self.page.evaluate("row => combat.createEmbeddedDocuments('Combatant', [row])", row)

    def set_hp(self, key, hp, path="attributes.hp.value"):
        self.do(f"game.actors.get('{key}').update({{'system.{path}': {hp}}})")

    def hp(self, key, path="attributes.hp.value"):
        return self.page.evaluate(f"game.actors.get('{key}').system.{path}")

    def numbers(self):
        return dict(self.page.evaluate("combat.turns.map(row => [row.name, row.initiative])"))

    def noted(self, witness, what):
        """About whom a part of Foundry noticed something, in order."""
        return [who for *noted, who in self.page.evaluate("happened") if noted == [witness, what]]

    def turn_events(self, witness="region"):
        """Such as "+Ada -Ada +Bo", where + is the start of a turn and - is its end."""
        signs = {"turnStart": "+", "turnEnd": "-", "tokenTurnStart": "+", "tokenTurnEnd": "-"}
        noted = self.page.evaluate("happened")
        return " ".join(f"{signs[what]}{who}" for by, what, who in noted if by == witness and what in signs)

    def rows(self):
        return self.page.locator("#combat li").all_inner_texts()

    def turn(self):
        return tuple(self.page.evaluate("[combat.round, combat.combatant?.name ?? null]"))

    def notices(self):
        return self.page.evaluate("notices")

    @property
    def encounter_id(self):
        return self.page.evaluate("combat.getFlag('turnlog', 'link').encounterId")


def token(name, *, owner="GM", visible=True):
    return {
        "id": f"token-{name.lower()}",
        "type": "IMAGE",
        "layer": "CHARACTER",
        "name": f"{name}.png",
        "text": {"plainText": name},
        "visible": visible,
        "createdUserId": f"id-{owner}",
        "metadata": {},
    }


class Owlbear(Screen):
    def __init__(self, open_page, relay, server, user):
        role = "GM" if user.startswith("GM") else "PLAYER"
        query = urlencode({"user": user, "role": role, "manifest": f"{server.url}/owlbear/manifest.json"})
        self.page = open_page(f"{relay.url}/owlbear.html?{query}")
        self.panel = self.page.frame_locator("iframe").locator("main")
        expect(self.panel.locator(".vtt")).to_be_visible()

    def open_scene(self, *tokens):
        self.page.evaluate("items => room.setScene(true, items)", list(tokens))

    def choose(self, label, *names):
        self.page.evaluate(
            "([label, ids]) => room.click(label, ids)", [label, [token(n)["id"] for n in names]]
        )

    def set_visible(self, name, visible):
        self.page.evaluate("update => room.update(update)", {"id": token(name)["id"], "visible": visible})

    def visible(self, name):
        return self.page.evaluate("id => room.items.find(item => item.id === id).visible", token(name)["id"])

    def ringed(self):
        return self.page.evaluate("room.local.map(ring => ring.attachedTo)")

    @property
    def encounter_id(self):
        return self.page.evaluate("room.metadata['turnlog/encounter']")


def hit_points(client, fight):
    return {who.sheet.name: who.vitals.hp for who in client.get_encounter(fight).combatants}
