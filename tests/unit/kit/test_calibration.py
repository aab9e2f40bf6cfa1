import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from monitor.analysis import pd_tests
from monitor.analysis.counts import Distribution
from monitor.errors import InputError
from tests import books

LAUNCH, LOANS = books.launch(1500), books.loans(1500, signal=0.6)


def run_tests(loans=LOANS, launch=LAUNCH, **changes):
    result = books.evaluate(books.model(**changes), launch, loans, only="calibration")
    return result["calibration_tests"]


@pytest.mark.parametrize("columns", [{}, {"pd": None, "score": "score"}])
def test_brier_slope_and_intercept_match_scikit_learn(columns):
    loans = LOANS.assign(weight=np.random.default_rng(0).uniform(0.5, 3, len(LOANS)))
    tests = run_tests(
        loans, columns=columns | {"weight": "weight"}, scale=books.SCALE if columns else None
    )
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(
        logit(loans[["pd"]].to_numpy()), loans.bad, loans.weight
    )
    line = tests["line"]
    assert [line["intercept"], line["slope"]] == pytest.approx(
        [fit.intercept_[0], fit.coef_[0, 0]], abs=1e-5
    )
    assert line["slope_interval"][0] < 0.6 < line["slope_interval"][1] < 1
    brier = brier_score_loss(loans.bad, loans.pd, sample_weight=loans.weight)
    assert tests["brier"] == pytest.approx(brier)


def test_a_master_scale_is_closed_on_the_right_and_shown_riskiest_first():
    loans = books.table(pd=[0.01, 0.0101, 0.05, 0.9], bad=[0, 0, 1, 1], fico=1, dti=1, term="36")
    scale = {"pd_up_to": {"A": 0.01, "B": 0.05, "C": 0.1, "D": 1}, "asset_correlation": 0.1}
    grades = run_tests(loans, grades=scale)["grades"]
    assert [(g["label"], g["loans"], g["bads"]) for g in grades] == [
        ("D", 1, 1),
        ("B", 2, 1),
        ("A", 1, 0),
    ]
    assert grades[0]["correlated_p"] == pytest.approx(0.9)


def test_a_grade_column_is_ordered_by_risk_and_not_by_name():
    def graded(table):
        return table.assign(grade=np.select([table.pd > 0.2, table.pd > 0.1], ["mid", "a"], "z"))

    tests = run_tests(graded(LOANS), graded(LAUNCH), grades={"column": "grade"})
    assert [grade["label"] for grade in tests["grades"]] == ["mid", "a", "z"]
    assert tests["concentration"]["launch_index"] > 0


def test_tests_are_absent_without_a_pd_or_with_many_unknown_outcomes():
    assert run_tests(columns={"pd": None, "score": "score"}) is None
    assert run_tests(LOANS.assign(bad=LOANS.bad.where(LOANS.index % 3 > 0))) is None


@pytest.mark.parametrize(("bads", "light"), [(LOANS.bad, "red"), (0, "insufficient")])
def test_pds_of_zero_are_red_once_a_loan_goes_bad(bads, light):
    result = books.evaluate(books.model(), LAUNCH, LOANS.assign(pd=0, bad=bads))
    assert result["lights"]["calibration"] == light


def test_there_is_no_line_when_goods_and_bads_do_not_overlap():
    goods, bads = (Distribution.of(np.array(pds), None) for pds in ([0.1, 0.2], [0.3, 1.0]))
    assert pd_tests.line(goods, bads, 4) is None


def test_undersampled_goods_do_not_make_a_sound_model_fail():
    random, rejected = np.random.default_rng(0), []
    for seed in range(40):
        loans = books.loans(4000, seed=seed)
        kept = loans[(loans.bad == 1) | (random.random(len(loans)) < 0.1)]
        tests = run_tests(kept.assign(w=10 - 9 * kept.bad), LAUNCH[:200], columns={"weight": "w"})
        rejected += [tests[name]["p_value"] < 0.05 for name in ("hosmer_lemeshow", "spiegelhalter")]
    assert np.mean(rejected) <= 0.05


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"grades": {"pd_up_to": {"A": 0.5, "B": 0.2}}}, "rising limits that end at 1"),
        ({"grades": {"pd_up_to": {"A": 1}, "column": "g"}}, "either pd_up_to or column"),
        ({"decisions": {"cut_off": 620}}, "must be a PD between 0 and 1"),
        ({"decisions": {"column": "d", "booked": ["y"]}}, "booked and declined"),
        ({"decisions": {"column": "d", "booked": ["y"], "declined": ["Y"]}}, "list it once"),
        ({"decisions": {"moves": {"2024-01": 0.1}}}, "moves needs cut_off"),
        ({"challenger": {"column": "c"}}, "higher_is: this key is required"),
    ],
)
def test_a_model_file_that_cannot_be_meant_is_refused(changes, said):
    with pytest.raises(InputError, match=said):
        books.model(**changes)
