"""A fight's report, and the sums that it and the spreadsheets give."""

import io
import re

import pytest

from tests.audit import forging
from tests.audit.fights import FORMULA, SCRIPT, document, export, play, rows
from tests.audit.pages import opened
from turnlog import commands
from turnlog.v1 import audit_pb2 as pb
from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet
from turnlog.v1.command_pb2 import OUTCOME_HIT, OUTCOME_MISS
from turnlog_service import charts
from turnlog_service.audit.statistics import Roller, Statistics
from turnlog_service.audit.totals import Luck
from turnlog_service.audit.verify import Verifier


def statistics(archive):
    stats = Statistics(Verifier(io.BytesIO(archive)))
    list(stats.steps())
    return stats


@pytest.fixture
def duel(owner):
    """It is Ada's turn, against an imp who resists fire and has a hidden friend."""
    actions = [
        Action(name="Torch", attack_bonus=0, damage="1d10[fire]"),
        Action(name="Bless", concentration=True, healing="1", effects=[{"name": "Bless"}]),
    ]
    ada = Sheet(name="Ada", max_hp=50, armor_class=10, player_character=True, actions=actions)
    ada.concentration_bonus = 0
    entries = [
        Entry(id="ada", sheet=ada, initiative=20),
        Entry(
            id="imp", sheet=Sheet(name="Imp", max_hp=50, armor_class=10, resistances=["fire"]), initiative=9
        ),
        Entry(id="spy", sheet=Sheet(name="Spy", max_hp=50, visibility=VISIBILITY_HIDDEN), initiative=1),
    ]
    start = [commands.add_combatants(*entries), commands.start_fight()]
    return owner.create_encounter("dnd5e", commands=start).encounter_id


def use(owner, key, name, *targets, **options):
    return owner.use_action(key, owner.get_encounter(key).turn, name, *targets, **options)


def test_statistics_count_the_play_that_stands(owner):
    imp = Entry(id="imp", sheet=Sheet(name="Imp", max_hp=20, resistances=["fire"]))
    mage = Entry(id="mage", sheet=Sheet(name="Mage", max_hp=10, player_character=True))
    key = owner.create_encounter("adnd2e", commands=[commands.add_combatants(imp, mage)]).encounter_id
    owner.start_fight(key)
    owner.declare(key, "mage", {"name": "Sleep", "casting_time": 9})
    owner.declare(key, "imp", {"weapon": "dagger"})
    owner.roll_due(key, combatant_id="mage", faces=[10])
    play(owner, key, 1, damage="")
    owner.damage(key, "imp", 10, "fire", source_id="mage")
    owner.damage(key, "imp", 7, source_id="mage")
    owner.undo(key)
    owner.damage(key, "mage", 3, source_id="imp")
    owner.heal(key, "mage", 8, source_id="mage")
    stats = statistics(export(owner, key))
    sums = {key: (t.dealt, t.taken, t.regained, t.healing_given) for key, t in stats.tallies.items()}
    assert sums == {"imp": (3, 5, 0, 0), "mage": (5, 3, 3, 3)}
    assert stats.hardest_hit == (5, "Mage on Imp")
    assert [(lost.round, lost.text) for lost in stats.lost_spells] == [
        (1, "Mage loses Sleep when struck by Imp.")
    ]
    assert stats.luck[Roller("Mage", "mage")].faces == {10: {10: 1}}


def test_a_turns_time_is_its_median(played):
    revisions = forging.read(played.archive)
    turns = 0
    for event in (event for sealed in revisions for event in sealed.events):
        turns += event.HasField("turn_began")
        event.time_ms = turns * 100_000 + event.HasField("turn_ended") * 42_000
    tally = statistics(forging.write(forging.rehash(revisions))).tallies["aria"]
    tally.turn_times[3_600_000] += 1
    assert tally.turn_ms(0.5) == 42_000


def test_a_report_can_be_made_of_an_empty_fight_and_of_unknown_hit_points(owner):
    key = owner.create_encounter("advancer").encounter_id
    assert b"Nobody has joined" in export(owner, key, pb.EXPORT_FORMAT_REPORT)
    owner.add_combatants(key, Entry(id="x", sheet=Sheet(name="X")), Sheet(name="Y", max_hp=0))
    owner.submit(key, commands.damage("x", 3), commands.roll_dice("1d1+1d2+1d100+2d1000000"))
    assert b"bloodied" in export(owner, key, pb.EXPORT_FORMAT_REPORT)


def test_hits_misses_and_damage_count_as_last_ruled_in_the_report_and_the_spreadsheet(owner, duel):
    for faces in ([15, 8], [3], [12, 10]):
        use(owner, duel, "Torch", "imp", faces=faces)
    owner.overrule(duel, OUTCOME_MISS)
    owner.overrule(duel, OUTCOME_HIT)
    owner.undo(duel)
    owner.record_action(
        duel, owner.get_encounter(duel).turn, "ada", "attack", target_ids="imp", outcome=OUTCOME_HIT
    )
    owner.heal(duel, "imp", 9)
    archive = export(owner, duel)
    ada = (stats := statistics(archive)).tallies["ada"]
    assert (ada.hits, ada.misses, ada.dealt, stats.hardest_hit) == (2, 2, 4, (4, "Ada on Imp"))

    def standing(archive, kinds, *columns):
        found = rows(archive, pb.EXPORT_FORMAT_EVENTS_CSV)
        found = [
            row for row in found if row["kind"] in kinds and "yes" not in (row["undone"], row["overruled"])
        ]
        return [[row[column] for column in columns] for row in found]

    hit = ("source", "target", "damage_dealt", "damage_taken", "damage_type", "hp_after")
    assert standing(archive, ["damaged"], *hit) == [["Ada", "Imp", "8", "4", "fire", "46"]]
    assert standing(archive, ["judged", "overruled"], "outcome") == [["hit"], ["miss"], ["miss"]]
    assert standing(archive, ["healed"], "healing", "temporary_hp") == [["4", ""]]
    public = export(owner, duel, as_spectator=True)
    assert standing(public, ["damaged"], *hit) == [["Ada", "Imp", "8", "", "fire", ""]]


@pytest.mark.parametrize("as_spectator", [False, True])
def test_concentration_counts_when_it_is_broken_and_not_when_it_is_given_up(owner, duel, as_spectator):
    def concentrate(name, who="ada"):
        view = owner.apply_effect(duel, name, ["ada", "imp"], source_id=who, concentration=True).view
        return next(effect.id for effect in view.combatants[0].effects if effect.name == name)

    def fail_the_check():
        (prompt,) = (p for p in owner.get_encounter(duel).prompts if "concentration" in p.text)
        owner.roll_due(duel, prompt_id=prompt.id, faces=[1])

    concentrate("Replaced")
    owner.remove_effect(duel, concentrate("Dismissed"), end_concentration=True)
    concentrate("Replaced by an action")
    use(owner, duel, "Bless", "ada")
    owner.drop_concentration(duel, "ada")
    concentrate("Given back")
    use(owner, duel, "Torch", "ada", faces=[15, 2])
    fail_the_check()
    owner.overrule(duel, OUTCOME_MISS)
    concentrate("Haste")
    owner.damage(duel, "ada", 2)
    fail_the_check()
    concentrate("Darkness", "imp")
    owner.damage(duel, "imp", 99)
    archive = export(owner, duel, as_spectator=as_spectator)
    stats = statistics(archive)
    told = ["Ada loses concentration on Haste.", "Imp loses concentration on Darkness."]
    assert [lost.text for lost in stats.lost_spells] == told
    assert [stats.tallies[key].concentration_broken for key in ("ada", "imp")] == [1, 1]
    assert told[0] in document(archive, pb.EXPORT_FORMAT_REPORT)


def test_each_headline_figure_that_secrets_can_change_is_marked(owner, duel, browser):
    use(owner, duel, "Torch", "imp", faces=[15, 8])
    owner.submit(duel, commands.damage("spy", "1d4+20", source_id="ada"), commands.heal("ada", 1))
    play(owner, duel, 4, damage="")
    owner.end_fight(duel)

    def figures(**options):
        with opened(browser, export(owner, duel, pb.EXPORT_FORMAT_REPORT, **options)) as page:
            text = " ".join(page.locator("h1 + p, .seal, .figure b").all_inner_texts())
            return re.findall(r"(\d+)(?: [a-z]+)?(\*?)", text), page.locator("header").inner_text()

    (whole, plain), (public, explained) = figures(), figures(as_spectator=True)
    marks = [mark for (true, _), (shown, mark) in zip(whole, public, strict=True) if shown != true]
    assert len(marks) >= 6 and set(marks) == {"*"}
    assert "*" not in plain and "* As far as the spectator saw" in explained


@pytest.mark.parametrize(
    ("faces", "verdict"),
    [
        ([20] * 7, "too few to tell"),
        (list(range(1, 21)) * 5, "as expected"),
        # The mean of 100 fair d20 has a standard deviation of 0.577, so 1.96 of them end at 11.63.
        ([11] * 40 + [12] * 60, "as expected"),
        ([11] * 30 + [12] * 70, "running high"),
        ([9] * 100, "running low"),
    ],
)
def test_luck_is_told_from_chance_at_95_percent(faces, verdict):
    halves = Luck(), Luck()
    for index, face in enumerate(faces):
        halves[index % 2].count(20, face)
    halves[0].add(halves[1])
    assert halves[0].verdict == verdict


def test_bars_and_their_intervals_are_drawn_to_one_scale(browser):
    text = """{% extends "charts/page.html" %}{% import "charts/charts.html" as charts %}
    {% block title %}{% endblock %}{% block header %}{% endblock %}
    {% block main %}{{ charts.bars(rows, [("one", "red"), ("two", "blue")]) }}{% endblock %}"""
    found = [("A", [charts.Bar(4, "four", 2, 10), charts.Bar(5)])]
    html = charts.environment("turnlog_service.audit").from_string(text).render(rows=found)
    with opened(browser, html.encode()) as page:
        track, *parts = (part.bounding_box() for part in page.locator(".bars :is(dd, i, u)").all())
        assert page.locator(".bars span").all_inner_texts() == ["four", "5"]
    spans = [(box["x"] - track["x"], box["x"] + box["width"] - track["x"]) for box in parts]
    assert [tuple(round(10 * end / track["width"]) for end in span) for span in spans] == [
        (0, 4),
        (2, 10),
        (0, 5),
    ]


def test_the_report_is_small_and_self_contained_and_names_stay_text(played, browser):
    html = document(played.player_archive, pb.EXPORT_FORMAT_REPORT).encode()
    assert len(html) < 150_000
    with opened(browser, html) as page:
        names = page.locator("#hit-points h3 bdi").all_inner_texts()
        assert {SCRIPT, FORMULA, "Aria", "Ogre"} < set(names)
        assert page.locator("#hit-points .data .area").count() == len(names)
        for section in ("damage", "healing", "attacks", "dice"):
            bars = page.locator(f"#{section} :is(.bars i, .data rect)").all()
            assert max(bar.bounding_box()["width"] for bar in bars) > 5
        assert page.locator("#timeline details").count() == played.view.round
        assert played.view.head in page.locator("#proof").inner_text()
