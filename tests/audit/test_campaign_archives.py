"""A campaign's archive holds each fight that its reader may know of, and no forger can change which."""

import io
from random import Random
from zipfile import ZIP_BZIP2, ZIP_STORED

import pytest

from tests.audit import forging, independent
from tests.audit.campaigns import KNOWN, SECRETS, unzipped, verified, zipped
from tests.audit.fights import export
from turnlog import commands
from turnlog.v1.audit_pb2 import ExportFormat
from turnlog.v1.log_pb2 import PublicRecord
from turnlog_service.audit import campaign_summary, zip_file
from turnlog_service.audit.campaign import CampaignLog
from turnlog_service.refusal import Refusal

ARCHIVES = ["archive", "player_archive", "spectator_archive"]


def refusal(data, head=None):
    with pytest.raises(Refusal) as caught:
        verified(data, head)
    return caught.value


def test_the_game_masters_holds_every_fight_as_it_exports_alone(saga):
    files = unzipped(saga.archive)
    assert forging.header(files.pop("campaign.jsonl")).head == saga.view().party.head
    present = {saga.files[kind]: key for kind, key in saga.fights.items() if kind != "deleted"}
    assert files == {file: export(saga.gm, key) for file, key in present.items()}
    parts = list(saga.gm.export_encounter(saga.id))
    assert (parts[0].file_name, parts[0].media_type) == ("saga-with-secrets.zip", "application/zip")
    assert b"".join(part.data for part in parts) == saga.archive
    assert parts[-1].done == parts[-1].total == verified(saga.archive).revisions


def test_a_players_holds_the_fights_that_ever_started_and_no_secret(saga):
    assert [log.name for log in verified(saga.player_archive).found] == ["Saga", *KNOWN]
    assert all(secret.encode() in b"".join(unzipped(saga.archive).values()) for secret in SECRETS)
    told = [export(saga.alice, saga.id, chosen) for chosen in ExportFormat.values()[2:]]
    for files in map(unzipped, (saga.player_archive, saga.spectator_archive)):
        told += [*files.values(), " ".join(files).encode()]
        for sealed in (sealed for data in files.values() for sealed in forging.read(data)):
            told += [
                sealed.public_record,
                sealed.own_view or b"",
                *(entry.stored for entry in sealed.entries),
            ]
    assert [word for word in (*SECRETS, saga.fights["prepared"]) if word.encode() in b"".join(told)] == []


@pytest.mark.parametrize("whose", ARCHIVES)
def test_verify_says_what_the_campaigns_head_does_not_vouch_for(saga, whose):
    archive = verified(getattr(saga, whose), saga.view().party.head)
    said = "\n".join(campaign_summary.lines(archive))
    assert "does not vouch for the latest revisions of: Under way." in said
    assert "so neither checked nor counted: Regretted." in said
    assert "Fight 5, Under way: 3 revisions, 2 of them vouched for" in said
    total = campaign_summary.total(archive)
    assert total.rolls["verified"] == independent.verify_campaign(getattr(saga, whose)) > 0
    assert not total.overrides.count


def test_a_kept_head_may_be_a_fights(saga):
    archive = verified(saga.player_archive, saga.gm.get_encounter(saga.fights["first"]).head)
    assert "Your head is that of revision 3 of fight 1." in "\n".join(campaign_summary.lines(archive))
    assert refusal(saga.player_archive, "0" * 64).reason == "HEAD_NOT_FOUND"


def test_what_is_secret_of_a_fight_before_its_start_verifies_but_its_lineage_is_never_secret(saga):
    made = saga.gm.create_encounter(
        campaign_id=saga.gm.create_campaign("dnd5e").campaign_id, external_ids={"a": "b"}
    )
    key = saga.gm.fork_encounter(made.encounter_id, copy=True).encounter_id
    saga.gm.submit(key, commands.configure(name="Called off"), commands.end_fight())
    for one in (made.encounter_id, key):
        for archive in (export(saga.gm, one, as_spectator=True), export(saga.gm, one)):
            assert verified(archive).findings.all_proved and independent.verify(archive) == 0
    revisions = forging.read(archive)
    record = PublicRecord.FromString(revisions[0].public_record)
    record.redacted[0].encounter_created.ClearField("parent")
    revisions[0].public_record = record.SerializeToString()
    assert (
        "not what the public record says" in forging.failure(forging.write(forging.relink(revisions))).message
    )


def forgeries(saga, whose, played):
    """Each with words that its refusal must have."""
    files, first, second = unzipped(getattr(saga, whose)), saga.files["first"], saga.files["second"]
    own, other = files["campaign.jsonl"], "spectator_archive" if whose == "archive" else "archive"
    cut = forging.write(forging.read(files[first])[:-1], like=files[first])
    yield {file: data for file, data in files.items() if file != first}, "lacks .* 'Mill'"
    yield files | {"fight-0123456789abcdef.jsonl": files[first]}, "no fight of this campaign"
    yield files | {saga.files["deleted"]: files[first]}, "no fight of this campaign"
    yield files | {first: files[second], second: files[first]}, "not the one that the campaign has|cut short"
    yield files | {first: cut}, "'Mill'.* the campaign knows of revision 3"
    yield files | {first: files[first].replace(b"takes 7", b"takes 8")}, "'Mill'.* revision 3: line"
    yield files | {first: unzipped(getattr(saga, other))[first]}, "exported for someone else"
    yield files | {first: own}, "it is a campaign's log"
    yield {"campaign.jsonl": files[first]}, "it is no campaign's log"
    yield (
        files | {"campaign.jsonl": forging.write(forging.read(own)[:-1], like=own)},
        ("no fight of this campaign" if whose != "archive" else None),
    )
    if whose == "archive":
        revisions = forging.read(files[first])
        forging.find(revisions, lambda event: event.damaged.amount == 7)[1].event.damaged.amount = 8
        yield files | {first: forging.write(forging.rehash(revisions))}, "not the one that the campaign has"
        yield files | {first: played.archive}, "not the one that the campaign has"
    else:
        yield files | {saga.files["prepared"]: files[first]}, "no fight of this campaign"
        # To lose a fight, a forger has to withhold what the campaign says of it.
        revisions = forging.read(own)
        forging.downgrade(
            *forging.find(revisions, lambda event: event.fight_reported.fight.name == "Moved in")
        )
        del files[saga.files["moved"]]
        yield files | {"campaign.jsonl": forging.write(revisions, like=own)}, "was withheld or changed"


@pytest.mark.parametrize("whose", ARCHIVES)
def test_no_fight_can_be_left_out_added_swapped_cut_or_rewritten(saga, played, whose):
    for files, words in forgeries(saga, whose, played):
        data = zipped(files)
        if words is None:
            # An earlier campaign with later fights is honest in itself. Only a kept head tells.
            assert verified(data) and refusal(data, saga.view().party.head).reason == "HEAD_NOT_FOUND"
            continue
        with pytest.raises(Refusal, match=words) as caught:
            verified(data)
        assert caught.value.reason == "ARCHIVE_DAMAGED" and caught.value.facts["file"]
        with pytest.raises((AssertionError, KeyError)):
            independent.verify_campaign(data)


def test_an_import_cannot_make_two_fights_one(saga):
    key = saga.gm.import_archive(saga.archive).encounter_id
    files = unzipped(export(saga.gm, key))
    revisions = forging.read(files["campaign.jsonl"])
    new_ids = revisions[-1].events[0].campaign_imported.encounter_ids
    del files[f"fight-{new_ids[saga.fights['first']]}.jsonl"]
    new_ids[saga.fights["first"]] = new_ids[saga.fights["second"]]
    data = zipped(files | {"campaign.jsonl": forging.write(forging.rehash(revisions))})
    assert "a new id of its own" in refusal(data).message


def test_a_file_that_is_there_twice_is_refused_since_programs_differ_on_which_they_unpack(saga):
    files, first = unzipped(saga.archive), saga.files["first"]
    for name in (first, first.upper(), f"old/{first}"):
        assert "twice" in refusal(zipped(files, (name, b"another"))).message


def test_an_archive_that_was_unpacked_and_packed_again_gives_the_same(saga):
    files = unzipped(saga.archive)
    on_a_mac = {"saga/": b"", "saga/.DS_Store": b"\0", "saga/report.html": b"<p>"}
    on_a_mac |= {f"saga/{name}": data for name, data in reversed(files.items())}
    on_a_mac |= {f"__MACOSX/saga/._{name}": b"\0" for name in files}
    on_windows = {f"saga\\{name}": data.replace(b"\n", b"\r\n") for name, data in files.items()}
    said = list(campaign_summary.lines(verified(saga.archive)))
    for data in (zipped(on_a_mac), zipped(on_windows, method=ZIP_STORED)):
        assert list(campaign_summary.lines(verified(data))) == said


def test_a_damaged_zip_is_refused_in_words(saga):
    random, small = Random(1), zipped({"campaign.jsonl": unzipped(saga.archive)["campaign.jsonl"][:900]})
    for _ in range(1500):
        data = bytearray(small)
        for at in random.choices([*range(2, 60), *range(-110, 0)], k=random.randint(1, 3)):
            data[at] = random.choice([0, 1, 255, random.randrange(256)])
        refusal(bytes(data))
    assert "cut short" in refusal(saga.archive[:-30]).message
    assert "unpack it" in refusal(zipped({"mill.jsonl": b""})).message


def test_a_zip_bomb_is_refused_unread(saga):
    files = unzipped(saga.archive)
    assert "32 times its size" in refusal(zipped(files | {saga.files["first"]: bytes(2**25)})).message
    assert "Deflate" in refusal(zipped(files, method=ZIP_BZIP2)).message
    assert "has no campaign.jsonl" in refusal(zipped({f"{n:0200}": b"" for n in range(9000)})).message
    assert "blank lines" in refusal(zipped(files | {"campaign.jsonl": b"\n" * 2**23})).message


def test_no_revision_in_a_zip_is_read_past_its_limit(saga, monkeypatch):
    monkeypatch.setattr(CampaignLog, "most_revision_bytes", 1000)
    assert "revision 1: it has more than 1,000 bytes" in refusal(saga.archive).message


def test_a_log_that_packs_too_well_is_padded_so_that_it_is_taken_for_no_bomb():
    writer, content = zip_file.ZipWriter(), b"x" * 2**25
    writer.begin("campaign.jsonl")
    data = writer.write(content) + b"".join(writer.finish())
    assert zip_file.archives_in(io.BytesIO(data))["campaign.jsonl"]().read1(4) == b"xxxx"
    assert unzipped(data)["campaign.jsonl"] == content and len(data) < len(content) / 32
