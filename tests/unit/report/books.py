"""Small synthetic books, run through the real analysis."""

import numpy as np
import pyarrow as pa

import monitor

LAUNCH, NOW, SEEN = "2023-01", "2023-06", "2024-01-15"


def loans(count, month, seed, income="income", purposes=("car", "home", "other")):
    random = np.random.default_rng(seed)
    dti = np.where(random.random(count) < 0.1, 0, random.gamma(4, 4, count).round(1))
    earned = random.lognormal(11, 0.5, count).round(-2)
    pd = 1 / (1 + np.exp(2.6 - 0.07 * dti + np.log(earned) - 11))
    return pa.table(
        {
            "id": [f"{month}-{index}" for index in range(count)],
            "date": [month] * count,
            "pd": pd,
            "score": (500 + 30 * np.log((1 - pd) / pd)).round(),
            "dti": dti,
            income: pa.array(earned, mask=random.random(count) < 0.08),
            "purpose": random.choice(purposes, count).tolist(),
            "bad": (random.random(count) < pd).astype(int),
        }
    )


def evaluate(count=2000, month=NOW, only=None, names=None, launch=3000, **changes):
    """`changes` replace sections of the model file; None removes one."""
    names = names or {}
    income = names.get("income", "income")
    model = {
        "name": "cards",
        "columns": {"id": "id", "date": "date", "pd": "pd"},
        "features": {"numeric": ["dti", income], "categorical": ["purpose"]},
        "outcome": {"column": "bad", "window_months": 0, "pool_months": 1},
    } | changes
    spec = monitor.Spec.model_validate({k: v for k, v in model.items() if v is not None})
    baseline = monitor.Baseline.fit(spec, loans(launch, LAUNCH, 1, **names), as_of=SEEN)
    return baseline.evaluate(loans(count, NOW, 2, **names), month, only=only, as_of=SEEN).evaluation


POINTS = {
    "columns": {"id": "id", "date": "date", "score": "score"},
    "scale": {"higher_is": "safer"},
}

# Each way in which a part of a result can be absent: the run, and the sections that it must lose.
PERFORMANCE = {"ranking", "rank_order", "calibration"}
ABSENCES = {
    "nothing": ({}, set()),
    "outcome": ({"outcome": None}, PERFORMANCE),
    "pd": (POINTS, {"calibration"}),
    "matured cohort": ({"outcome": {"column": "bad", "window_months": 3}}, PERFORMANCE),
    "loans": ({"month": "2023-09"}, {"score", "features", "terrains", *PERFORMANCE}),
    "all but one loan": ({"count": 1}, {"ranking", "rank_order", "terrains"}),
    "features": ({"features": None}, {"features", "terrains"}),
    "all but stability": ({"only": ["stability"]}, {"terrains", *PERFORMANCE}),
    "all but ranking": ({"only": ["ranking"]}, {"score", "features", "calibration", "terrains"}),
    "all but terrains": ({"only": ["terrains"]}, {"score", "features", *PERFORMANCE}),
}
