import pickle
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import monitor
from monitor.analysis.evaluate import Book, evaluate
from monitor.analysis.loans import LocalLoans
from monitor.analysis.ridges.evidence import Trials, change
from tests import books
from tests.unit.ridges.stories import corner, fit, overlap, plant, typed

EXPOSED = {"columns": {"exposure": "amount"}, "ridges": {"loss_given_default": 0.6}}


@pytest.fixture(scope="module")
def baseline():
    return fit(**EXPOSED)


@pytest.fixture(scope="module")
def loans():
    return plant(books.loans(20_000))


@pytest.fixture(scope="module")
def result(baseline, loans):
    return baseline.evaluate(loans, books.MONTH).evaluation


def ridges_of(baseline, loans):
    return baseline.evaluate(loans, books.MONTH, only="ridges").evaluation.ridges


def test_one_cause_gives_one_new_ridge_and_one_breach(result, loans):
    (ridge,) = result.ridges
    assert ridge.state == "new"
    assert overlap(loans, ridge) > 0.85
    (check,) = (check for check in result.checks if check.name == "ridge")
    assert (check.subject, check.status, check.area) == (ridge.name, "amber", "ridges")
    assert ("ridge", ridge.name, "new") in [(b.name, b.subject, b.state) for b in result.breaches]


def test_the_card_matches_pandas(result, loans):
    (ridge,) = result.ridges
    held, before = loans.query(ridge.pandas), books.launch(20_000).query(ridge.pandas)
    bads = held.bad.sum()
    assert (ridge.loans, ridge.bads) == (len(held), bads)
    assert ridge.expected_bads == pytest.approx(held.pd.sum())
    assert ridge.excess_loss == pytest.approx((bads - held.pd.sum()) * held.amount.mean() * 0.6)
    wilson = stats.binomtest(bads, len(held)).proportion_ci(method="wilson")
    assert ridge.bad_rate_interval == pytest.approx(tuple(wilson))
    assert (ridge.launch.loans, ridge.launch.bads) == (len(before), before.bad.sum())
    assert dict(ridge.back_test) == pytest.approx(
        {
            "flagged": len(held) / len(loans),
            "bads_caught": bads / loans.bad.sum(),
            "goods_disturbed": (len(held) - bads) / (1 - loans.bad).sum(),
        }
    )
    assert (ridge.lending.loans, ridge.lending.exposure) == (len(held), held.amount.sum())
    assert ridge.lending.launch_share == pytest.approx(len(before) / 20_000)
    assert ridge.control.bad_rate == pytest.approx(ridge.control.predicted_rate, abs=0.025)
    assert "60%" in result.ridge_search.loss_assumption


def test_the_outline_is_the_far_corner_of_its_terrain(result):
    outline = result.ridges[0].outline
    surface = outline.terrain.cohorts
    for ((start, end),), cells, limit in (
        (outline.x_spans, surface.x_cells, 720),
        (outline.y_spans, surface.y_cells, 22),
    ):
        assert end == len(cells)
        assert cells[int(start)].low * 0.99 <= limit <= cells[int(start)].high * 1.01


def test_the_change_in_the_bad_rate_is_split_by_cause(baseline, result):
    def parts(loans):
        split = baseline.evaluate(loans, books.MONTH, only="ridges").evaluation.ridge_search.split
        assert split.mix + split.level + split.local == pytest.approx(
            split.rate - split.launch_rate
        )
        assert split.rate == pytest.approx(loans.bad.mean())
        return np.array([split.mix, split.level, split.local]) / (split.rate - split.launch_rate)

    assert parts(books.loans(20_000, shift=0.7)) == pytest.approx([1, 0, 0], abs=0.15)
    assert parts(plant(books.loans(20_000), lambda _: 1, 2)) == pytest.approx([0, 1, 0], abs=0.1)
    assert parts(plant(books.loans(20_000), odds=20)) == pytest.approx([0, 0, 1], abs=0.2)


def test_an_unchanged_book_is_green(baseline):
    result = baseline.evaluate(books.loans(20_000), books.MONTH).to_dict()
    assert (result["status"], result["ridges"]) == ("green", [])
    assert books.check(result, "ridge")["status"] == "green"
    assert len(result["ridge_search"]["pairs"]) == 3


def test_a_ridge_that_launch_had_is_standing_even_when_more_is_lent_there():
    baseline = fit(plant(books.launch(20_000)))
    results = [
        baseline.evaluate(plant(books.loans(20_000, shift=shift)), books.MONTH, only="ridges")
        for shift in (0, -1)
    ]
    assert [result.status for result in results] == ["green", "green"]
    (first,), (second,) = (result.evaluation.ridges for result in results)
    assert (first.state, first.name) == (second.state, second.name) == ("standing", first.name)
    assert second.lending.share > 2 * second.lending.launch_share


def test_a_standing_ridge_that_worsens_is_new():
    loans = plant(books.loans(20_000), odds=12)
    (ridge,) = ridges_of(fit(plant(books.launch(20_000), odds=4)), loans)
    assert ridge.state == "new"
    assert overlap(loans, ridge) > 0.8


def test_two_causes_give_two_ridges_ranked_by_loss(baseline):
    def other(loans):
        return (loans.term == "60") & (loans.dti < 12)

    loans = plant(books.loans(40_000), lambda loans: corner(loans) | other(loans))
    first, second = ridges_of(baseline, loans)
    assert first.excess_loss > second.excess_loss
    assert min(overlap(loans, first), overlap(loans, second, other)) > 0.8


def test_a_slanting_cause_gives_one_ridge(baseline):
    loans = plant(books.loans(60_000), lambda loans: (loans.fico - 700) / 6 + loans.dti > 30)
    assert [ridge.state for ridge in ridges_of(baseline, loans)].count("new") == 1


def test_a_category_that_launch_never_saw_is_tested_against_the_model(baseline):
    loans = books.loans(10_000)
    loans.loc[:399, "term"] = "84"
    (ridge,) = ridges_of(baseline, plant(loans, lambda loans: loans.term == "84", 4))
    assert (ridge.state, ridge.sql, ridge.loans) == ("new", "\"term\" IN ('84')", 400)


def test_a_harsh_region_is_shown_with_no_alarm(baseline):
    def weak(loans):
        return (loans.fico <= 660) & (loans.term == "60")

    loans = plant(books.loans(20_000), weak, 0.3)
    result = baseline.evaluate(loans, books.MONTH, only="ridges").evaluation
    (harsh,) = result.ridge_search.harsh
    assert (result.status, result.ridges) == ("green", [])
    assert overlap(loans, harsh, weak) > 0.7
    assert harsh.excess_loss < 0


def test_the_rest_of_the_book_is_no_ridge_when_a_large_part_improves(baseline):
    loans = plant(books.loans(40_000), lambda loans: loans.term == "60", 0.3)
    result = baseline.evaluate(loans, books.MONTH, only="ridges").evaluation
    assert result.ridges == []
    assert [card.words for card in result.ridge_search.harsh] == ["term is 60"]


def test_traits_name_what_else_sets_the_borrowers_apart(baseline):
    loans = books.loans(20_000)
    loans.loc[corner(loans), "term"] = "60"
    loans.loc[corner(loans) & (loans.index % 5 == 0), "term"] = "36"
    (trait,) = ridges_of(baseline, plant(loans))[0].traits
    assert trait.words == "term is 60"
    assert (trait.share, trait.share_elsewhere) == pytest.approx((0.8, 0.3), abs=0.06)


def test_unknown_outcomes_raise_no_alarm(baseline, loans):
    biased = loans.assign(bad=loans.bad.where((loans.bad == 1) | ~corner(loans)))
    result = baseline.evaluate(biased, books.MONTH).to_dict()
    assert (result["ridges"], books.check(result, "ridge")["status"]) == ([], "insufficient")


def test_cohorts_inside_the_baseline_are_not_judged_against_it(loans):
    result = fit(loans).evaluate(loans, books.MONTH).to_dict()
    assert books.check(result, "ridge")["status"] == "not_due"
    assert [ridge["state"] for ridge in result["ridges"]] == ["standing"]


def test_a_baseline_with_no_outcomes_leaves_the_model_as_the_standard(loans):
    (ridge,) = ridges_of(fit(books.launch(5000).assign(bad=None)), loans)
    assert (ridge.state, ridge.launch) == ("new", None)
    assert "no outcomes" in ridge.why


def test_a_bare_score_is_held_to_launch_s_bad_rates(loans):
    bare = {"columns": {"pd": None, "score": "score"}}
    baseline = fit(**bare)
    (ridge,) = ridges_of(baseline, loans)
    assert overlap(loans, ridge) > 0.8
    assert ridge.expected_bads == pytest.approx(loans.query(ridge.pandas).pd.sum(), rel=0.15)
    assert ridges_of(baseline, books.loans(20_000, shift=0.7)) == []
    blind = fit(books.launch().assign(bad=None), **bare).evaluate(loans, books.MONTH).to_dict()
    assert books.check(blind, "ridge")["status"] == "insufficient"


@pytest.mark.parametrize("weight", [0.001, 1000])
def test_the_scale_of_weights_changes_nothing(result, loans, weight):
    baseline = fit(books.launch(20_000).assign(w=1), columns={"weight": "w"})
    (ridge,) = ridges_of(baseline, loans.assign(w=weight))
    assert ridge.sql == result.ridges[0].sql
    assert ridge.loans == pytest.approx(result.ridges[0].loans * weight)
    assert ridge.bad_rate_interval == pytest.approx(result.ridges[0].bad_rate_interval)
    assert ridges_of(baseline, books.loans(3000).assign(w=weight)) == []


def test_uneven_weights_make_no_ridge():
    baseline = fit(books.launch(20_000).assign(w=1), columns={"weight": "w"})
    for seed in range(8):
        weights = np.random.default_rng(seed).lognormal(0, 1.5, 5000)
        assert ridges_of(baseline, books.loans(5000, seed=seed).assign(w=weights)) == []


def test_an_account_seen_twelve_times_counts_once():
    months = [f"2023-{month:02}" for month in range(1, 13)]
    settings = {"kind": "behaviour", "outcome": {"pool_months": 12}}
    baseline = fit(books.loans(20_000, "2020-01"), **settings)
    for seed in range(3):
        accounts = books.loans(2000, seed=seed)
        rows = pd.concat([accounts.assign(date=f"{month}-15") for month in months])
        assert baseline.evaluate(rows, months[-1], only="ridges").evaluation.ridges == []


def test_above_thirty_features_the_strongest_are_paired_and_named():
    def wide(loans):
        noise = np.random.default_rng(len(loans)).integers(0, 3, (len(loans), 32))
        return loans.join(pd.DataFrame(noise).add_prefix("x"))

    names = [*(f"x{number}" for number in range(32)), "fico", "dti"]
    baseline = fit(wide(books.launch(5000)), features={"numeric": names})
    searched = [
        baseline.evaluate(wide(loans), books.MONTH, only="ridges").evaluation.ridge_search
        for loans in (books.loans(1000), plant(books.loans(1001)))
    ]
    assert searched[0].pairs == searched[1].pairs
    assert (len(searched[0].features), len(searched[0].pairs)) == (35, 435)
    assert ("fico", "dti") in searched[0].pairs


@dataclass
class Elsewhere:
    """Loans whose counting functions must survive the trip to another process."""

    loans: LocalLoans
    keys: frozenset

    def map(self, count):
        return self.loans.map(pickle.loads(pickle.dumps(count)))


def test_small_batches_counted_elsewhere_give_the_same_ridge(baseline, result, loans):
    whole = typed(baseline.launch.spec, loans)
    pieces = [t.slice(start, 3000) for t in whole.tables for start in range(0, len(t), 3000)]
    split = Elsewhere(replace(whole, tables=pieces), whole.keys)
    book = Book(books.MONTH, split, [books.MONTH], split, result.data)
    (ridge,), (expected,) = evaluate(baseline.launch, book, ["ridges"]).ridges, result.ridges
    assert (ridge.name, ridge.loans, ridge.bads) == (expected.name, expected.loans, expected.bads)
    assert ridge.excess_loss == pytest.approx(expected.excess_loss)


@pytest.mark.parametrize(
    "change",
    [
        {"bad": 0},
        {"bad": 1},
        {"pd": 0.0},
        {"pd": 1.0},
        {"fico": None},
        {"dti": 0.0},
        {"dti": 1e99},
        {"term": None},
        {"amount": None},
    ],
    ids=str,
)
@pytest.mark.parametrize("count", [1, 400])
def test_degenerate_books_give_no_alarm(change, count):
    launch, loans = books.launch(400).assign(**change), books.loans(count).assign(**change)
    assert "new" not in [ridge.state for ridge in ridges_of(fit(launch, **EXPOSED), loans)]


def binomial(loans, bads, pd):
    return Trials.of(np.array([loans, bads, loans * pd], float), 1.0)


@pytest.mark.parametrize(("loans", "pd"), [(30, 0.02), (30, 0.2), (300, 0.1), (5000, 0.002)])
def test_z_scores_match_the_exact_tail_far_out(loans, pd):
    bads = int(stats.binom.isf(1e-7, loans, pd))
    trials = binomial(loans, bads, pd)
    exact = stats.norm.isf(stats.binom.sf(bads - 1, loans, pd))
    assert exact - 0.2 < trials.z(trials.pd) <= exact


@pytest.mark.parametrize("table", [(40, 14, 400, 20), (300, 80, 1100, 105), (500, 60, 100, 0)])
def test_the_change_from_launch_matches_fisher_s_test(table):
    loans, bads, before, bads_before = table
    exact = stats.fisher_exact(
        [[bads, loans - bads], [bads_before, before - bads_before]], "greater"
    )
    z, _by = change(binomial(loans, bads, 0.1), binomial(before, bads_before, 0.1), before / loans)
    assert z == pytest.approx(stats.norm.isf(exact.pvalue), abs=0.25)


def test_equal_errors_at_different_pds_are_no_change():
    now, before = (binomial(9000, 9000 * expit(logit(pd) + 1), pd) for pd in (0.2, 0.03))
    assert change(now, before, 1.0) == pytest.approx((0, 0), abs=0.01)


def test_real_loans_stay_green_with_their_standing_ridges(shared):
    folder = shared / "data" / "lc2014"
    spec = monitor.Spec.load(folder / "model.toml")
    baseline = monitor.Baseline.fit(spec, folder / "launch.csv.gz")
    for month in range(8, 13):
        result = baseline.evaluate(folder / "live.csv.gz", f"2014-{month:02}").evaluation
        assert result.status == "green"
        assert {ridge.state for ridge in result.ridges} == {"standing"}
        (poor,) = (ridge for ridge in result.ridges if ridge.name.startswith("annual_inc-"))
        assert 25_000 <= poor.conditions[0].at_most <= 35_000
