"""Vintage curves, outcomes with short windows, and the estimate from the mix."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import monitor
from monitor.analysis.rates import TwoCounts
from monitor.errors import InputError
from monitor.jobs.notify import breach_letter, told
from tests import books

OUTCOME = {
    "column": "status",
    "window_months": 12,
    "bad": ["bad"],
    "good": ["current", "late"],
    "closed": ["paid"],
    "bad_date": "bad_date",
    "as_of": "seen",
}


def model(*early, **outcome):
    text = books.model_text(features=None, outcome=OUTCOME | outcome)
    return monitor.Spec.parse(text + "".join(f"[[outcome.early]]\n{each}\n" for each in early))


def cohort(month, bad_dates=(), count=100, seen="2024-06-30", **columns):
    """Scored on the 15th."""
    dates = [*bad_dates, *[None] * (count - len(bad_dates))]
    status = ["bad" if day else "current" for day in dates]
    return books.table(month, **{"status": status, "bad_date": dates, "seen": seen} | columns)


LAUNCH = cohort("2020-01", ["2020-02-15", "2020-02-16", "2020-04-01", "2020-12-01", "2021-06-01"])


def warning(spec, loans, launch=LAUNCH):
    result = books.evaluate(spec, launch, loans, only="early")
    return result["early_warning"], result


def test_a_curve_counts_each_bad_from_the_month_on_book_in_which_it_fell():
    loans = cohort(
        "2024-03", ["2024-04-15", "2024-04-16", "2024-05-15", "2024-06-15", "2024-06-16"]
    )
    vintages = warning(model(), loans)[0]["vintages"]
    assert vintages["baseline"] == [0.01, 0.02, *[0.03] * 8, 0.04, 0.04]
    (curve,) = vintages["cohorts"]
    assert curve["bad_rates"] == [0.01, 0.03, 0.04]
    assert (curve["bads"], curve["expected_bads"]) == (4, pytest.approx(3))


@pytest.mark.parametrize(
    ("seen", "months"), [("2024-04-14", 2), ("2024-04-15", 3), ("2025-12-01", 5)]
)
def test_a_curve_stops_at_the_last_sighting_and_at_the_month_of_the_run(seen, months):
    (curve,) = warning(model(), cohort("2024-01", seen=seen))[0]["vintages"]["cohorts"]
    assert len(curve["bad_rates"]) == months


def test_bads_and_early_payers_alone_make_no_curve():
    loans = cohort("2024-01", ["2024-03-01"] * 5)
    loans.loc[5:30, "status"], loans.loc[31:, "status"] = "paid", None
    early, result = warning(model(), loans)
    assert early is None
    assert {check["status"] for check in result["checks"]} == {"not_due"}


def test_bads_with_no_date_are_not_taken_for_goods():
    loans = cohort("2024-01")
    loans.loc[:19, "status"] = "bad"
    assert warning(model(), loans)[0] is None


def test_a_riskier_mix_alone_raises_no_ratio():
    def mixed(month, risky, safe):
        day = f"{month}-20"
        return pd.concat(
            [
                cohort(month, [day] * (risky // 5), risky, pd=0.3).assign(id=lambda t: t.id + "r"),
                cohort(month, [day] * (safe // 100), safe, pd=0.02),
            ]
        )

    _early, result = warning(model(), mixed("2024-02", 900, 100), mixed("2020-01", 500, 2000))
    check = books.check(result, "vintage", "1–6")
    assert (check["value"], check["status"]) == (pytest.approx(1), "green")


def steady(month, count=5000, **changes):
    return cohort(month, [f"{month}-20"] * (count // 20), count, **changes)


@pytest.mark.parametrize(
    ("young", "older", "lights"),
    [
        ({}, {}, "green green green"),
        ({"count": 20}, {}, "insufficient green insufficient"),
        ({"seen": "2024-04-30"}, {"seen": "2024-04-30"}, "green green green"),
        ({"seen": "2024-03-31"}, {"seen": "2024-03-31"}, "insufficient insufficient insufficient"),
        ({"seen": "2024-01-31"}, {}, "insufficient green insufficient"),
        ({"seen": "2024-01-31"}, {"seen": "2023-09-30"}, "not_due not_due not_due"),
    ],
)
def test_the_area_is_green_only_if_both_halves_are_judged_on_fresh_statuses(young, older, lights):
    loans = pd.concat([steady("2024-01", **young), steady("2023-09", **older)])
    _early, result = warning(model(), loans, steady("2020-01"))
    assert [*books.lights(result).values(), result["lights"]["early"]] == lights.split()


def test_two_counts_give_the_exact_conditional_test():
    counts, exact = TwoCounts(30, 80 * 0.25, 1, 0.25), binomtest(30, 110, 0.2, "greater")
    assert counts.evidence(1.5).p_value == pytest.approx(exact.pvalue)
    odds = [share / (1 - share) / 0.25 for share in binomtest(30, 110).proportion_ci()]
    assert counts.interval == pytest.approx(odds)


FLAG = 'name = "FPD"\nwindow_months = 1\nflag = "fpd"'


def flagged(month, bads, **changes):
    return cohort(month, count=2000, fpd=(np.arange(2000) < bads) * 1, **changes)


@pytest.mark.parametrize(("bads", "light"), [(40, "green"), (100, "red")])
def test_a_flag_is_held_against_its_own_launch_rate_and_never_the_pd(bads, light):
    early, result = warning(model(FLAG), flagged("2024-05", bads), flagged("2020-01", 40))
    (outcome,) = early["outcomes"]
    assert (outcome["baseline_bad_rate"], outcome["now"]["ratio"]) == pytest.approx(
        (0.02, bads / 40)
    )
    assert books.check(result, "early_outcome", "FPD")["status"] == light


@pytest.mark.parametrize(
    "loans", [flagged("2024-05", 0, seen="2024-06-14"), flagged("2024-05", 0).drop(columns="fpd")]
)
def test_a_flag_that_is_absent_or_was_seen_too_soon_is_not_good(loans):
    _early, result = warning(model(FLAG), loans, flagged("2020-01", 40))
    assert books.check(result, "early_outcome", "FPD")["status"] == "insufficient"


@pytest.mark.parametrize(("bads", "light"), [(0, "insufficient"), (3, "insufficient"), (30, "red")])
def test_bads_where_launch_had_none_are_tested_all_the_same(bads, light):
    early, result = warning(model(FLAG), flagged("2024-05", bads), flagged("2020-01", 0))
    check = books.check(result, "early_outcome", "FPD")
    assert (check["status"], early["outcomes"][0]["now"]["ratio"]) == (light, None)
    if bads:
        assert (check["value"], check["p_value"]) == pytest.approx((2 * bads, 0.5**bads))


def test_an_alert_does_not_say_that_an_early_warning_rests_on_matured_loans():
    baseline = monitor.Baseline.fit(model(FLAG), flagged("2020-01", 40))
    result = baseline.evaluate(flagged("2024-05", 100), books.MONTH, only="early").evaluation
    named = SimpleNamespace(name="loans", spec=model(FLAG))
    said = repr(breach_letter.monthly(named, result, told.of_open(result.breaches, [])))
    assert "Loans from 2024-05 have had 2.50 times" in said
    assert "matured" not in said


def test_a_flag_among_outcomes_alone_is_refused():
    loans = flagged("2024-05", 40)
    with pytest.raises(InputError, match="column 'fpd': this flag is read with the loans"):
        books.evaluate(model(FLAG), LAUNCH, loans[["id", "date", "pd"]], outcomes=loans)


def test_snapshots_that_differ_only_in_whether_a_flag_was_ripe_are_told_so():
    early, ripe = flagged("2024-05", 40, seen="2024-05-31"), flagged("2024-05", 40)
    with pytest.raises(InputError, match="its 0 counts as a blank"):
        warning(model(FLAG), pd.concat([early, ripe]))
    cured = books.evaluate(
        model(FLAG), flagged("2020-01", 40), ripe, outcomes=early.drop(columns="fpd"), only="early"
    )
    assert cured["early_warning"]["outcomes"][0]["now"]["ratio"] == pytest.approx(1)


def test_a_flag_that_is_no_flag_is_refused():
    with pytest.raises(InputError, match="is not a flag"):
        warning(model(FLAG), flagged("2024-05", 0).assign(fpd="yes"))


@pytest.mark.parametrize(
    ("sightings", "fate"),
    [
        ({"05-31": "current", "06-30": "late"}, "bad"),
        ({"04-30": "late", "06-30": "current"}, "bad"),
        ({"06-30": "current", "07-20": "late"}, "good"),
        ({"04-30": "paid"}, "good"),
        ({"05-31": "current"}, "unknown"),
        ({"12-31": "current"}, "unknown"),  # it may have been late, and have cured
        ({"12-31": "late"}, "unknown"),
    ],
)
def test_late_by_month_three_is_read_from_the_monthly_statuses(sightings, fate):
    spec = model('name = "late"\nwindow_months = 3\nalso_bad = ["late"]')
    others = cohort("2024-03")[1:]
    one = [others[:1].assign(id="x", seen=f"2024-{d}", status=s) for d, s in sightings.items()]
    now = warning(spec, pd.concat([others, *one]))[0]["outcomes"][0]["now"]
    assert (now["bads"], now["unknown"]) == (fate == "bad", fate == "unknown")


def test_the_estimate_counts_each_loan_as_bad_by_its_pd():
    loans = books.loans(500).round({"pd": 2})
    spec = books.model(outcome={"window_months": 12})
    outlook = warning(spec, loans.drop(columns="bad"), books.launch(300))[0]["outlook"]
    weights = np.concatenate([loans.pd, 1 - loans.pd])
    auc = roc_auc_score(np.repeat([1, 0], 500), np.tile(loans.pd, 2), sample_weight=weights)
    assert outlook["now"] == pytest.approx({"bad_rate": loans.pd.mean(), "auc": auc})
