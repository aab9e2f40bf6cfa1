import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_score, recall_score, roc_auc_score

from monitor.errors import InputError
from tests import books

LISTED = {"column": "decision", "booked": ["yes"], "not_taken_up": ["ntu"], "declined": ["no"]}
PARTS = ["stability", "ranking", "calibration", "decisions"]


def decided(table):
    """Those over a PD of 20% are declined, and every tenth decision goes the other way."""
    approved = (table.pd <= 0.2) != (table.index % 10 == 0)
    decision = np.where(approved, np.where(table.index % 7 == 0, "ntu", "yes"), "no")
    return table.assign(decision=decision, bad=table.bad.where(decision == "yes"))


@pytest.mark.parametrize("in_points", [False, True])
def test_the_cut_off_matches_scikit_learn(in_points):
    loans = books.loans(2000).round({"score": 0})
    cut_off, failed = (530, loans.score < 530) if in_points else (0.2, loans.pd > 0.2)
    changes = {"columns": {"score": "score"}, "scale": books.SCALE} if in_points else {}
    spec = books.model(decisions={"cut_off": cut_off}, **changes)
    found = books.evaluate(spec, books.launch(), loans, only=PARTS)["decisions"]
    cells, curve = found["matured"]["confusion"], found["matured"]["trade_off"]
    assert [
        [cells["goods_passed"], cells["goods_failed"]],
        [cells["bads_passed"], cells["bads_failed"]],
    ] == confusion_matrix(loans.bad, failed).tolist()
    assert cells["precision"] == pytest.approx(precision_score(loans.bad, failed))
    assert cells["recall"] == pytest.approx(recall_score(loans.bad, failed))
    assert cells["lift"] == pytest.approx(loans.bad[failed].mean() / loans.bad.mean())
    assert found["month"]["pass_rate"] == pytest.approx(1 - failed.mean())
    assert found["same_cut"] is None
    for limit, approved, rate in zip(*curve.values(), strict=True):
        passed = loans.score >= limit if in_points else loans.pd <= limit
        assert (approved, rate) == pytest.approx((passed.mean(), loans.bad[passed].mean()))


def test_stability_sees_all_applicants_and_performance_only_booked_loans():
    launch, loans = decided(books.launch(4000)), decided(books.loans(4000))
    result = books.evaluate(books.model(decisions=LISTED | {"cut_off": 0.2}), launch, loans)
    booked = [table[table.decision == "yes"] for table in (launch, loans)]
    alone = books.evaluate(books.model(), *booked, only=PARTS)["performance"]
    assert result["stability"]["loans"] == 4000
    for name in ("loans", "bads", "unknown", "expected_bads", "auc"):
        assert result["performance"][name] == pytest.approx(alone[name])
        assert result["performance"]["baseline"][name] == pytest.approx(alone["baseline"][name])
    assert books.check(result, "outcome_coverage")["status"] == "green"
    assert result["ridge_search"]["searched"]

    month, approved, passed = result["decisions"]["month"], loans.decision != "no", loans.pd <= 0.2
    assert month["approval_rate"] == pytest.approx(approved.mean())
    assert month["booking_rate"] == pytest.approx(len(booked[1]) / 4000)
    assert month["low_side_overrides"] == (approved & ~passed).sum()
    assert month["high_side_rate"] == pytest.approx((~approved[passed]).mean())


def test_an_outcome_of_a_declined_applicant_reaches_no_figure():
    launch, loans = decided(books.launch(4000)), decided(books.loans(4000))
    spec = books.model(decisions=LISTED)
    plain, inferred = (books.evaluate(spec, launch, t) for t in (loans, loans.fillna({"bad": 1})))
    assert inferred | {"data": None} == plain | {"data": None}


def test_a_blank_decision_with_no_outcome_is_unknown():
    loans = decided(books.loans(1000))
    loans.loc[loans.decision == "no", "decision"] = None
    result = books.evaluate(books.model(decisions=LISTED), books.launch(), loans, only=PARTS)
    assert result["performance"]["unknown"] == loans.decision.isna().sum()
    assert "The baseline has no decisions" in result["notes"][0]


def test_an_unlisted_decision_is_refused_with_its_place():
    loans = decided(books.loans(50))
    loans.loc[3, "decision"] = "referred"
    with pytest.raises(InputError, match=r"(?s)decision.*referred.* is not listed"):
        books.evaluate(books.model(decisions=LISTED), books.launch(200), loans)


@pytest.mark.parametrize("policy", [{"cut_off": 0.9, "moves": {"2024-01": 0.1}}, {"cut_off": 0.1}])
def test_a_stricter_cut_off_alone_is_no_fall_in_ranking(policy):
    launch, loans = books.launch(30_000), books.loans(30_000).query("pd <= 0.1")
    unaware = books.evaluate(books.model(), launch, loans, only="ranking")
    assert books.check(unaware, "gini_drop")["status"] == "red"
    result = books.evaluate(books.model(decisions=policy), launch, loans, only=PARTS)
    assert books.check(result, "gini_drop")["status"] not in ("amber", "red")
    cut = launch.query("pd <= 0.1")
    gini = result["decisions"]["same_cut"]["baseline"]["gini"]
    assert gini == pytest.approx(2 * roc_auc_score(cut.bad, cut.pd) - 1)
    assert "both cut at 0.1" in result["notes"][0]


def test_a_looser_cut_off_hides_no_fall():
    launch, fresh = books.launch(40_000).query("pd <= 0.1"), books.loans(40_000)
    safe = fresh.query("pd <= 0.1")
    loans = pd.concat([safe.assign(bad=np.roll(safe.bad, 1)), fresh.query("pd > 0.1")])
    unaware = books.evaluate(books.model(), launch, loans, only="ranking")
    assert books.check(unaware, "gini_drop")["status"] == "green"
    spec = books.model(decisions={"cut_off": 0.1, "moves": {"2024-01": 0.9}})
    result = books.evaluate(spec, launch, loans, only="ranking")
    assert books.check(result, "gini_drop")["status"] == "red"
