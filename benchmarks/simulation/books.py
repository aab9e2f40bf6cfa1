"""Synthetic books whose truth is known, built as typed batches so that no time goes on intake."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow as pa
from scipy.optimize import brentq
from scipy.special import expit

from monitor.analysis.evaluate import Book, evaluate
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Floats, Label, LocalLoans, Mask
from monitor.result import Evaluation
from monitor.result.record import Data
from monitor.rows import BATCH_ROWS
from monitor.spec import Spec

Random = np.random.Generator
Columns = dict[str, np.ndarray]  # categories are held as their index in `CATEGORIES`

MONTH = "2024-06"
CATEGORIES = {
    "purpose": ["debt", "card", "home", "other", "car", "business", "medical", "moving"],
    "housing": ["mortgage", "rent", "own", None],
}
NUMERIC = [
    *("fico", "dti", "income", "utilisation", "amount"),
    *("accounts", "age", "inquiries", "since_late", "employed"),
]


@cache
def model(features: int = 12) -> Spec:
    extra = [f"x{number}" for number in range(features - 12)]
    return Spec.parse(
        f"""
        name = "simulated"
        columns = {{ id = "id", date = "date", pd = "pd", exposure = "amount" }}
        outcome = {{ column = "bad", window_months = 0, pool_months = 1 }}
        [features]
        numeric = {json.dumps(NUMERIC + extra)}
        categorical = {json.dumps(list(CATEGORIES))}
        special = {{ employed = [-999] }}
        """
    )


def borrowers(random: Random, count: int, features: int = 12, shift: float = 0.0) -> Columns:
    """Correlated features, with ties, blanks and a code. `shift` makes borrowers weaker."""
    strength = random.normal(-shift, 1, count)

    def factor(loading: float) -> Floats:
        return loading * strength + np.sqrt(1 - loading**2) * random.normal(size=count)

    def sometimes(share: float, value: float, otherwise: Floats) -> Floats:
        return np.where(random.random(count) < share, value, otherwise)

    return {
        "fico": np.clip(5 * np.round((695 + 35 * factor(0.8)) / 5), 600, 850),
        "dti": sometimes(0.0024, 0, np.round(16 * np.exp(0.4 * factor(-0.4)), 2)),
        "income": np.round(60_000 * np.exp(0.5 * factor(0.4)), -2),
        "utilisation": np.round(100 * expit(factor(-0.5)), 1),
        "amount": np.round(np.clip(11_000 * np.exp(0.6 * factor(0.1)), 1000, 40_000), -2),
        "accounts": np.round(10 * np.exp(0.4 * factor(0.1))),
        "age": np.round(np.clip(42 + 11 * factor(0.3), 18, 85)),
        "inquiries": np.floor(np.exp(0.8 * factor(-0.3))),
        "since_late": sometimes(0.3, np.nan, np.round(30 * np.exp(0.6 * factor(0.2)))),
        "employed": sometimes(0.05, -999, np.round(np.clip(6 + 4 * factor(0.2), 0, 30))),
        "purpose": random.choice(8, count, p=[0.45, 0.22, 0.1, 0.08, 0.05, 0.04, 0.03, 0.03]),
        "housing": random.choice(4, count, p=[0.46, 0.4, 0.1, 0.04]),
        **{f"x{number}": np.round(factor(0.2), 3) for number in range(features - 12)},
    }


def risk(columns: Columns) -> Floats:
    """The scorecard's log-odds, but for the intercept."""
    return np.asarray(
        (695 - columns["fico"]) / 65
        + (np.maximum(columns["dti"], 10) - 17) / 35
        - 0.3 * np.log(columns["income"] / 60_000 + 0.01)
        + (columns["utilisation"] - 50) / 150
        + 0.08 * np.minimum(columns["inquiries"], 5)
        + 0.4 * (columns["purpose"] == 5)
        + 0.15 * (columns["housing"] == 1)
    )


@cache
def typical_risk() -> Floats:
    return risk(borrowers(np.random.default_rng(0), 200_000))


@cache
def intercept(bad_rate: float, signal: float = 1.0) -> float:
    return float(brentq(lambda a: expit(a + signal * typical_risk()).mean() - bad_rate, -12, 6))


@dataclass(frozen=True)
class Loans:
    """Scored borrowers, whose outcomes can be drawn again and again."""

    spec: Spec
    columns: Columns
    log_odds: Floats
    table: pa.RecordBatch

    @classmethod
    def draw(
        cls, random: Random, count: int, bad_rate: float, features: int = 12, shift: float = 0.0
    ) -> "Loans":
        spec, columns = model(features), borrowers(random, count, features, shift)
        log_odds = risk(columns) + intercept(bad_rate)
        typed = {"pd": expit(log_odds), "exposure": columns["amount"]}
        for name, values in columns.items():
            typed[spec.features.key(name)] = (
                pa.array(CATEGORIES[name]).take(values)
                if name in CATEGORIES
                else pa.array(values, from_pandas=True)
            )
        blank = {"id": pa.nulls(count, pa.string()), "date": pa.nulls(count, pa.date32())}
        return cls(spec, columns, log_odds, pa.record_batch(blank | typed))

    def with_outcomes(self, random: Random, chance: Floats) -> "Loans":
        bad = random.random(len(chance)) < chance
        outcome = pa.array(np.where(bad, Label.BAD, Label.GOOD).astype(np.int8))
        table = self.table.append_column("outcome", outcome)
        return replace(self, columns=self.columns | {"bad": bad}, table=table)

    def as_modelled(self, random: Random, extra: Floats | float = 0.0) -> "Loans":
        """With outcomes at the model's own log-odds, plus `extra`."""
        return self.with_outcomes(random, expit(self.log_odds + extra))


def scannable(spec: Spec, table: pa.RecordBatch) -> LocalLoans:
    batches = [table.slice(start, BATCH_ROWS) for start in range(0, len(table), BATCH_ROWS)]
    return LocalLoans(spec, batches, frozenset(field.key for field in spec.fields))


def launch_of(loans: Loans) -> Launch:
    return Launch(loans.spec, scannable(loans.spec, loans.table), "holdout")


def run(launch: Launch, table: pa.RecordBatch, parts: Collection[str]) -> Evaluation:
    loans = scannable(launch.spec, table)
    data = Data(received=len(table), used=len(table), left_out={}, receipts=[])
    return evaluate(launch, Book(MONTH, loans, [MONTH], loans, data), parts)


@dataclass(frozen=True)
class Shape:
    name: str
    pair: tuple[str, str]
    odds: float
    holds: Callable[[np.ndarray, np.ndarray], Mask]

    def members(self, loans: Loans) -> Mask:
        return self.holds(*(loans.columns[name] for name in self.pair))


SHAPES = [
    Shape("fico ≥ 700, dti = 0", ("fico", "dti"), 3.4, lambda x, y: (x >= 700) & (y == 0)),
    Shape(
        "income < 38,500, amount > 23,000",
        ("income", "amount"),
        1.5,
        lambda x, y: (x < 38_500) & (y > 23_000),
    ),
    Shape(
        "fico ≥ 720, utilisation > 80",
        ("fico", "utilisation"),
        2.5,
        lambda x, y: (x >= 720) & (y > 80),
    ),
    Shape(
        "purpose car or moving, age < 27",
        ("purpose", "age"),
        2.0,
        lambda x, y: np.isin(x, [4, 7]) & (y < 27),
    ),
    Shape(
        "since_late missing, inquiries ≥ 6",
        ("since_late", "inquiries"),
        2.0,
        lambda x, y: np.isnan(x) & (y >= 6),
    ),
    Shape(
        "employed = −999, housing own",
        ("employed", "housing"),
        2.2,
        lambda x, y: (x == -999) & (y == 2),
    ),
    Shape(
        "dti 17 to 19.5, income 52,000 to 58,000",
        ("dti", "income"),
        2.0,
        lambda x, y: (x > 17) & (x <= 19.5) & (y > 52_000) & (y <= 58_000),
    ),
]
