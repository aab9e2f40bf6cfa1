"""Files as people save them, through `check` and through `load`."""

import pytest


@pytest.fixture
def files(cli, shared):
    folder = shared / "cases" / "files"
    cli("model", "add", folder / "model.toml")
    cli("baseline", "set", "files", folder / "clean.csv")
    return folder


def check(cli, files, name, status=0):
    sources = "--baseline", files / "clean.csv", "--loans", files / name
    return cli(
        "check", files / "model.toml", *sources, "--month", "2014-10", "--json", status=status
    )


@pytest.mark.parametrize(
    ("name", "skipped"), [("export.csv", 7), ("german_excel.csv", 2), ("unicode_text.txt", 0)]
)
def test_it_gives_the_clean_files_result(cli, files, name, skipped):
    clean, checked = check(cli, files, "clean.csv").json, check(cli, files, name).json
    cli("load", "files", files / name)
    stored = cli("run", "files", "--json").json
    for result in (checked, stored):
        for part in ("status", "stability", "performance"):
            assert result[part] == clean[part]
        assert sum(result["data"]["receipts"][0]["skipped_lines"].values()) == skipped


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ambiguous_dates.csv", ["day", "month", "date_format"]),
        ("cut_off.csv", ["line 251"]),
        ("conflicting_ids.csv", ["L4603", "line 9", "line 302"]),
    ],
)
def test_it_is_refused_by_name_and_nothing_is_stored(cli, files, name, words):
    for done in (check(cli, files, name, 2), cli("load", "files", files / name, status=2)):
        assert all(word in done.err for word in [name, *words]), done.err
    assert "no loans" in cli("run", "files", status=2).err
