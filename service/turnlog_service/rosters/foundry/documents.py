"""What Foundry's documents have in common, in every game system."""

import re

from turnlog_service.rosters import markup
from turnlog_service.rosters.records import Record

WEAPON_TAGS = {"mgc": "magical", "sil": "silvered", "ada": "adamantine"}
_LINK = re.compile(r"[@&]\w{1,20}+\[([^\[\]]{0,300}+)\](?:\{([^{}]{0,200}+)\})?")


def system_of(document: Record) -> Record:
    """Before version 10 it was called `data`."""
    return document["system"] or document["data"]


def items_of(actor: Record, *types: str) -> list[Record]:
    return [item for item in actor["items"].items if item["type"].text in types]


def description(item: Record) -> str:
    """Without its HTML. Its links are still in it."""
    given = system_of(item)["description"]
    return markup.without_tags((given["value"] or given).text)


def without_links(text: str) -> str:
    """`@UUID[….Item.Prone]` and `&Reference[prone apply=false]` are shown by their label or their last
    word."""
    text = _LINK.sub(lambda link: link[2] or re.sub(r" \w+=.*", "", link[1].rpartition(".")[2]), text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
