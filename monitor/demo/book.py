"""The synthetic book: a seeded scorecard and its loans, with two things that go wrong."""

from datetime import date

import numpy as np
import pyarrow as pa
from scipy.special import expit

from monitor import months

NAME = "demo-loans"
MONTHS = months.between("2024-01", "2025-12")
SEEN = date(2026, 1, 3)
BROKERS_FROM, RISE_FROM = "2025-05", "2025-01"
STORY = (
    f"From {RISE_FROM}, borrowers with a high bureau score and nearly full cards default far more\n"
    f"often than the scorecard expects. From {BROKERS_FROM}, brokers bring in weaker borrowers."
)
MODEL_FILE = f"""\
name = "{NAME}"
title = "Personal loans scorecard (synthetic demo)"
owner = "Retail credit risk"
limitations = ["Every loan in this book is synthetic. It describes no real lender."]

[columns]
id = "loan_id"
date = "scored_on"
score = "score"
exposure = "amount"

[scale]
base_score = 600
good_to_bad_odds = 20
pdo = 40

[features]
numeric = ["bureau_score", "card_use", "debt_to_income", "income", "enquiries"]
categorical = ["channel", "purpose"]
special = {{ income = [-1] }}  # not declared

[outcome]
column = "status"
window_months = 6
bad = ["Default"]
good = ["Current"]
bad_date = "default_date"
as_of = "seen_on"

[terrain]
pairs = [["bureau_score", "card_use"], ["bureau_score", "debt_to_income"]]

[notify]
alerts = ["risk@lender.example"]
reports = ["committee@lender.example"]
"""

_LAUNCH_LOANS_A_MONTH, _LOANS_A_MONTH = 5_000, 4_000
_PURPOSES = {"Consolidation": 0.45, "Car": 0.2, "Home": 0.18, "Medical": 0.1, "Business": 0.07}
_OUTCOME = ["status", "default_date", "seen_on"]


def tables() -> tuple[pa.Table, pa.Table, pa.Table]:
    """The launch sample, the loans and, row for row, their outcomes."""
    random = np.random.default_rng(2024)
    launch_months = months.between("2022-07", "2023-06")
    launch = pa.concat_tables(_month(random, m, _LAUNCH_LOANS_A_MONTH) for m in launch_months)
    sizes = random.normal(_LOANS_A_MONTH, 250, len(MONTHS)).astype(int)
    live = pa.concat_tables(_month(random, m, size) for m, size in zip(MONTHS, sizes, strict=True))
    return launch, live.drop_columns(_OUTCOME), live.select(["loan_id", *_OUTCOME])


def _month(random: np.random.Generator, month: str, count: int) -> pa.Table:
    growth = min(len(months.between(BROKERS_FROM, month)) / 8, 1)
    broker = random.random(count) < 0.10 + 0.32 * growth
    strain = random.normal(size=count) + 1.2 * growth * broker

    def noise() -> np.ndarray:
        return random.normal(size=count)

    bureau = np.clip(705 - 18 * strain + 42 * noise(), 560, 850).round()
    card_use = (100 * expit(0.35 * strain + 1.15 * noise() - 0.1)).round(1)
    card_use[random.random(count) < 0.02] = 0
    debt = np.clip(18 + 3 * strain + 7 * noise() + 5 * growth * broker, 0, None).round(1)
    income = np.exp(11 - 0.1 * strain + 0.45 * noise()).round(-2)
    enquiries = random.poisson(np.exp(0.25 * strain - 0.2))
    purpose = random.choice(list(_PURPOSES), count, p=list(_PURPOSES.values()))
    log_odds = (
        -2.95
        - 0.0125 * (bureau - 705)
        + 0.009 * (card_use - 48)
        + 0.03 * (debt - 18)
        - 0.35 * (np.log(income) - 11)
        + 0.14 * (enquiries - 1)
        + 0.4 * (purpose == "Business")
    )
    risen = (month >= RISE_FROM) & (bureau > 730) & (card_use > 70)
    bad = random.random(count) < expit(log_odds + np.log(3.6) * risen)
    scored_on = np.datetime64(months.first_day(month)) + random.integers(0, 28, count)
    default_date = scored_on + random.integers(45, 178, count)
    bad &= default_date <= np.datetime64(SEEN)
    return pa.table(
        {
            "loan_id": [f"S{month.replace('-', '')}-{number:05}" for number in range(count)],
            "scored_on": scored_on,
            "score": (600 - 40 / np.log(2) * (log_odds + np.log(20))).round(),
            "amount": np.clip(income * 0.18 * np.exp(0.4 * noise()), 1_000, 40_000).round(-2),
            "bureau_score": bureau,
            "card_use": pa.array(card_use, mask=random.random(count) < 0.015),
            "debt_to_income": debt,
            "income": np.where(random.random(count) < 0.03, -1, income),
            "enquiries": enquiries,
            "channel": np.where(broker, "Broker", random.choice(["Branch", "Online"], count)),
            "purpose": purpose,
            "status": np.where(bad, "Default", "Current"),
            "default_date": pa.array(default_date, mask=~bad),
            "seen_on": np.full(count, np.datetime64(SEEN)),
        }
    )
