"""Dated books with every option of the model file switched on, whose truth is known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit, logit

from benchmarks.simulation import books
from benchmarks.simulation.books import Random
from monitor import months, rows, windows
from monitor.analysis.evaluate import PARTS, Book, evaluate
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Floats, LocalLoans
from monitor.analysis.outcomes import Sightings
from monitor.result import Evaluation
from monitor.result.record import Data
from monitor.spec import Spec

LIT_PARTS = [part for part in PARTS if part != "terrains"]
LAUNCH_MONTHS = months.between("2018-01", "2018-12")
WINDOW = 12
# Of loans that go bad, the share that do so in each month on book. None does in the first two.
TIMING = np.array([0, 0, 5, 9, 11, 12, 12, 12, 11, 10, 9, 9]) / 100
SEGMENTS = {
    "channel": {"web": 0.55, "branch": 0.3, "phone": 0.14, "post": 0.01},
    "partner": {f"P{number}": 1 / 8 for number in range(8)},
    "sex": {"F": 0.5, "M": 0.5},
}


@cache
def model(kind: str, cut_off: float, more: str = "") -> Spec:
    return Spec.parse(
        f"""
        name = "simulated"
        kind = "{kind}"
        columns = {{ id = "id", date = "date", pd = "pd", weight = "weight" }}
        features = {{ numeric = ["fico", "dti", "income", "utilisation"] }}
        segments = {{ columns = ["channel", "partner"], groups = ["sex"] }}
        challenger = {{ column = "rival", higher_is = "riskier" }}
        [grades]
        pd_up_to = {{ A = 0.02, B = 0.04, C = 0.08, D = 0.16, E = 1 }}
        [decisions]
        cut_off = {cut_off}
        column = "decision"
        booked = ["yes"]
        declined = ["no"]
        [outcome]
        column = "status"
        window_months = {WINDOW}
        bad = ["bad"]
        good = ["current"]
        bad_date = "bad_date"
        as_of = "seen"
        early = [
            {{ name = "First-payment default", window_months = 1, flag = "fpd" }},
            {{ name = "Bad by month 4", window_months = 4 }},
        ]
        {more}
        """
    )


@dataclass(frozen=True)
class Story:
    loans: int  # applicants, or accounts, a month
    bad_rate: float
    kind: str = "application"
    goods_kept: float = 1.0  # goods are sampled at this rate, and weighted up to match
    more: str = ""  # further tables of the model file

    @property
    def spec(self) -> Spec:
        riskiest_tenth = np.quantile(books.typical_risk(), 0.9) + books.intercept(self.bad_rate)
        return model(self.kind, round(float(expit(riskiest_tenth)), 4), self.more)

    def draw(self, random: Random, span: list[str], doubled_from: str = "9999") -> pa.RecordBatch:
        """The user's own table. The odds double for loans scored from `doubled_from` on."""
        month = np.repeat(np.array(span, "datetime64[M]"), self.loans)
        dates = pa.array(month.astype("datetime64[D]") + 14)
        if self.kind == "application":
            ids, columns, pd, bad_in = self._applications(random, month, doubled_from)
        else:
            ids, columns, pd, bad_in = self._accounts(random, len(span))
        passed = pd <= self.spec.decisions.cut_off
        booked = (random.random(len(pd)) < np.where(passed, 0.97, 0.1)) | self.spec.recurring
        bad = booked & (bad_in > 0)
        bad_day = (windows.closes(dates, bad_in) - 5).astype("datetime64[D]")
        table = {
            "id": pa.array(ids).cast(pa.string()),
            "date": dates,
            "pd": pd,
            "weight": np.where(bad, 1, 1 / self.goods_kept),
            "rival": logit(pd) + random.normal(0, 0.4, len(pd)),
            "decision": pa.array(["no", "yes"]).take(booked.astype(int)),
            "fpd": pa.array(["0", "1"]).take((random.random(len(pd)) < pd / 5).astype(int)),
            "status": pa.array(["current", "bad"]).take(pa.array(bad.astype(int), mask=~booked)),
            "bad_date": pa.array(bad_day, mask=~bad),
            **{name: columns[name] for name in self.spec.features.names},
            **{name: pa.array(list(SEGMENTS[name])).take(columns[name]) for name in SEGMENTS},
        }
        return pa.record_batch(table).filter(bad | (random.random(len(pd)) < self.goods_kept))

    def _borrowers(self, random: Random, count: int) -> tuple[books.Columns, Floats]:
        columns = books.borrowers(random, count)
        for name, shares in SEGMENTS.items():
            columns[name] = random.choice(len(shares), count, p=list(shares.values()))
        return columns, books.risk(columns) + books.intercept(self.bad_rate)

    def _applications(
        self, random: Random, month: np.ndarray, doubled_from: str
    ) -> tuple[np.ndarray, books.Columns, Floats, np.ndarray]:
        columns, log_odds = self._borrowers(random, len(month))
        chance = expit(log_odds + np.log(2) * (month >= np.datetime64(doubled_from)))
        bad_in = random.choice(WINDOW, len(month), p=TIMING) + 1
        ids = month.view(np.int64) * 10**7 + np.arange(len(month))
        return ids, columns, expit(log_odds), bad_in * (random.random(len(month)) < chance)

    def _accounts(
        self, random: Random, length: int
    ) -> tuple[np.ndarray, books.Columns, Floats, np.ndarray]:
        """Each account is scored until it defaults, so one default is bad in up to 12 cohorts.

        An account just like it takes its place, which keeps the mix as it was.
        """
        columns, log_odds = self._borrowers(random, self.loans)
        hazard = 1 - expit(-log_odds) ** (1 / WINDOW)
        defaults = random.random((length + WINDOW, self.loans)) < hazard
        ahead = np.stack([defaults[step : step + length] for step in range(WINDOW)])
        bad_in = np.where(ahead.any(0), ahead.argmax(0) + 1, 0)
        generation = (np.cumsum(defaults, axis=0) - defaults)[:length]
        ids = generation * 10**7 + np.arange(self.loans) + random.integers(10**6) * 10**10
        tiled = {name: np.tile(values, length) for name, values in columns.items()}
        return ids.ravel(), tiled, np.tile(expit(log_odds), length), bad_in.ravel()


def seen_at_end_of(table: pa.RecordBatch, month: str) -> pa.RecordBatch:
    """The table as an export on that month's last day would have it."""
    day = np.datetime64(months.shift(month, 1), "D") - 1
    table = table.filter(rows.days(table["date"]) <= day.astype(int))
    later = rows.days(table["bad_date"]) > day.astype(int)
    columns = dict(zip(table.schema.names, table.columns, strict=True))
    columns["status"] = pc.if_else(later, "current", table["status"])
    columns["bad_date"] = pc.if_else(later, None, table["bad_date"])
    return pa.record_batch(columns | {"seen": np.full(len(table), day)})


def _labelled(spec: Spec, table: pa.RecordBatch) -> pa.RecordBatch:
    typed = {field.key: table[field.column] for field in spec.fields}
    loans = pa.record_batch({"id": table["id"], "date": table["date"]} | typed)
    seen = table.select(["id", "date", "status", "seen", "bad_date"])
    return Sightings(spec, [seen.rename_columns(rows.OUTCOMES.names)]).label(loans)


def launch_table(random: Random, story: Story) -> pa.RecordBatch:
    return seen_at_end_of(story.draw(random, LAUNCH_MONTHS), "2019-12")


def launch_of(random: Random, story: Story) -> Launch:
    loans = _labelled(story.spec, launch_table(random, story))
    return Launch(story.spec, books.scannable(story.spec, loans), "holdout")


def run(launch: Launch, table: pa.RecordBatch, month: str, parts: list[str]) -> Evaluation:
    spec = launch.spec
    loans = _labelled(spec, seen_at_end_of(table, month))
    scored_in = rows.months(loans["date"])

    def of(chosen: list[str]) -> LocalLoans:
        return books.scannable(spec, loans.filter(np.isin(scored_in, np.array(chosen, "M8[M]"))))

    data, cohorts = Data(received=0, used=0, left_out={}, receipts=[]), spec.cohorts(month)
    book = Book(month, of([month]), cohorts, of(cohorts), data, recent=of(spec.recent(month)))
    return evaluate(launch, book, parts)
