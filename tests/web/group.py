"""One campaign, as pages and a gRPC client reach it."""

from playwright.sync_api import expect

from tests.web.fight import DESKTOP, PHONE, entry
from turnlog import commands

PARTY = ("Ada", "Bo", "Cy")


def title(page):
    return page.get_by_role("heading", level=1)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def hit_points(page, name):
    """In a fight, or in the party."""
    rows = page.locator(".combatants .member, [aria-label=Party] .member")
    return rows.filter(has=page.get_by_text(name, exact=True)).locator(".hp b")


def upload(scope, name, content):
    scope.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})


class Group:
    """Ada, Bo and Cy have 30 hit points each."""

    def __init__(self, server, owner, open_page, name="Saga"):
        self.server, self.owner, self._open_page = server, owner, open_page
        party = commands.add_combatants(*(entry(one, player_character=True) for one in PARTY))
        self.id = owner.create_campaign("dnd5e", name, commands=[party]).campaign_id

    @property
    def view(self):
        return self.owner.get_campaign(self.id)

    def who(self, name):
        return next(who for who in self.view.party.combatants if who.sheet.name == name)

    def prepare(self, name, *foes):
        setup = [commands.add_combatants(*foes or [entry("Ogre")])]
        return self.owner.create_encounter(name=name, campaign_id=self.id, commands=setup).encounter_id

    def start(self, name):
        fight = self.prepare(name)
        self.owner.start_fight(fight)
        return fight

    def link(self, name, *character_ids, **more):
        token = self.owner.invite(self.id, name, combatant_ids=character_ids, **more).token
        return f"{self.server.url}/#token={token}"

    def _open(self, link, options):
        page = self._open_page(link, **options)
        expect(page.locator("[data-campaign-revision], [data-revision]")).to_be_attached()
        return page

    def game_master(self, **options):
        return self._open(
            f"{self.server.url}/#token={self.server.token}&campaign={self.id}", DESKTOP | options
        )

    def player(self, name, character_id, **options):
        return self._open(self.link(name, character_id), PHONE | options)

    def screen(self, kind="", **options):
        return self._open(f"{self.link('TV', role='ROLE_SPECTATOR')}&screen={kind}", DESKTOP | options)
