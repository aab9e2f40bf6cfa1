import tracemalloc
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import monitor
from monitor import rows
from monitor.analysis.loans import Label
from monitor.analysis.outcomes import Sightings
from tests import books

STATUSES = {
    "column": "status",
    "window_months": 12,
    "bad": ["Default"],
    "good": ["Current"],
    "closed": ["Paid"],
    "indeterminate": ["Late"],
}
TEXT = books.model(outcome=STATUSES)
FLAG = books.model(outcome={"window_months": 12})
GOOD, BAD, UNKNOWN = Label.GOOD, Label.BAD, Label.UNKNOWN


def day(text):
    return text and date.fromisoformat(text)


def label(spec, *seen, scored="2023-01-15"):
    """What one loan was, given each load's (status, as-of, bad date)."""
    sightings = Sightings(spec)
    for status, as_of, bad_date in ((*sighting, None, None)[:3] for sighting in seen):
        row = {"id": "a", "date": day(scored), "status": status}
        row |= {"as_of": day(as_of), "bad_date": day(bad_date)}
        sightings.add(pa.RecordBatch.from_pylist([row], rows.OUTCOMES))
    loan = pa.record_batch({"id": ["a"], "date": pa.array([day(scored)], pa.date32())})
    return Label(sightings.label(loan)["outcome"][0].as_py())


# The window closes on 2024-01-15, and 45 days later is 2024-02-29.
RULES = {
    "never seen": ([], UNKNOWN),
    "blank": ([(None, "2024-06-01")], UNKNOWN),
    "current a day early": ([("Current", "2024-01-14")], UNKNOWN),
    "current on the last day": ([("Current", "2024-01-15")], GOOD),
    "current seen again is news": ([("Current", "2023-06-01"), ("Current", "2024-02-01")], GOOD),
    "closed early": ([("Paid", "2023-03-01")], GOOD),
    "closed with no day": ([("Paid",)], GOOD),
    "bad date on the last day": ([("Default", None, "2024-01-15")], BAD),
    "bad date after the window": ([("Default", None, "2024-01-16")], GOOD),
    "bad date seen years later": ([("Default", "2026-01-01", "2023-06-01")], BAD),
    "cured, with its bad date": ([("Current", "2024-02-01", "2023-06-01")], BAD),
    "cured, and its bad date blanked": (
        [("Default", "2023-07-01", "2023-06-01"), ("Paid", "2024-02-01")],
        BAD,
    ),
    "bad date withdrawn by a correction": (
        [("Default", "2024-02-01", "2023-06-01"), ("Current", "2024-02-01")],
        GOOD,
    ),
    "bad date moved by a later sighting": (
        [("Default", "2024-06-01", "2024-03-01"), ("Default", "2024-05-01", "2023-06-01")],
        GOOD,
    ),
    "no as-of is the most recent": (
        [("Default", "2024-06-01", "2024-03-01"), ("Default", None, "2023-06-01")],
        BAD,
    ),
    "bad on the last day of grace": ([("Default", "2024-02-29")], BAD),
    "bad first seen too late": ([("Default", "2024-03-01")], UNKNOWN),
    "late bad, last good in the window": (
        [("Current", "2023-12-01"), ("Default", "2024-06-01")],
        UNKNOWN,
    ),
    "late bad, good since the window": (
        [("Current", "2024-02-01"), ("Default", "2024-06-01")],
        GOOD,
    ),
    "a bad stays bad": ([("Default", "2023-06-01"), ("Current", "2024-02-01")], BAD),
    "a bad stays bad when repaid": ([("Paid", "2024-02-01"), ("Default", "2023-06-01")], BAD),
    "a tie goes to the later load": ([("Default", "2024-02-01"), ("Current", "2024-02-01")], GOOD),
    "a tie, the other way": ([("Current", "2024-02-01"), ("Default", "2024-02-01")], BAD),
    "indeterminate": ([("Late", "2024-02-01")], Label.INDETERMINATE),
    "stale indeterminate": ([("Late", "2023-06-01")], UNKNOWN),
    "indeterminate that cured": ([("Late", "2023-06-01"), ("Current", "2024-02-01")], GOOD),
}


@pytest.mark.parametrize("rule", RULES)
def test_text_statuses(rule):
    seen, expected = RULES[rule]
    assert label(TEXT, *seen) == expected


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ([("1",)], BAD),
        ([("TRUE", "2026-01-01")], BAD),
        ([("1", None, "2024-05-01")], GOOD),
        ([("0.0", "2024-01-15")], GOOD),
        ([("0", "2023-12-31")], UNKNOWN),
        ([("1", "2024-05-01"), ("0", "2024-02-01")], BAD),
        ([("0", "2024-05-01"), ("1", "2024-02-01")], GOOD),
    ],
)
def test_a_flag_means_bad_within_the_window(seen, expected):
    assert label(FLAG, *seen) == expected


def test_with_no_window_the_latest_status_is_final_and_dates_are_ignored():
    spec = books.model(outcome=STATUSES | {"window_months": 0})
    assert label(spec, ("Current",)) == GOOD
    assert label(spec, ("Default", None, "2026-01-01")) == BAD
    assert label(spec, ("Current", "2024-01-01"), ("Default", "2023-02-01")) == GOOD


@pytest.mark.parametrize(
    ("scored", "last_day", "too_late"),
    [
        ("2023-01-31", "2023-02-28", "2023-03-01"),
        ("2024-01-31", "2024-02-29", "2024-03-01"),
        ("2023-02-28", "2023-03-28", "2023-03-29"),
        ("2023-12-31", "2024-01-31", "2024-02-01"),
    ],
)
def test_a_window_from_a_month_end(scored, last_day, too_late):
    spec = books.model(outcome=STATUSES | {"window_months": 1})
    assert label(spec, ("Default", None, last_day), scored=scored) == BAD
    assert label(spec, ("Default", None, too_late), scored=scored) == GOOD


def test_a_recurring_account_is_not_bad_for_an_earlier_default():
    spec = books.model(kind="behaviour", outcome=STATUSES)
    assert label(spec, ("Current", "2024-02-01", "2022-06-01")) == GOOD
    assert label(spec, ("Current", "2024-02-01", "2023-06-01")) == BAD


def with_statuses(loans):
    return loans.assign(status=loans.bad.map({0: "Current", 1: "Default"})).drop(columns="bad")


LAUNCH = with_statuses(books.launch(6000))
COHORT = with_statuses(books.loans(6000, "2023-06"))
LIVE = pd.concat([COHORT, books.loans(500).drop(columns="bad")])
PERFORMANCE = ("ks_drop", "gini_drop", "calibration", "outcome_coverage")


def statuses(result):
    return [books.check(result, name)["status"] for name in PERFORMANCE]


def test_loans_that_stay_current_are_good_once_seen_after_the_window():
    result = books.evaluate(TEXT, LAUNCH, LIVE, as_of="2024-06-30")
    assert statuses(result) == ["green"] * 4
    assert (result["performance"]["loans"], result["stability"]["loans"]) == (6000, 500)


def test_an_export_that_is_months_old_is_never_green():
    result = books.evaluate(TEXT, LAUNCH, LIVE, as_of="2024-03-31")
    assert statuses(result) == ["insufficient"] * 4
    assert result["status"] == "insufficient"
    assert result["performance"]["unknown"] == (COHORT.status == "Current").sum()


def test_the_as_of_is_never_guessed_and_an_unlisted_status_is_refused():
    with pytest.raises(monitor.InputError, match="as_of"):
        books.evaluate(TEXT, LAUNCH, LIVE)
    with pytest.raises(monitor.InputError, match="Fraud"):
        books.evaluate(TEXT, LAUNCH, COHORT.assign(status="Fraud"), as_of="2024-06-30")


def test_performance_pools_the_cohorts_that_end_a_window_back():
    spec = books.model(outcome={"window_months": 12, "pool_months": 3})
    loans = books.book(["2023-03", "2023-04", "2023-05", "2023-06", "2023-07"], 100)
    baseline = monitor.Baseline.fit(spec, books.launch())
    due = baseline.evaluate(loans, "2024-06", as_of="2024-08-01").to_dict()
    assert due["performance"]["cohorts"] == ["2023-04", "2023-05", "2023-06"]
    assert (due["performance"]["loans"], due["stability"]["loans"]) == (300, 0)
    early = baseline.evaluate(loans, "2023-07", as_of="2024-08-01").to_dict()
    assert early["performance"] is None
    assert statuses(early) == ["not_due"] * 4


@pytest.mark.parametrize(
    ("pds", "blanks", "light"),
    [
        (0.2, 50, "green"),
        (0.2, 51, "insufficient"),
        (0.02, 10, "green"),
        (0.02, 11, "insufficient"),
    ],
)
def test_unknowns_are_held_to_a_twentieth_of_loans_and_half_the_expected_bads(pds, blanks, light):
    loans = books.table(pd=pds, bad=[None] * blanks + [1] * 20 + [0] * (980 - blanks))
    spec = books.model(features=None)
    check = books.check(books.evaluate(spec, books.launch(), loans), "outcome_coverage")
    assert (check["status"], check["value"]) == (light, blanks / 1000)


def test_indeterminate_and_unscored_loans_are_left_out_and_counted():
    loans = books.table(pd=[0.1] * 9 + [None], bad=[0] * 5 + [1, 2, 2, 2, 1])
    spec = books.model(features=None, outcome={"indeterminate": [2]})
    result = books.evaluate(spec, books.launch(), loans)
    counts = [result["performance"][key] for key in ("loans", "bads", "indeterminate", "unscored")]
    assert counts == [6, 1, 3, 1]
    assert result["stability"]["score"]["bins"][-1]["label"] == "missing"


def test_an_open_baseline_has_no_drop_checks_yet():
    launch = with_statuses(books.loans(3000, "2023-01"))
    baseline = monitor.Baseline.fit(TEXT, launch, as_of="2023-05-01")
    result = baseline.evaluate(LIVE, "2024-06", as_of="2024-06-30").to_dict()
    assert statuses(result) == ["not_due", "not_due", "green", "green"]
    assert result["performance"]["baseline"]["auc"] is None
    assert books.check(result, "score_psi")["status"] == "green"


def test_a_final_baseline_with_many_unknowns_is_insufficient():
    launch = LAUNCH.assign(status=LAUNCH.status.where(LAUNCH.index % 2 == 0))
    result = books.evaluate(TEXT, launch, LIVE, as_of="2024-06-30")
    assert statuses(result)[:2] == ["insufficient"] * 2


def test_a_baseline_exported_too_late_to_place_its_bads_is_insufficient_not_open():
    launch = with_statuses(books.loans(3000, "2021-01"))
    baseline = monitor.Baseline.fit(TEXT, launch, as_of="2023-05-01")
    result = baseline.evaluate(LIVE, "2024-06", as_of="2024-06-30").to_dict()
    assert (result["baseline"]["outcomes"], result["status"]) == ("incomplete", "insufficient")


def test_cohorts_inside_the_baseline_are_never_judged_against_it():
    loans = books.book(["2024-04", "2024-05", "2024-06"], 1000)
    baseline = monitor.Baseline.fit(books.model(outcome={"pool_months": 3}), loans[:2000])
    assert statuses(baseline.evaluate(loans, "2024-05").to_dict())[:2] == ["not_due"] * 2
    assert baseline.evaluate(loans, "2024-06").to_dict()["performance"]["cohorts"] == ["2024-06"]


def test_an_account_in_three_months_is_not_three_loans():
    once = books.loans(1000)
    thrice = pd.concat(once.assign(date=f"2024-0{month}-15") for month in (4, 5, 6))
    spec = books.model(kind="behaviour", outcome={"pool_months": 3})
    single, pooled = (books.evaluate(spec, books.launch(), loans) for loans in (once, thrice))
    assert pooled["performance"]["loans"] == 3000
    for name in PERFORMANCE[:3]:
        expected = books.check(single, name)["p_value"]
        assert books.check(pooled, name)["p_value"] == pytest.approx(expected, rel=1e-5)


def test_each_month_of_a_recurring_account_has_its_own_outcome():
    loans = books.table(id=["a", "a"], date=["2024-05-15", "2024-06-15"])
    outcomes = loans[["id", "date"]].assign(bad=[0, 1])
    baseline = monitor.Baseline.fit(books.model(kind="behaviour", features=None), books.launch())
    results = [baseline.evaluate(loans, m, outcomes=outcomes) for m in ("2024-05", "2024-06")]
    assert [result.to_dict()["performance"]["bads"] for result in results] == [0, 1]


def test_a_batch_is_labelled_without_a_pass_over_all_sightings():
    """Such a pass for each batch would make the time grow with the square of the loans."""
    early = '[[outcome.early]]\nname = "Late"\nwindow_months = 1\nalso_bad = ["Late"]\n'
    spec, count = monitor.Spec.parse(books.model_text(outcome=STATUSES) + early), 200_000
    ids, no_days = pa.array(np.arange(count)).cast(pa.string()), pa.nulls(count, pa.date32())
    seen = [ids, no_days, pa.repeat("Late", count), pa.repeat(day("2023-02-28"), count), no_days]
    sightings = Sightings(spec, [pa.record_batch(seen, schema=rows.OUTCOMES)])
    loan = pa.record_batch({"id": ["7"], "date": [day("2023-01-15")]})
    sightings.label(loan)
    tracemalloc.start()
    labelled = sightings.label(loan)
    _now, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert labelled["early_0"].to_pylist() == [BAD]
    assert peak < count
