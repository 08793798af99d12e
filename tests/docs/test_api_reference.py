import re
import runpy
from pathlib import Path

import pytest

from turnlog.v1 import service_pb2

GENERATOR = runpy.run_path(str(Path(__file__).parents[2] / "proto/reference.py"))


@pytest.fixture(scope="module")
def reference():
    return GENERATOR["reference"]()


def test_every_call_is_listed_with_its_meaning(reference):
    listed = re.findall(r"^\| `([A-Z]\w+)` \| .*Request.* \| .*Response.* \| \S", reference, re.M)
    assert listed == list(service_pb2.DESCRIPTOR.services_by_name["EncounterService"].methods_by_name)


def test_every_link_leads_to_one_heading(reference):
    anchors = [re.sub(r"\W", "", title.lower()) for title in re.findall(r"^#+ (.*)", reference, re.M)]
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r"\]\(#(.*?)\)", reference)) <= set(anchors)


def test_comments_maps_lists_and_nested_types_are_carried_over(tmp_path):
    (tmp_path / "turnlog/v1").mkdir(parents=True)
    (tmp_path / "turnlog/v1/bag.proto").write_text("""
        syntax = "proto3";
        package turnlog.v1;
        // Holds
        // things.
        message Bag {
          enum Size {
            // Tiny.
            SIZE_UNSPECIFIED = 0;
          }
          // Gold | silver.
          map<string, uint32> coins = 1;
          repeated Size sizes = 2;
          optional sint32 weight = 3;
        }""")
    lines = GENERATOR["reference"](tmp_path).splitlines()
    assert {
        "Holds things.",
        r"| `coins` | map of string to uint32 | Gold \| silver. |",
        "| `sizes` | list of [Bag.Size](#bagsize) |  |",
        "| `weight` | *optional* sint32 |  |",
        "### Bag.Size",
        "| `SIZE_UNSPECIFIED` | 0 | Tiny. |",
    } <= set(lines)
