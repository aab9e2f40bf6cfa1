"""The model terrain, against forcing every loan to every cell."""

import numpy as np
import pytest
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import monitor
from tests import books
from tests.unit.scorecard import cards


def test_a_tables_terrain_is_the_brute_force_one(tmp_path):
    launch, loans = books.launch(800), books.loans(500, shift=0.4)
    loans.loc[:20, "dti"] = np.nan
    baseline = monitor.Baseline.fit(cards.model(tmp_path), launch)
    (month,) = baseline.evaluate(loans, only="terrains").evaluation.model_terrains
    for found, table, name, values in (
        (month, loans, "dti", [12, 24, 25, np.nan]),
        (baseline.model_terrain("fico", "term"), launch, "term", ["36", "60"]),
    ):
        forced = [[table.assign(fico=x, **{name: y}) for x in (660, 661, 700, 740)] for y in values]
        scores = np.array([[cards.score(cell) for cell in row] for row in forced])
        assert np.array(found.points) == approx(scores.mean(2), rel=1e-12)
        assert np.array(found.pd) == approx(cards.pd_of(scores).mean(2), rel=1e-12)


@pytest.mark.parametrize(
    "terms", [{"36": 36, "60": 60}, {"36": " 36 m", "60": "60"}, {"36": True, "60": False}]
)
def test_any_estimator_gives_it_too(terms):
    launch, loans = (
        t.assign(term=t.term.map(terms)) for t in (books.launch(500), books.loans(300))
    )
    names = ["term", "dti", "fico"]
    encode = make_column_transformer((OneHotEncoder(), ["term"]), remainder=StandardScaler())
    model = make_pipeline(encode, LogisticRegression()).fit(launch[names], launch.bad)
    spec = books.model(columns={"score": "score"}, scale=books.SCALE)
    baseline = monitor.Baseline.fit(spec, launch)

    found = baseline.model_terrain("fico", "term", model)
    for row, term in enumerate(terms.values()):
        forced = launch[names].assign(fico=found.x_values[3], term=term)
        pds = model.predict_proba(forced)[:, 1]
        assert (found.pd[row][3], found.points[row][3]) == approx(
            (pds.mean(), books.points(pds).mean())
        )

    (month,) = baseline.evaluate(loans, only="terrains", model=model).evaluation.model_terrains
    forced = loans[names].assign(**{month.x: month.x_values[1], month.y: month.y_values[2]})
    assert month.pd[2][1] == approx(model.predict_proba(forced)[:, 1].mean())


def test_what_cannot_be_drawn_is_refused():
    baseline = monitor.Baseline.fit(books.model(), books.launch(200))
    for arguments, message in (
        (("fico", "dti"), "Give a model"),
        (("fico", "dti", "model.pkl"), "has no predict_proba"),
        (("fico", "age", LogisticRegression()), "two of the features"),
    ):
        with pytest.raises(monitor.InputError, match=message):
            baseline.model_terrain(*arguments)
