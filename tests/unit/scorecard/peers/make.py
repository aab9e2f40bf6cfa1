"""Has OptBinning or scorecardpy fit a scorecard on made-up loans, and saves its table and scores.

Run each in an environment of its own, since neither is a dependency:

    python make.py optbinning     # optbinning 1.0.0, pandas 3
    python make.py scorecardpy    # scorecardpy 0.1.9.7, pandas<2.3, setuptools<80
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

HERE = Path(__file__).parent
PURPOSES = ["car", "small business", "it's, odd", "home|garden", "装修", "medical", "wedding"]


def loans(count, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "fico": 5 * (140 + 8 * random.normal(size=count)).round(),
            "dti": random.gamma(6, 3, count).round(3),
            "inquiries": random.poisson(2, count),
            "purpose": random.choice(PURPOSES, count),
            "term": random.choice([36, 60], count),
        }
    )
    risk = (700 - table.fico) / 45 + (table.dti - 18) / 18 + 0.2 * table.inquiries
    risk += 0.8 * table.purpose.isin(PURPOSES[:3]) + 0.5 * (table.term == 60)
    for column, value, more in (
        ("dti", np.nan, 0.7),
        ("inquiries", -9, -1),
        ("purpose", np.nan, 1),
    ):
        chosen = random.random(count) < 0.08
        table.loc[chosen, column] = value
        risk += more * chosen
    return table, (random.random(count) < 1 / (1 + np.exp(3 - risk))).astype(int)


def optbinning(fitted_on, bad, scored):
    from optbinning import BinningProcess, Scorecard

    def card(special, features, **options):
        limits = {"inquiries": {"special_codes": special}, "purpose": {"max_n_bins": 3}}
        bins = BinningProcess(
            list(features), categorical_variables=["purpose", "term"], binning_fit_params=limits
        )
        scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
        return Scorecard(
            bins, LogisticRegression(), "pdo_odds", scaling_method_params=scale, **options
        ).fit(features, bad, metric_special="empirical", metric_missing="empirical", show_digits=8)

    plain = card([-9], fitted_on)
    with pd.option_context("future.infer_string", False):  # categories as pandas 2 prints them
        objects = fitted_on.astype({"purpose": object})
        based = card({"no file": [-9]}, objects, intercept_based=True)
    plain.table(style="detailed").to_csv(HERE / "optbinning.csv")
    based.table().to_csv(HERE / "optbinning_intercept.csv", index=False)
    return {
        "optbinning": plain.score(scored),
        "optbinning_intercept": based.score(scored),
        "intercept": based.intercept_,
    }


def scorecardpy(fitted_on, bad, scored):
    import scorecardpy as sc

    fitted_on, scored = (table.astype({"term": str}) for table in (fitted_on, scored))
    data = fitted_on.assign(bad=bad)
    bins = sc.woebin(data, "bad", special_values={"inquiries": [-9]}, no_cores=1)
    woes = sc.woebin_ply(data, bins, no_cores=1).drop(columns="bad")
    card = sc.scorecard(bins, LogisticRegression().fit(woes, bad), woes.columns, 600, 1 / 50, 20)
    pd.concat(card).to_csv(HERE / "scorecardpy.csv")
    return {"scorecardpy": sc.scorecard_ply(scored, card)["score"]}


if __name__ == "__main__":
    library = sys.argv[1]
    scored = loans(150, seed=1)[0]
    scored.loc[:2, "purpose"] = "boat"  # neither of these was there to fit on
    scored.loc[3:5, "fico"] = np.nan
    scored.to_csv(HERE / "loans.csv", index=False)
    scores = {"optbinning": optbinning, "scorecardpy": scorecardpy}[library](
        *loans(5000, 0), scored
    )
    pd.DataFrame(scores).to_csv(HERE / f"{library}_scores.csv", index=False)
