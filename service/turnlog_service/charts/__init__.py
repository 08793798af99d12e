"""What every self-contained page shares: its frame, its styles and its charts. Nothing here knows of fights.

A page's template extends `charts/page.html`, and imports the macros of `charts/charts.html`. A chart
stretches to any width while its text keeps its size, so it can be read on a phone.
"""

from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader, StrictUndefined


class Bar(NamedTuple):
    value: float
    # Written at its end. Empty gives the value.
    text: str = ""
    # An interval, drawn as a line with a tick at each end.
    low: float = 0
    high: float = 0


def environment(package: str) -> Environment:
    """For the pages in a package's `templates` folder."""
    shared = PrefixLoader({"charts": PackageLoader(__name__, "")})
    pages = Environment(
        loader=ChoiceLoader([PackageLoader(package), shared]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["n"] = "{:,}".format
    pages.filters["percent_of"] = lambda value, whole: f"{100 * value / (whole or 1):.4g}%"
    return pages
