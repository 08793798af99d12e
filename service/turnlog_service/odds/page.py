"""A simulation's results as one self-contained HTML page."""

from collections import Counter

from turnlog.v1.odds_pb2 import Estimate, SimulateResponse
from turnlog_service import charts
from turnlog_service.odds import measures
from turnlog_service.odds.scenario import Scenario


def _bar(estimate: Estimate | None, is_share: bool) -> charts.Bar:
    text = measures.worded(estimate, is_share).partition(" ")[0]
    return charts.Bar(estimate.value, text, estimate.low, estimate.high) if estimate else charts.Bar(0, text)


_PAGES = charts.environment("turnlog_service.odds")
_PAGES.globals.update(measures=measures, bar=_bar)


def render(response: SimulateResponse, scenario: Scenario, seed: int) -> str:
    sides: dict[str, Counter[str]] = {}
    for who in scenario.sample.standing():
        sides.setdefault(who.side, Counter())[who.group or who.name] += 1
    return _PAGES.get_template("simulation.html").render(
        response=response,
        results=response.results,
        sides=sides,
        ruleset=scenario.rules.ruleset.name,
        seed=seed,
    )
