import subprocess
import sys
from pathlib import Path

import pytest

from tests import books
from tests.product import saved


@pytest.fixture
def loaded(cli):
    cli("model", "add", books.model_file("."))
    cli("baseline", "set", "loans", saved(books.launch(), "launch.csv"), "--sample", "holdout")
    cli("load", "loans", saved(books.loans(900), "loans.csv"))
    return cli


def test_a_correction_adds_a_version_and_diff_says_what_moved_and_why(loaded):
    loaded("run", "loans")
    loaded("load", "loans", "loans.csv")
    assert "no version was added" in loaded("run", "loans").err
    assert "nothing changed" in loaded("diff", "loans", "--month", "2024-06").out
    loaded("load", "loans", saved(books.loans(900).assign(term="60"), "fix.csv"))
    loaded("run", "loans", "--fail-on", "red", status=3)
    history = loaded("history", "loans", "--json").json
    assert [(run["month"], run["version"]) for run in history] == [("2024-06", 1), ("2024-06", 2)]
    moved = loaded("diff", "loans", "--month", "2024-06").out
    assert "to red" in moved and "fix.csv" in moved and "PSI of term" in moved
    assert "PSI of dti" not in moved
    assert loaded("show", "loans", "--version", 1, "--json").json["status"] == history[0]["status"]


def test_a_report_is_rendered_once_and_its_bytes_are_then_the_record(loaded, monkeypatch):
    loaded("run", "loans")
    loaded("report", "loans", "--month", "2024-06", "-o", "first.pdf")
    monkeypatch.setattr("monitor.report.pdf.render", pytest.fail)
    loaded("report", "loans")
    assert Path("first.pdf").read_bytes() == Path("loans-2024-06-v1.pdf").read_bytes()
    assert Path("first.pdf").read_bytes().startswith(b"%PDF")


def test_several_files_load_together_or_not_at_all(loaded):
    july = saved(books.loans(100, "2024-07"), "july.csv")
    Path("bad.csv").write_text("id,date,pd,fico,dti,term\n1,2024-08-01,0.1,lots,1,36\n")
    refusal = loaded("load", "loans", july, "bad.csv", status=2).err
    assert all(word in refusal for word in ("bad.csv", "line 2", "fico", "lots"))
    assert "100 new" in loaded("load", "loans", july, "--dry-run").err
    assert loaded("run", "loans", "--json").json["month"] == "2024-06"
    assert "100 new" in loaded("load", "loans", july).err


def test_check_prints_only_json_and_needs_no_database(cli, monkeypatch):
    monkeypatch.setenv("MONITOR_DATABASE_URL", "not a database")
    files = saved(books.launch(), "launch.csv"), saved(books.loans(900, shift=1), "loans.csv")
    command = ["check", books.model_file("."), "--baseline", files[0], "--loans", files[1]]
    result = cli(*command, "--json").json
    assert (result["status"], result["version"], result["trend"]) == ("red", None, [])
    assert "RED" in cli(*command, "--fail-on", "amber", status=3).out


def test_models_are_listed_changed_and_retired(loaded):
    changed = books.model_file(".", title="[bold]Cards\x1b[2J")
    assert "model update" in loaded("model", "add", changed, status=2).err
    assert "--reason" in loaded("model", "update", changed, status=2).err
    loaded("model", "update", changed, "--reason", "A title")
    loaded("model", "retire", "loans", "--last-month", "2024-06")
    listed = loaded("model", "list").out
    assert "[bold]Cards?[2J" in listed and "2024-06" in listed
    assert "A title" in loaded("model", "show", "loans").out


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("run laons", "Did you mean loans"),
        ("run loans --month June", "YYYY-MM"),
        ("run loans --month 2999-01", "has not begun"),
        ("show loans --month 2024-06", "monitor run loans"),
        ("load loans nowhere.csv", "nowhere.csv"),
        ("load loans loans.csv --as-of yesterday", "YYYY-MM-DD"),
        ("load loans --void 2", "--reason"),
        ("baseline set loans launch.csv", "--reason"),
        ("baseline set loans --from 2020-01 --to 2020-02 --reason x", "has none"),
        ("model add nowhere.toml", "cannot read"),
    ],
)
def test_a_mistake_gets_exit_2_and_its_cure(loaded, command, cure):
    done = loaded(*command.split(), status=2)
    assert cure in done.err and not done.out


def test_help_imports_nothing_heavy():
    code = "import sys, monitor.cli; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "sqlalchemy", "psycopg", "rich"}.intersection(imported)
