def test_only_an_archive_holds_secrets_unless_they_are_asked_for(gm, tmp_path):
    gm("new -s dnd5e", "add Ada --pc", "add Lurker --hidden", "start")

    def names_the_hidden(name, *words):
        gm([*words, "-o", str(tmp_path / name)])
        return "Lurker" in (tmp_path / name).read_text(encoding="utf-8")

    assert names_the_hidden("whole.jsonl", "export")
    for name in ("report.html", "told.txt", "events.csv"):
        assert not names_the_hidden(name, "export")
    assert names_the_hidden("asked.html", "export", "--secrets")
    archive = str(tmp_path / "whole.jsonl")
    assert not names_the_hidden("offline.txt", "transcript", archive)
    assert names_the_hidden("asked.txt", "transcript", archive, "--secrets")
    assert "Give one of them" in gm.refused("export --secrets --as-spectator")
