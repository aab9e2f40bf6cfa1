import re

import numpy as np
import pytest

import monitor
from monitor import months
from monitor.analysis import breaches, lights, ranking
from monitor.analysis.counts import Distribution
from monitor.analysis.volume import volume
from monitor.result.checks import Check, Summary, TrendPoint
from tests import books

BASELINE = monitor.Baseline.fit(books.model(), books.launch(20_000))


def run(loans, baseline=BASELINE):
    result = baseline.evaluate(loans, books.MONTH, only=["stability", "ranking", "calibration"])
    for check in result.evaluation.checks:
        assert check.why.endswith(".")
        assert ". " not in check.why
    return result.to_dict()


@pytest.mark.parametrize(
    ("story", "name", "light"),
    [
        ({}, "score_psi", "green"),
        ({"shift": 0.45}, "score_psi", "amber"),
        ({"shift": 0.8}, "score_psi", "red"),
        ({"shift": 0.45}, "ks_distance", "amber"),
        ({"shift": 0.8}, "ks_distance", "red"),
        ({"signal": 0.8}, "gini_drop", "amber"),
        ({"signal": 0.5}, "gini_drop", "red"),
        ({"signal": 0.5}, "ks_drop", "red"),
        ({"signal": 1.5}, "ks_drop", "green"),
        ({"signal": -1}, "ks_drop", "red"),
        ({"worse": 1.1}, "calibration", "green"),
        ({"worse": 1.38}, "calibration", "amber"),
        ({"worse": 1.7}, "calibration", "red"),
        ({"worse": 0.5}, "calibration", "amber"),
    ],
)
def test_a_large_book_is_lit_by_its_thresholds(story, name, light):
    assert books.check(run(books.loans(20_000, **story)), name)["status"] == light


def test_over_the_line_but_not_significant_is_insufficient():
    check = books.check(run(books.loans(40)), "score_psi")
    assert check["value"] > 0.1
    assert check["status"] == "insufficient"
    assert re.search(r"could be chance; about \d+ pooled months", check["why"])


def test_a_small_month_can_still_be_red():
    assert run(books.loans(40, shift=3))["status"] == "red"


@pytest.mark.parametrize(("count", "light"), [(99, "insufficient"), (100, "green")])
def test_green_stability_needs_a_hundred_loans(count, light):
    spec = books.model(features=None, outcome=None)
    loans = books.table(pd=[0.1] * count)
    assert books.evaluate(spec, books.table(pd=[0.1] * 500), loans)["status"] == light


def test_too_few_bads_show_their_value_and_how_many_months_would_settle_it():
    result = run(books.loans(40, signal=1.5))
    check = books.check(result, "gini_drop")
    assert (check["status"], result["status"]) == ("insufficient", "insufficient")
    assert check["value"] is not None
    assert re.search(r"about \d+ pooled months", check["why"])


def test_a_month_of_one_loan_completes():
    result = run(books.loans(1))
    assert (result["status"], result["performance"]["auc"]) == ("insufficient", None)


def test_a_month_with_no_loans_is_green_only_once_lending_has_ended():
    loans = books.loans(500, "2024-05")
    assert run(loans)["status"] == "insufficient"
    for ended, status in (("2024-05", "green"), ("2024-06", "insufficient")):
        baseline = monitor.Baseline.fit(books.model(lending_ended=ended), books.launch())
        assert run(loans, baseline)["status"] == status


def test_thresholds_are_the_users():
    spec = books.model(thresholds={"ks_drop": {"amber": 0.125, "red": 0.9}})
    check = books.check(
        books.evaluate(spec, books.launch(), books.loans(5000, signal=0.5)), "ks_drop"
    )
    assert check["status"] == "amber"
    assert "amber line of 12.5%" in check["why"]


def test_bads_that_weigh_more_than_goods_are_not_more_evidence():
    spec = books.model(features=None, columns={"weight": "weight"})
    loans = books.table(pd=0.01, bad=[1] * 2 + [0] * 4900, weight=[50] * 2 + [1] * 4900)
    check = books.check(books.evaluate(spec, books.launch(), loans), "calibration")
    assert (check["value"], check["status"]) == (pytest.approx(2), "insufficient")


def light(name, status, subject=None):
    return Check(name=name, subject=subject, area="stability", status=status, why="")


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (light("feature_psi", "amber", "dti"), "amber"),
        (light("feature_psi", "insufficient", "dti"), "green"),
        (light("ks_drop", "insufficient"), "insufficient"),
        (light("ks_drop", "not_due"), "green"),
    ],
)
def test_the_runs_status(other, status):
    assert lights.overall([light("score_psi", "green"), other], False) == status
    assert lights.overall([light("score_psi", "red"), other], False) == "red"


def test_a_baseline_that_runs_backwards_is_refused_with_its_cure():
    spec = books.model(columns={"pd": None, "score": "pd"})
    with pytest.raises(monitor.InputError, match='higher_is = "riskier"'):
        monitor.Baseline.fit(spec, books.launch())


def test_notes_warn_of_overfit_and_leakage():
    def notes(launch, sample):
        baseline = monitor.Baseline.fit(books.model(), launch, sample=sample)
        return " ".join(run(books.loans(200), baseline)["notes"])

    launch = books.launch()
    assert "overfit" in notes(launch, "unknown")
    assert "overfit" in notes(launch, "development")
    assert "overfit" not in notes(launch, "holdout")
    assert "leakage" in notes(launch.assign(pd=launch.pd / 2 + launch.bad / 2), "holdout")


def summary(month, loans=0, open_breaches=()):
    blanks = dict.fromkeys(["version", "score_psi", "ks_distance", "auc", "ks", "calibration"])
    point = TrendPoint(month=month, status="green", lights={}, loans=loans, **blanks)
    return Summary(point=point, checks=[], breaches=list(open_breaches))


@pytest.mark.parametrize(
    ("history", "states"),
    [
        ("green amber red green green amber", "- new continuing continuing cleared new"),
        ("red green insufficient green green green", f"new {'continuing ' * 3}cleared -"),
        ("amber green skipped green green", "new continuing continuing cleared"),
    ],
)
def test_a_breach_clears_after_two_green_months_running(history, states):
    previous, found = None, []
    for step, status in enumerate(history.split()):
        if status != "skipped":
            month = months.shift("2024-01", step)
            followed = breaches.follow(month, [light("score_psi", status)], previous)
            previous = summary(month, open_breaches=followed)
            found.append(followed[0].state if followed else "-")
    assert found == states.split()


@pytest.mark.parametrize(
    ("earlier", "loans", "status"),
    [
        ([1000, 1000], 10, "not_due"),
        ([1000, 1000, 90_000], 250, "green"),
        ([1000, 1000, 1000], 249, "amber"),
        ([9000] * 6 + [1000] * 6, 300, "green"),
        ([5, 5, 5], 1, "insufficient"),
        ([], 0, "red"),
    ],
)
def test_volume(earlier, loans, status):
    runs = [summary(months.shift("2024-06", n - len(earlier)), x) for n, x in enumerate(earlier)]
    assert volume(books.model(), "2024-06", loans, loans, runs).status == status


def gini(random, bads, distance):
    sides = random.normal(size=5 * bads), random.normal(distance, 1, bads)
    found = ranking.auc(*(Distribution.of(side, None) for side in sides), (5 * bads, bads))
    return ranking.gini(found)


def test_a_small_baselines_luck_is_not_a_fall():
    random = np.random.default_rng(0)
    now = gini(random, 5000, 0.9)
    tests = [ranking.drop_evidence(gini(random, 20, 0.9), now, 0.2) for _ in range(2000)]
    assert np.mean([test.p_value < 0.005 for test in tests]) <= 0.0075


def test_a_gini_at_the_red_line_is_seldom_green():
    random = np.random.default_rng(0)
    launch = gini(random, 50_000, 0.9)  # 0.475, and a distance of 0.702 gives four fifths of that
    tests = [ranking.drop_evidence(launch, gini(random, 30, 0.702), 0.2) for _ in range(2000)]
    assert np.mean([test.supports_green for test in tests]) <= 0.11  # 10%, and simulation error


@pytest.mark.parametrize(("worse", "line"), [(0.78, "0.67"), (1.08, "1.25")])
def test_a_green_calibration_names_the_nearer_line(worse, line):
    result = books.evaluate(books.model(), books.launch(), books.loans(20_000, worse=worse))
    assert books.check(result, "calibration")["why"].endswith(f"the amber line of {line}.")
