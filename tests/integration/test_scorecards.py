"""Points tables and recalibration, on a real database."""

import json

import numpy as np
import pytest
from pytest import approx

from monitor import InputError, months
from monitor.cli import scorecard
from monitor.jobs import baseline, recalibration, registry
from tests import books
from tests.product import Lender
from tests.unit.scorecard import cards


def update(lender, spec):
    with lender.database.session() as session:
        registry.update(session, spec, "a new table")


def test_a_stored_model_keeps_its_table_and_an_edit_restates_the_month(database, tmp_path):
    lender = Lender(database, launch=False)
    update(lender, cards.model(tmp_path))
    (tmp_path / "points.csv").unlink()
    loans = books.loans(600).drop(columns=["score", "pd"])
    lender.call(baseline.set_from_file, books.launch(900).drop(columns=["score", "pd"]))
    lender.load(loans)
    first = lender.run()
    assert first["scorecard"]["scoring"]["from_table"] == 600
    assert first["stability"]["score"]["mean"]["current"] == approx(cards.score(loans).mean())
    assert len(first["stability"]["features"]["fico"]["bins"]) == 4

    update(lender, cards.model(tmp_path, cards.TABLE.replace(",500", ",510")))
    second = lender.run()
    assert second["version"] == 2
    assert second["stability"]["score"]["psi"] == approx(first["stability"]["score"]["psi"])
    assert second["stability"]["score"]["mean"]["current"] == approx(cards.score(loans).mean() + 10)


def test_a_feature_that_was_not_recorded_is_not_scored_as_missing(database, tmp_path):
    columns = {"pd": None, "score": "score"}
    lender = Lender(database, columns=columns, features={"numeric": ["fico"]})
    lender.load(books.loans(300).assign(score=lambda t: t.score.mask(t.index < 40)))
    update(lender, cards.model(tmp_path))
    result = lender.run()
    assert result["performance"]["unscored"] == 40
    assert books.check(result, "score_mismatch")["status"] == "insufficient"


def test_a_spark_model_is_told_why_it_cannot_be_recalibrated(database):
    lender = Lender(database, launch=False, source={"loans": {"spark_table": "scored"}})
    with pytest.raises(InputError, match="evaluated in Spark, and recalibration needs stored"):
        lender.call(recalibration.propose)


def test_recalibration_restores_a_book_whose_odds_doubled(
    database, database_url, monkeypatch, capsys, tmp_path
):
    settings = {
        "columns": {"pd": None, "score": "score"},
        "features": None,
        "outcome": {"window_months": 12, "pool_months": 6},
    }
    lender = Lender(database, scale=books.SCALE, **settings)
    with pytest.raises(InputError, match="no matured cohort"):
        lender.call(recalibration.propose)
    book = books.book(months.between("2022-01", "2023-01"), 3000)[["id", "date", "score", "pd"]]
    chances = 2 * book.pd / (1 + book.pd)
    book["bad"] = (np.random.default_rng(0).random(len(book)) < chances).astype(int)
    lender.load(
        book.assign(bad=book.bad.where(book.date < "2022-08")), as_of=months.first_day("2023-08")
    )

    monkeypatch.setenv("MONITOR_DATABASE_URL", database_url)
    table = tmp_path / "proposal.csv"
    scorecard.app(["recalibrate", lender.name, "-o", str(table)], standalone_mode=False)
    assert "Nothing was changed" in capsys.readouterr().out
    assert table.read_text().startswith("score,pd\n")
    scorecard.app(["recalibrate", lender.name, "--json"], standalone_mode=False)
    proposal = json.loads(capsys.readouterr().out)
    assert proposal["cohorts"] == months.between("2022-02", "2022-07")
    assert lender.model.version == 1

    lender.load(book, as_of=months.first_day("2024-02"))
    assert lender.run("2024-01")["performance"]["calibration"] > 1.5
    lender.update(scale=proposal["scale"], **settings)
    later = lender.run("2024-01")["performance"]
    assert later["cohorts"] == months.between("2022-08", "2023-01")
    assert later["calibration"] == approx(1, abs=0.05)
