"""What a run shows when the model file names a points table."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import monitor
from monitor.report import html, sections
from tests import books
from tests.unit.scorecard import cards

LAUNCH, LOANS = cards.scored(books.launch()), cards.scored(books.loans(2000))
QUICK = ["stability", "scorecard", "ranking", "calibration"]


def evaluate(folder, loans, launch=LAUNCH, only=QUICK, **changes):
    return books.evaluate(cards.model(folder, **changes), launch, loans, only=only)


@pytest.mark.parametrize("columns", [{"score": "score", "pd": None}, {"pd": "pd"}, {"pd": None}])
def test_loans_with_no_score_column_are_scored_from_the_table(tmp_path, columns):
    launch, loans = (table.drop(columns=["score", "pd"]) for table in (LAUNCH, LOANS))
    result = evaluate(tmp_path, loans, launch, columns=columns)
    assert result["performance"]["auc"] == approx(roc_auc_score(LOANS.bad, LOANS.pd.round(12)))
    assert result["performance"]["expected_bads"] == approx(LOANS.pd.sum())
    assert result["scorecard"]["scoring"]["from_table"] == 2000
    named = any(columns.values())
    assert books.lights(result).get(("score_mismatch", None)) == ("not_due" if named else None)


def test_each_loan_is_counted_by_where_its_score_came_from(tmp_path):
    loans = LOANS.copy()
    loans.loc[:99, "score"] = np.nan
    loans.loc[:9, "dti"], loans.loc[10:19, "dti"] = np.nan, -999
    loans.loc[90:159, "term"] = "84"  # which the table has no points for
    result = evaluate(tmp_path, loans)
    scoring = result["scorecard"]["scoring"]
    assert [scoring[n] for n in ("delivered", "compared", "from_table", "unscored")] == [
        1900,
        1840,
        90,
        10,
    ]
    assert result["stability"]["score"]["mean"]["current"] == approx(
        loans.score.fillna(pd.Series(cards.score(loans))).mean()
    )
    assert books.check(result, "score_mismatch")["status"] == "insufficient"


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("score", LOANS.score),
        ("score", LOANS.score.round()),
        ("score", np.floor(LOANS.score)),
        ("score", 500 + cards.parts(LOANS).round().sum(0)),
        ("pd", LOANS.pd),
        ("pd", LOANS.pd.round(3)),
        ("pd", cards.pd_of(LOANS.score.round()).round(5)),
    ],
)
def test_rounding_is_no_fault_but_three_points_in_one_bin_are(tmp_path, column, values):
    columns = {"pd": None, column: column}
    good = evaluate(tmp_path, LOANS.assign(**{column: values}), only="scorecard", columns=columns)
    check = books.check(good, "score_mismatch")
    assert (check["status"], check["value"]) == ("green", 0)

    wrong = LOANS.dti > 24
    values = (
        values + 3 * wrong
        if column == "score"
        else values.mask(wrong, cards.pd_of(LOANS.score + 3))
    )
    bad = evaluate(tmp_path, LOANS.assign(**{column: values}), only="scorecard", columns=columns)
    assert bad["status"] == "red"
    assert books.check(bad, "score_mismatch")["value"] == approx(wrong.mean())
    suspect = bad["scorecard"]["scoring"]["suspect"]
    assert (suspect["feature"], suspect["bin"]) == ("dti", "> 24")


def test_the_lender_may_set_the_tolerance(tmp_path):
    result = evaluate(tmp_path, LOANS.assign(score=LOANS.score + 2), scorecard={"tolerance": 2})
    assert books.check(result, "score_mismatch")["status"] == "green"


def test_stability_is_on_the_tables_own_bins(tmp_path):
    loans = LOANS.assign(term=LOANS.term.mask(LOANS.index < 50, "48").mask(LOANS.index < 5, "84"))
    features = evaluate(tmp_path, loans)["stability"]["features"]
    fico = {row["label"]: (row["baseline"], row["current"]) for row in features["fico"]["bins"]}
    assert list(fico) == ["≤ 660", "> 660, < 700", "≥ 700, < 740", "≥ 740"]
    assert fico["≥ 740"] == ((LAUNCH.fico >= 740).sum(), (LOANS.fico >= 740).sum())
    assert features["term"]["bins"][0]["label"] == "36, 48"
    assert features["term"]["bins"][0]["current"] == loans.term.isin(["36", "48"]).sum()
    assert features["term"]["unseen"] == ["84"]


def test_shifts_add_up_to_the_move_in_the_mean_score_and_iv_is_as_defined(tmp_path):
    loans = cards.scored(books.loans(2000, shift=0.5))
    card = evaluate(tmp_path, loans)["scorecard"]
    shifts = cards.parts(loans).mean(1) - cards.parts(LAUNCH).mean(1)
    assert [feature["shift"] for feature in card["features"].values()] == approx(shifts)
    assert card["shift"] == approx(loans.score.mean() - LAUNCH.score.mean())
    for table, iv, woe in ((LAUNCH, "launch_iv", "launch_woe"), (loans, "iv", "woe")):
        shares = pd.crosstab(cards.parts(table)[0], table.bad, normalize="columns")
        woes = np.log(shares[1] / shares[0])
        assert [row[woe] for row in card["features"]["fico"]["bins"]] == approx(list(woes))
        assert card["features"]["fico"][iv] == approx(((shares[1] - shares[0]) * woes).sum())


def reversed_bins(result):
    features = result["scorecard"]["features"].items()
    return [(name, row["label"]) for name, f in features for row in f["bins"] if row["reversed"]]


def test_a_reversal_is_found_and_chance_is_not_one(tmp_path):
    baseline = monitor.Baseline.fit(cards.model(tmp_path), LAUNCH)
    for seed in range(15):
        quiet = baseline.evaluate(cards.scored(books.loans(150, seed=seed)), only="scorecard")
        assert reversed_bins(quiet.to_dict()) == []
    loans = LOANS.assign(bad=LOANS.bad | ((LOANS.dti <= 12) & (LOANS.index % 5 == 0)))
    result = baseline.evaluate(loans, only="scorecard")
    assert reversed_bins(result.to_dict()) == [("dti", "≤ 12")]
    titles = {section.name: section.headline for section in sections.present(result.evaluation)}
    assert titles["scorecard"] == "Risk has reversed in part of “dti”"


def test_no_woe_is_shown_while_many_outcomes_are_unknown(tmp_path):
    loans = LOANS.assign(bad=LOANS.bad.mask((LOANS.bad == 0) & (LOANS.index % 2 == 0)))
    assert evaluate(tmp_path, loans)["scorecard"]["features"]["fico"]["iv"] is None


def test_whole_weights_are_repeated_rows(tmp_path):
    loans = LOANS.assign(w=1 + LOANS.index % 3, score=LOANS.score + 5 * (LOANS.fico > 780))
    repeated = loans.loc[loans.index.repeat(loans.w)].assign(id=lambda table: range(len(table)))
    only, columns = ["scorecard", "terrains"], {"pd": None, "score": "score", "weight": "w"}
    results = (
        evaluate(tmp_path, loans, only=only, columns=columns),
        evaluate(tmp_path, repeated, only=only),
    )
    for part in ("scorecard", "model_terrains"):
        weighted, plain = (dict(leaves(result[part])) for result in results)
        assert weighted == approx(plain)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(inner, (*path, key))


def test_with_no_table_nothing_of_it_shows():
    result = monitor.Baseline.fit(books.model(), LAUNCH).evaluate(LOANS, only=[*QUICK, "terrains"])
    assert (result.evaluation.scorecard, result.evaluation.model_terrains) == (None, [])
    assert not {"scorecard", "model_terrains"} & {
        s.name for s in sections.present(result.evaluation)
    }


@pytest.mark.parametrize("month", [books.MONTH, "2024-07"])
@pytest.mark.parametrize("changes", [{}, {"scale": None, "outcome": None}])
def test_the_report_is_drawn_and_users_text_stays_text(tmp_path, month, changes):
    spec = cards.model(tmp_path, cards.TABLE.replace("36|48", "36|<i>48"), **changes)
    loans = LOANS.assign(score=LOANS.score + 9 * (LOANS.term == "36"))
    result = monitor.Baseline.fit(spec, LAUNCH).evaluate(loans, month, only=[*QUICK, "terrains"])
    page = html.document(result.evaluation)
    assert "<i>" not in page
    for text in ("Look first at “term”", "Points by fico and dti"):
        assert (text in page) == (month == books.MONTH)
