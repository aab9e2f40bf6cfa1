"""Each statistic, against a published figure or another library."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from monitor.analysis import drift, lights, ranking, rates, scale
from monitor.analysis.counts import Distribution
from monitor.spec.scale import Scale
from tests import books

SPEC = books.model(features=None, columns={"weight": "weight"})


def area(good, bad):
    sides = [Distribution(np.arange(5.0), np.array(counts, float)) for counts in (good, bad)]
    return ranking.auc(*sides, (sum(good), sum(bad)))


def test_delong_matches_proc_on_the_asah_data():
    found = area([37, 20, 3, 8, 4], [2, 12, 1, 8, 18])
    assert (found.value, found.variance) == pytest.approx((0.82367886179, 0.00146991470882))


def test_auc_matches_table_ii_of_hanley_and_mcneil_1982():
    found = area([33, 6, 6, 11, 2], [3, 2, 2, 11, 33])
    assert (found.value, found.variance**0.5) == pytest.approx((0.89317106153, 0.03072440838))


@pytest.mark.parametrize(
    ("odds", "pdo", "score", "line", "pd"),
    [
        (50, 20, 600, (487.1228762045, 28.8539008178), 1 / 51),
        (50, 50, 650, (317.8071905113, 72.1347520444), 1 / 101),
        (30, 40, 720, (403.7243761757, 57.7078016356), 1 / 241),
        (1, 20, 600, (600, 28.8539008178), 0.5),
    ],
)
def test_points_to_pd(odds, pdo, score, line, pd):
    found = Scale(base_score=600, good_to_bad_odds=odds, pdo=pdo).line
    assert found == pytest.approx(line)
    assert scale.to_pd(np.array([score]), found) == pytest.approx([pd])


@pytest.mark.parametrize(("bads", "loans"), [(71, 264), (0, 5), (5, 5), (1, 1000)])
def test_wilson_interval_and_binomial_tails(bads, loans):
    interval = stats.binomtest(bads, loans).proportion_ci(method="wilson")
    assert rates.wilson_interval(bads / loans, loans) == pytest.approx(tuple(interval))
    law = stats.binom(loans, 0.2)
    assert rates.chance_of_at_least(bads, loans, 0.2) == pytest.approx(law.sf(bads - 1))
    assert rates.chance_of_at_most(bads, loans, 0.2) == pytest.approx(law.cdf(bads))


@pytest.mark.parametrize("digits", [1, 2, 12])
@pytest.mark.parametrize("weighted", [False, True])
def test_performance_matches_scikit_learn(digits, weighted):
    loans = books.loans(800, seed=digits).round({"pd": digits})
    loans["weight"] = loans.amount / 1000 if weighted else 1.0
    found = books.evaluate(SPEC, books.launch(), loans)["performance"]
    auc = roc_auc_score(loans.bad, loans.pd, sample_weight=loans.weight)
    goods, bads, _cuts = roc_curve(loans.bad, loans.pd, sample_weight=loans.weight)
    assert (found["auc"], found["gini"]) == pytest.approx((auc, 2 * auc - 1))
    assert found["ks"] == pytest.approx(np.abs(bads - goods).max())
    assert found["expected_bads"] == pytest.approx(loans.pd @ loans.weight)
    assert found["calibration"] == pytest.approx(loans.bad @ loans.weight / found["expected_bads"])
    for key in ("loans", "bads", "expected_bads"):
        assert sum(band[key] for band in found["bands"]) == pytest.approx(found[key])
    predicted = [band["predicted_rate"] for band in found["bands"] if band["loans"]]
    assert predicted == sorted(predicted, reverse=True)
    curve = found["curve"]
    assert np.subtract(curve["bads"], curve["goods"]).max() == pytest.approx(found["ks"], abs=2e-5)


@pytest.mark.parametrize("seed", range(6))
def test_ks_distance_matches_scipy(seed):
    random = np.random.default_rng(seed)
    samples = [random.normal(random.normal(), 1, random.integers(1, 300)) for _ in range(2)]
    samples = [sample.round(seed % 3) for sample in samples]
    found = drift.ks_distance(*(Distribution.of(sample, None) for sample in samples))
    assert found == pytest.approx(stats.ks_2samp(*samples).statistic)


def test_p_values_of_drift_match_scipy_on_large_counts():
    table = np.array([[5000.0, 3000, 2000], [2400, 1500, 1100]])
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert drift.same_shares_p_value(*table) == pytest.approx(expected, rel=0.01)
    expected = stats.kstwo.sf(0.015, 10_000)
    assert drift.ks_distance_p_value(0.015, 20_000, 20_000) == pytest.approx(expected, rel=0.02)


def test_the_drift_test_holds_its_level_on_thin_bins():
    random = np.random.default_rng(0)
    launch, months = np.full(30, 1000.0), random.multinomial(120, np.full(30, 1 / 30), 10_000)
    assert np.mean([drift.same_shares_p_value(launch, month) < 0.015 for month in months]) <= 0.015


def test_holm_steps_down_and_stops_at_the_first_failure():
    assert lights.holm([0.04, 0.01, 0.03, 0.015], 0.05) == [False, True, False, True]
    assert lights.holm([0.05, 0.025], 0.05) == [True, True]


@pytest.mark.parametrize(
    "spec",
    [
        books.model(features=None),
        books.model(features=None, columns={"pd": None, "score": "score"}, scale=books.SCALE),
    ],
)
def test_ties_are_ties_in_pds_and_in_points(spec):
    pds = np.array([0.1, 0.2, 0.2, 0.3])
    loans = books.table(pd=pds, score=books.points(pds), bad=[0, 0, 1, 1])
    found = books.evaluate(spec, books.launch(), loans)["performance"]
    assert (found["auc"], found["ks"]) == (0.875, 0.5)
