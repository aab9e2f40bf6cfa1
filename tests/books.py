"""Small, seeded model files and loan tables. A table is a pandas frame with these columns:

id, date, pd, score (points made from the PD), fico, dti, term, amount, bad (0 or 1).
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import monitor

MONTH = "2024-06"
SCALE = {"base_score": 600, "good_to_bad_odds": 50, "pdo": 20}
MODEL = {
    "name": "loans",
    "columns": {"id": "id", "date": "date", "pd": "pd"},
    "features": {"numeric": ["fico", "dti"], "categorical": ["term"]},
    "outcome": {"column": "bad", "window_months": 0, "pool_months": 1},
}


def model_text(**changes):
    """`MODEL` as TOML. A table is merged into the one of its name, and None removes a key."""
    merged = {
        key: MODEL.get(key, {}) | value if isinstance(value, dict) else value
        for key, value in (MODEL | changes).items()
    }
    tables = {key: value for key, value in merged.items() if isinstance(value, dict)}
    lines = _pairs({key: value for key, value in merged.items() if key not in tables})
    for name, table in tables.items():
        lines += ["", f"[{name}]", *_pairs(table)]
    return "\n".join(lines) + "\n"


def _pairs(table):
    return [f"{key} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value):
    return f"{{ {', '.join(_pairs(value))} }}" if isinstance(value, dict) else json.dumps(value)


def model(**changes):
    return monitor.Spec.parse(model_text(**changes))


def model_file(folder, **changes):
    path = Path(folder) / "model.toml"
    path.write_text(model_text(**changes), encoding="utf-8")
    return path


def points(pds):
    return 600 + 20 / np.log(2) * (-logit(pds) - np.log(50))


def loans(count, month=MONTH, *, seed=0, shift=0.0, signal=1.0, worse=1.0):
    """One month of a book whose model is right, with about 13% bad.

    `shift` lowers fico by that many standard deviations, `signal` is how much of the model's
    ranking is true, and `worse` multiplies the true chance of default.
    """
    random = np.random.default_rng([seed, int(month.replace("-", ""))])
    fico = (700 + 40 * (random.normal(size=count) - shift)).round()
    dti = random.gamma(6, 3, count).round(2)
    term = random.choice(["36", "60"], count, p=[0.7, 0.3])
    risk = (700 - fico) / 45 + (dti - 18) / 18 + 0.4 * (term == "60")
    return table(
        month,
        pd=expit(risk - 2.35),
        score=points(expit(risk - 2.35)),
        fico=fico,
        dti=dti,
        term=term,
        amount=random.integers(10, 300, count) * 100,
        bad=(random.random(count) < worse * expit(signal * risk - 2.35)).astype(int),
    )


def book(months, count, **story):
    """`count` loans in each of these months."""
    return pd.concat([loans(count, month, **story) for month in months], ignore_index=True)


def launch(count=3000, *, seed=0):
    """A launch sample with no dates, so its outcomes are final."""
    return loans(count, "2020-01", seed=seed).drop(columns="date")


def table(month=MONTH, **columns):
    """Just these columns, with ids, a date and a PD unless they are given."""
    frame = pd.DataFrame(columns)
    ids = [f"{month}-{number}" for number in range(len(frame))]
    defaults = {"id": ids, "date": f"{month}-15", "pd": 0.1}
    return frame.assign(**{key: value for key, value in defaults.items() if key not in columns})


def evaluate(spec, launch, loans, month=MONTH, **options):
    """The result JSON."""
    return monitor.Baseline.fit(spec, launch).evaluate(loans, month, **options).to_dict()


def check(result, name, subject=None):
    (found,) = (c for c in result["checks"] if (c["name"], c["subject"]) == (name, subject))
    return found


def lights(result):
    return {(c["name"], c["subject"]): c["status"] for c in result["checks"]}
