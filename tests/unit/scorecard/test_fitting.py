from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import monitor
from monitor import InputError, months
from monitor.scorecard import development
from tests import books

HISTORY = books.book(months.between("2023-01", "2023-10"), 400)


def develop(folder, loans=HISTORY, as_of=None, **changes):
    spec = development.model_file(books.model_file(folder, **changes))
    return development.develop(spec, loans, as_of=as_of)


def test_the_table_and_the_held_out_loans_are_ready_to_monitor_with(command, tmp_path):
    HISTORY.drop(columns=["pd", "score"]).to_csv("history.csv", index=False, sep=";", decimal=",")
    settings = {"scale": books.SCALE, "scorecard": {"table": "card.csv"}}
    path = books.model_file(tmp_path, columns={"score": "score"}, **settings)
    figures = command("scorecard", "fit", path, "history.csv", "--json")
    assert (figures["development"]["last_day"], figures["holdout"]["loans"]) == ("2023-08-15", 800)

    held = pd.read_parquet("holdout.parquet")
    assert set(held.id) == set(HISTORY.id[HISTORY.date >= "2023-09"])
    bad = held.bad == "1"
    assert figures["holdout"]["auc"] == approx(roc_auc_score(bad, -held.score))
    assert figures["holdout"]["ks"] == approx(ks_2samp(held.score[bad], held.score[~bad]).statistic)
    assert figures["holdout"]["auc"] > 0.7

    baseline = monitor.Baseline.fit(monitor.Spec.load(path), "holdout.parquet", sample="holdout")
    result = baseline.evaluate(held, only="scorecard").to_dict()
    assert books.check(result, "score_mismatch")["value"] == 0
    # A logistic regression's PDs add up to the bads that it was fitted on.
    fitted_on = (
        HISTORY[HISTORY.date < "2023-09"].drop(columns=["pd", "score"]).assign(date="2023-01-01")
    )
    now = baseline.evaluate(fitted_on, only=["calibration", "stability"]).to_dict()
    assert now["performance"]["calibration"] == approx(1, abs=1e-3)
    shares = [row["current_share"] for row in now["stability"]["features"]["dti"]["bins"]]
    assert shares == approx([0.1] * 10, abs=0.003)

    with pytest.raises(InputError, match="--force"):
        command("scorecard", "fit", path, "history.csv")
    assert "Held out" in command("scorecard", "fit", path, "history.csv", "--force")


def test_one_feature_gets_the_points_of_its_own_odds(tmp_path):
    made = develop(tmp_path, features={"numeric": []})
    rates = HISTORY[HISTORY.date < "2023-09"].groupby("term").bad.mean()
    points = {row.bin: row.points for row in made.rows if row.kind == "category"}
    assert points == approx(books.points(rates).to_dict(), abs=0.006)


def test_whole_weights_are_repeated_rows_and_their_scale_is_nothing(tmp_path):
    loans = HISTORY.assign(w=1 + HISTORY.index % 2)
    repeated = loans.loc[loans.index.repeat(loans.w)].assign(id=lambda table: range(len(table)))
    plain = develop(tmp_path, repeated).rows
    for times in (1, 0.01):
        weighted = develop(tmp_path, loans.assign(w=loans.w * times), columns={"weight": "w"}).rows
        assert [row[:3] for row in weighted] == [row[:3] for row in plain]
        assert [row.points for row in weighted] == approx([row.points for row in plain], abs=0.011)


def test_codes_blanks_ties_and_constants(tmp_path):
    loans = HISTORY.assign(flat=1, capped=HISTORY.fico.clip(upper=640), empty=np.nan)
    loans.loc[(loans.index % 8 == 0) | (loans.bad.eq(1) & (loans.index % 8 == 1)), "dti"] = -999
    numeric = ["dti", "flat", "capped", "empty"]
    made = develop(tmp_path, loans, features={"numeric": numeric, "special": {"dti": [-999]}})
    assert made.figures.unused_features == ["flat", "empty"]
    dti = {row.kind: row.points for row in made.rows if row.feature == "dti"}
    assert dti["code"] < dti["missing"]
    assert [row.bin for row in made.rows if row.feature == "capped"][:2] == [
        "(-inf, 639]",
        "(639, inf)",
    ]


def test_months_whose_windows_are_open_are_left_out_with_their_early_bads(tmp_path):
    loans = HISTORY.assign(bad=HISTORY.bad.map({0: "Current", 1: "Default"}), seen="2024-05-31")
    outcome = {"window_months": 12, "bad": ["Default"], "good": ["Current"], "as_of": "seen"}
    loans.loc[(loans.date < "2023-05") & (loans.bad == "Default"), "seen"] = "2023-12-31"
    made = develop(tmp_path, loans, outcome=outcome)
    assert made.figures.unfinished_months == months.between("2023-06", "2023-10")
    assert (made.figures.left_out, made.figures.holdout.loans) == (2000, 400)
    assert "seen" in made.holdout.column_names


def test_the_next_step_keeps_the_day_on_which_statuses_were_seen(command, tmp_path):
    HISTORY.to_csv("history.csv", index=False)
    spec = books.model_file(tmp_path, outcome={"window_months": 12})
    said = command("scorecard", "fit", spec, "history.csv", "--as-of", "2024-12-31")
    assert "--sample holdout --as-of 2024-12-31" in " ".join(said.split())


def test_declined_applicants_are_not_fitted_on_but_are_in_the_baseline(tmp_path):
    declined = HISTORY.fico < 660
    loans = HISTORY.assign(bad=HISTORY.bad.mask(declined), said=np.where(declined, "no", "yes"))
    made = develop(
        tmp_path, loans, decisions={"column": "said", "booked": ["yes"], "declined": ["no"]}
    )
    assert made.figures.development.loans + made.figures.holdout.loans == (~declined).sum()
    assert made.holdout.num_rows == 800


def test_an_account_that_recurs_keeps_each_months_own_outcome(tmp_path):
    loans = HISTORY.assign(id=HISTORY.index % 400)
    held = develop(tmp_path, loans, kind="behaviour").holdout.to_pandas()
    expected = loans[loans.date >= "2023-09"]
    assert sorted(zip(held.dti, held.bad.astype(int), strict=True)) == sorted(
        zip(expected.dti, expected.bad, strict=True)
    )


@pytest.mark.parametrize(
    ("loans", "changes", "message"),
    [
        (HISTORY.assign(bad=0), {}, "0 bad loans are to fit on"),
        (HISTORY.drop(columns="bad"), {}, "no loan has an outcome"),
        (HISTORY.assign(bad=HISTORY.bad.where(HISTORY.bad == 1)), {}, "biased part"),
        (HISTORY, {"outcome": None}, r"needs both \[features\] and \[outcome\]"),
        (HISTORY.assign(fico=1, dti=1, term="36"), {}, "No feature varies"),
    ],
)
def test_what_cannot_be_fitted_is_refused(tmp_path, loans, changes, message):
    with pytest.raises(InputError, match=message):
        develop(tmp_path, loans, **changes)


def test_fitted_on_real_loans_it_reaches_an_auc_of_070_on_others(command, shared):
    book = shared / "data" / "lc2014"
    figures = command(
        "scorecard", "fit", book / "model.toml", book / "launch.csv.gz", "-o", "p.csv", "--json"
    )
    assert figures["split"] == "id"
    text = (book / "model.toml").read_text().replace('pd = "pd"', "")
    text = text.replace("[outcome]", '[scorecard]\ntable = "p.csv"\n[outcome]\npool_months = 5')
    Path("model.toml").write_text(text)
    baseline = monitor.Baseline.fit(monitor.Spec.load("model.toml"), "holdout.parquet")
    live = baseline.evaluate(book / "live.csv.gz", only="ranking").evaluation.performance
    assert live.loans == 17228
    assert live.auc >= 0.70
