import json
from datetime import date, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import monitor
from tests import books

LAUNCH, LOANS = books.launch(), books.book(["2024-05", "2024-06"], 1000)
BASELINE = monitor.Baseline.fit(books.model(), LAUNCH)


def figures(result):
    return {key: result[key] for key in ("checks", "stability", "performance", "terrains")}


@pytest.mark.parametrize("kind", ["polars", "arrow", "csv", "parquet"])
def test_every_kind_of_table_gives_the_same_result(kind, tmp_path):
    def convert(table, name):
        if kind in ("polars", "arrow"):
            return pl.from_pandas(table) if kind == "polars" else pa.table(table)
        path = tmp_path / f"{name}.{kind}"
        getattr(table, f"to_{kind}")(path, index=False)
        return path

    result = books.evaluate(books.model(), convert(LAUNCH, "launch"), convert(LOANS, "loans"))
    assert figures(result) == figures(BASELINE.evaluate(LOANS).to_dict())


def test_the_default_month_is_the_latest_and_the_others_are_counted():
    result = BASELINE.evaluate(LOANS).to_dict()
    assert (result["model"], result["month"], result["version"]) == ("loans", "2024-06", None)
    assert result["data"]["left_out"] == {"other_months": 1000}


def test_outcomes_may_come_apart_in_any_order_and_strays_are_counted():
    outcomes = pd.concat([LOANS[["id", "bad"]][::-1], pd.DataFrame({"id": ["x"], "bad": [1]})])
    result = BASELINE.evaluate(LOANS.drop(columns="bad"), outcomes=outcomes).to_dict()
    assert figures(result) == figures(BASELINE.evaluate(LOANS).to_dict())
    assert result["data"]["unmatched_outcomes"] == 1


@pytest.mark.parametrize(
    ("only", "names"),
    [
        ("stability", {"score_psi", "ks_distance", "feature_psi"}),
        (["ranking"], {"ks_drop", "gini_drop", "outcome_coverage"}),
        (["calibration"], {"calibration", "outcome_coverage"}),
    ],
)
def test_only(only, names):
    result = BASELINE.evaluate(LOANS, only=only).to_dict()
    assert {check["name"] for check in result["checks"]} == names
    assert (result["performance"] is None) == (only == "stability") == bool(result["stability"])
    assert result["terrains"] == []


@pytest.mark.parametrize("day", ["2025-06-30", date(2025, 6, 30), datetime(2025, 6, 30, 9)])
def test_a_day_may_be_text_or_a_date_and_a_month_a_period(day):
    baseline = monitor.Baseline.fit(books.model(outcome={"window_months": 12}), LAUNCH)
    result = baseline.evaluate(LOANS, pd.Period("2025-06"), as_of=day, only="ranking")
    assert result.to_dict()["performance"]["loans"] == 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["speed"]}, "choose one or more of stability"),
        ({"only": []}, "choose one or more"),
        ({"month": 202406}, "YYYY-MM"),
        ({"as_of": 5}, "YYYY-MM-DD"),
        ({"as_of": "2999-01-01"}, "future"),
        ({"loans": LOANS.assign(pd=LOANS.pd * 100)}, "looks like a percentage"),
    ],
)
def test_a_bad_argument_is_an_input_error(options, message):
    with pytest.raises(monitor.InputError, match=message):
        BASELINE.evaluate(**{"loans": LOANS} | options)


def test_a_baseline_needs_a_model_and_a_known_kind_of_sample():
    with pytest.raises(monitor.InputError, match=r"Spec\.load"):
        monitor.Baseline.fit("model.toml", LAUNCH)
    with pytest.raises(monitor.InputError, match="holdout"):
        monitor.Baseline.fit(books.model(), LAUNCH, sample="test")


def test_a_result_holds_no_loans_so_it_hardly_grows_with_the_book():
    results = (BASELINE.evaluate(books.loans(count)) for count in (1000, 100_000))
    small, large = (json.dumps(result.to_dict()) for result in results)
    assert len(large) < 2 * len(small)
    assert "2024-06-999" not in small


@pytest.mark.parametrize("name", ["lc2007", "lc2014"])
def test_real_loans_match_figures_computed_apart(shared, name):
    folder = shared / "data" / name
    expected = json.loads((folder / "expected.json").read_text())
    baseline = monitor.Baseline.fit(
        monitor.Spec.load(folder / "model.toml"), folder / "launch.csv.gz"
    )
    outcomes = folder / "outcomes.csv.gz" if name == "lc2007" else None
    for month in sorted(expected["months"])[::-2][:3]:
        result = baseline.evaluate(
            folder / "live.csv.gz",
            month,
            outcomes=outcomes,
            only=["stability", "ranking", "calibration"],
        ).to_dict()
        stability, performance = map(expected["months"][month].get, ("stability", "performance"))
        assert result["stability"]["score"]["psi"] == pytest.approx(stability["score_psi"])
        for feature, psi in stability["feature_psi"].items():
            assert result["stability"]["features"][feature]["psi"] == pytest.approx(psi)
        for key in ("loans", "bads", "expected_bads", "auc", "ks"):
            assert result["performance"][key] == pytest.approx(performance[key])
        assert result["status"] == ("green" if name == "lc2014" else "red")
        assert (books.check(result, "ks_drop")["status"] == "red") or month != "2011-10"
