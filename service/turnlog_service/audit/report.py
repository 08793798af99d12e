"""One self-contained HTML page about a fight or a campaign."""

from collections.abc import Iterator
from typing import IO

from turnlog.v1.combatant_pb2 import Health
from turnlog_service import charts
from turnlog_service.audit import campaign_summary, plots, summary
from turnlog_service.audit.campaign import AnyVerifier, CampaignVerifier
from turnlog_service.audit.campaign_statistics import CampaignStatistics
from turnlog_service.audit.statistics import GAME_MASTER, CombatantTotals, Statistics
from turnlog_service.audit.totals import Player
from turnlog_service.audit.verify import Verifier
from turnlog_service.systems import registry

# Of combatants, players or rollers in one section.
MAX_CHARTED = 36


def _state(tally: CombatantTotals) -> str:
    vitals = tally.history[-1][1]
    if vitals.defeated or not vitals.hp:
        known = vitals.health in Health.values()
        return "defeated" if vitals.defeated else Health.Name(vitals.health)[7:].lower() if known else ""
    return f"{vitals.hp:,} / {vitals.max_hp:,} hp" if vitals.max_hp else f"{vitals.hp:,} hp"


def _system_name(system_id: str) -> str:
    system = registry.installed().get(system_id)
    return system.name if system else system_id


_PAGES = charts.environment("turnlog_service.audit")
_PAGES.globals.update(plots=plots, summary=summary, most=MAX_CHARTED)
_PAGES.filters.update(
    duration=plots.duration, state=_state, system=_system_name, date=lambda ms: summary.utc(ms)[:10]
)


def _rollers(players: list[Player], game_master: Player) -> list[Player]:
    ranked = sorted(players, key=lambda player: -player.luck.dice)
    return [player for player in (*ranked, game_master) if player.luck.dice]


def _fight_page(log: Verifier, stats: Statistics, seen: str) -> Iterator[str]:
    rollers = {roller: Player(name=roller.name, luck=luck) for roller, luck in stats.luck.items()}
    game_master = rollers.pop(GAME_MASTER, Player())
    return _PAGES.get_template("fight.html").generate(
        log=log,
        stats=stats,
        seen=seen,
        findings=log.findings,
        everyone=sorted(stats.tallies.values(), key=lambda t: (t.side != stats.party, -t.dealt, -t.taken)),
        party_ids={key for key, tally in stats.tallies.items() if tally.side == stats.party},
        rollers=_rollers(list(rollers.values()), game_master),
    )


def _campaign_page(archive: CampaignVerifier, stats: CampaignStatistics, seen: str) -> Iterator[str]:
    players = sorted(stats.players.values(), key=lambda player: (-player.dealt, -player.taken))
    findings = campaign_summary.total(archive)
    return _PAGES.get_template("campaign.html").generate(
        name=archive.found[0].name,
        stats=stats,
        seen=seen,
        findings=findings,
        remarks=campaign_summary.remarks(archive, findings),
        players=players,
        rollers=_rollers(players, stats.game_master),
    )


def write_report(source: AnyVerifier, out: IO[str]) -> Iterator[int]:
    # Whether a figure differs from the game master's is itself a secret, so each that could is marked.
    seen = "" if source.header.complete else "*"
    if isinstance(source, CampaignVerifier):
        yield from (over_all := CampaignStatistics(source)).steps()
        page = _campaign_page(source, over_all, seen)
    else:
        yield from (stats := Statistics(source)).steps()
        page = _fight_page(source, stats, seen)
    done = source.revisions
    for text in page:
        out.write(text)
        yield done
