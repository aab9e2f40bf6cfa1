import sqlite3
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook
from pypdf import PdfReader

import monitor
from monitor.jobs.notify import breach_letter
from monitor.store import models, runs
from monitor.store.outbox import Told
from tests import books
from tests.product import saved
from tests.unit.ridges import stories

LOANS = stories.plant(books.loans(6000))


@pytest.fixture
def loaded(cli):
    cli("model", "add", books.model_file(".", columns={"exposure": "amount"}))
    cli("baseline", "set", "loans", saved(books.launch(12_000), "launch.csv"))
    cli("load", "loans", saved(LOANS, "loans.csv"))
    return cli


def test_a_ridge_is_shown_mailed_and_exported_as_a_rule(loaded, database):
    assert "monitor run loans" in loaded("rules", "loans", status=2).err
    loaded("run", "loans")
    [rule] = loaded("rules", "loans", "--json").json
    table = sqlite3.connect(":memory:")
    LOANS.to_sql("loans", table)
    query = "select count(*), sum(bad) from loans where\n" + loaded("rules", "loans").out
    assert table.execute(query).fetchone() == (rule["loans"], rule["bads"])
    assert rule["back_test"]["bads_caught"] == pytest.approx(rule["bads"] / LOANS.bad.sum())
    loaded("rules", "loans", "-o", "rules.py")
    assert len(eval(Path("rules.py").read_text(), {"loans": LOANS})) == rule["loans"]
    loaded("rules", "loans", "--json", "--format", "sql", status=2)

    assert f"New ridge {rule['name']}, where {rule['words']}" in loaded("show", "loans").out
    with database.session() as session:
        model = models.get(session, "loans")
        evaluation = runs.evaluation(session, runs.get(session, model, None))
    told = Told(name="ridge", subject=rule["name"], news="opened", level="amber", since=books.MONTH)
    letter = breach_letter.monthly(model, evaluation, [told])
    [item] = (item for section in letter.sections for item in section.items)
    for expected in (
        rule["words"],
        "excess loss of up to",
        f"{rule['loans']} loans were scored here",
    ):
        assert expected in " ".join(item.lines)


def test_any_pair_is_drawn_and_tabled_without_a_run(loaded):
    loaded("terrain", "loans", "dti", "fico")
    maps, card = (page.extract_text() for page in PdfReader("loans-2024-06-dti-fico.pdf").pages)
    assert all(title in maps for title in ("Coverage", "Predicted", "Actual", "Gap", "outlined"))
    assert "Review rule" in card

    loaded("strategy", "loans", "fico", "term", "--target", 0.1, "--tier", 0.05, "--tier", 0.2)
    zones = pd.read_csv("loans-2024-06-fico-term.csv")
    assert (zones.loans.sum(), zones.bads.sum()) == (len(LOANS), LOANS.bad.sum())
    assert set(zones.tier.dropna()) == {*"ABC"} and zones.approved_bad_rate.max() <= 0.1
    assert "6,000 matured loans" in load_workbook("loans-2024-06-fico-term.xlsx").active["A1"].value

    for cure, *arguments in (
        ("baseline has: fico, dti, term", "terrain", "loans", "fico", "dit"),
        ("two different", "strategy", "loans", "fico", "fico"),
        ("must end in .pdf", "terrain", "loans", "fico", "dti", "-o", "map.png"),
        ("Too few loans", "terrain", "loans", "fico", "dti", "--month", "2023-01"),
        ("No cohort", "strategy", "loans", "fico", "dti", "--month", "2023-01"),
        ("write 0.05 for 5%", "strategy", "loans", "fico", "dti", "--target", 5),
    ):
        assert cure in loaded(*arguments, status=2).err
    assert loaded("history", "loans", "--json").json == []


def test_python_has_the_same_rules_and_tables(tmp_path):
    baseline = stories.fit(books.launch(12_000))
    result = baseline.evaluate(LOANS)
    assert result.evaluation.ridges[0].sql in result.rules()
    tables = baseline.strategy(LOANS, "fico", "dti", tmp_path / "zones.csv")
    assert len(pd.read_csv(tmp_path / "zones.csv")) == len(tables.x_labels) * len(tables.y_labels)
    assert baseline.terrain(LOANS, "fico", "term", tmp_path / "a.pdf").read_bytes()[:4] == b"%PDF"
    with pytest.raises(monitor.InputError, match="sql, pandas"):
        result.rules("xml")
