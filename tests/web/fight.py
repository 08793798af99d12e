"""One encounter, as pages and a gRPC client reach it."""

from playwright.sync_api import expect

from turnlog import commands
from turnlog.v1.access_pb2 import ROLE_PLAYER, ROLE_SPECTATOR
from turnlog.v1.combatant_pb2 import Entry, Sheet

PHONE = {"viewport": {"width": 375, "height": 760}, "is_mobile": True, "has_touch": True}
LAPTOP = {"viewport": {"width": 1366, "height": 650}}
DESKTOP = {"viewport": {"width": 1440, "height": 860}}


def entry(name, initiative=None, count=0, **sheet):
    sheet = Sheet(name=name, **{"max_hp": 30} | sheet)
    return Entry(id="" if count else name.lower(), initiative=initiative, count=count, sheet=sheet)


# In a system with fixed places they act in this order.
CAST = (
    entry("Ash", 20, player_character=True),
    entry("Ogre", 15),
    entry("Bree", 10, player_character=True),
)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=isinstance(name, str))


def more(page, name):
    page.locator("summary", has_text="More").last.click()
    button(page, name).click()


def row_menu(scope, name, item):
    menu = scope.get_by_role("group", name=f"More for {name}", exact=True)
    menu.locator("summary").click()
    button(menu, item).click()


def member(page, name):
    return page.locator(".combatants .member").filter(has=page.get_by_text(name, exact=True))


def status(page, name):
    return member(page, name).locator(".state")


def slot(page, name):
    return page.locator(".timeline > li").filter(has=page.locator(".name", has_text=name))


def several(group, count):
    return f"{group} \N{MULTIPLICATION SIGN}{count}"


def headline(page):
    return page.locator(".headline")


def dialog(page):
    return page.get_by_role("dialog")


def results(page):
    return page.locator(".results li")


def shows(page, revision):
    expect(page.locator(f'[data-revision="{revision}"]')).to_be_attached()


def send_dialog(page, action):
    button(page.get_by_role("dialog"), action).last.click()
    expect(page.get_by_role("dialog")).to_have_count(0)


class Fight:
    def __init__(self, server, owner, open_page, system_id, cast=CAST, start=True, name="Ford", **options):
        self.server, self.owner, self._open_page = server, owner, open_page
        setup = [commands.add_combatants(*cast)] * bool(cast) + [commands.start_fight()] * start
        self.id = owner.create_encounter(system_id, name, commands=setup, **options).encounter_id

    @property
    def view(self):
        return self.owner.get_encounter(self.id)

    def who(self, name):
        return next(who for who in self.view.combatants if who.sheet.name == name)

    def events(self, kind, **filters):
        found = self.owner.list_events(self.id, kinds=[kind], **filters)
        return [getattr(logged.event, kind) for revision in found for logged in revision.events]

    def submit(self, *sent):
        return self.owner.submit(self.id, *sent).view

    def end_turn(self):
        return self.submit(commands.end_turn(self.view.turn))

    def _open(self, fragment, screen, options):
        page = self._open_page(f"{self.server.url}/#{fragment}&screen={screen}", **options)
        expect(page.locator("[data-revision]")).to_be_attached()
        return page

    def game_master(self, screen="", **options):
        return self._open(f"token={self.server.token}&encounter={self.id}", screen, DESKTOP | options)

    def player(self, combatant_id="ash", screen="", **options):
        invited = self.owner.invite(self.id, "Player", role=ROLE_PLAYER, combatant_ids=[combatant_id])
        return self._open(f"token={invited.token}", screen, PHONE | options)

    def spectator(self, screen="", **options):
        invited = self.owner.invite(self.id, role=ROLE_SPECTATOR)
        return self._open(f"token={invited.token}", screen, DESKTOP | options)
