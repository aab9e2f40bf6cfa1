import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit

import monitor
from monitor import InputError
from monitor.scorecard import recalibration
from tests import books

POINTS = {"columns": {"pd": None, "score": "score"}, "scale": books.SCALE}


def loans(truth, count=30_000, seed=0):
    """`truth` gives the true log-odds from the model's."""
    table = books.loans(count, seed=seed)
    chances = expit(truth(logit(table.pd)))
    return table.assign(bad=(np.random.default_rng(seed).random(count) < chances).astype(int))


def propose(table, **changes):
    spec = books.model(features=None, **changes)
    return recalibration.propose(
        spec, monitor.Baseline.fit(spec, table).launch.loans, [books.MONTH]
    )


def by_table(proposal, scores):
    turn = logit if proposal.score_unit == "pd" else np.asarray
    steps, pds = zip(*((step.score, step.pd) for step in proposal.table), strict=True)
    return expit(np.interp(turn(scores), turn(steps), logit(pds)))


@pytest.mark.parametrize("changes", [{}, POINTS])
@pytest.mark.parametrize(
    ("truth", "method"),
    [
        (lambda odds: odds, "current"),
        (lambda odds: odds + np.log(2), "shift"),
        (lambda odds: 0.6 * odds - 0.3, "sigmoid"),
        (lambda odds: np.maximum(1.5 * odds + 1, -2), "isotonic"),
    ],
)
def test_the_simplest_true_method_is_chosen_and_holds_on_later_loans(truth, method, changes):
    proposal, later = propose(loans(truth), **changes), loans(truth, seed=1)
    assert proposal.chosen == method
    assert bool(proposal.table) == (method != "current")
    pds = by_table(proposal, later.score if changes else later.pd) if proposal.table else later.pd
    assert later.bad.sum() / pds.sum() == approx(1, abs=0.05)
    assert np.abs(pds - expit(truth(logit(later.pd)))).mean() < 0.012


def test_doubled_odds_halve_the_scales_odds_and_keep_its_pdo():
    scale = propose(loans(lambda odds: odds + np.log(2)), **POINTS).scale
    assert (scale.base_score, scale.pdo) == (600, 20)
    assert scale.good_to_bad_odds == approx(25, rel=0.05)


def test_points_with_no_scale_are_given_one():
    table = books.loans(20_000)
    proposal = propose(table, columns=POINTS["columns"])
    assert [candidate.method for candidate in proposal.candidates] == ["sigmoid", "isotonic"]
    assert proposal.scale.pdo == approx(20, rel=0.06)
    riskier = propose(
        table.assign(score=-table.score), columns=POINTS["columns"], scale={"higher_is": "riskier"}
    )
    assert by_table(riskier, -table.score) == approx(by_table(proposal, table.score), rel=1e-4)


def test_whole_weights_are_repeated_rows():
    table = loans(lambda odds: 0.5 * odds, 3000).assign(w=lambda t: 1 + t.bad)
    repeated = table.loc[table.index.repeat(table.w)].assign(id=lambda t: range(len(t)))
    weighted, plain = propose(table, columns={"weight": "w"}), propose(repeated)
    assert (weighted.intercept, weighted.slope) == approx((plain.intercept, plain.slope))


def test_a_flexible_curve_gains_nothing_from_loans_that_it_has_seen():
    losses = {c.method: c.log_loss for c in propose(books.loans(600)).candidates}
    assert losses["isotonic"] > losses["current"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (books.loans(100), "at least 30 of each"),
        (books.loans(900).assign(pd=0.1), "does not rank"),
        (books.loans(900).assign(bad=lambda t: t.bad.mask(t.index < 200)), "are unknown"),
    ],
)
def test_what_cannot_be_recalibrated_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        propose(table)
