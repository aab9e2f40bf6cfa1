"""The experiments. Each returns a row of figures, and draws only from the generator given."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
from scipy.optimize import brentq
from scipy.special import expit

import monitor
from benchmarks.simulation import books
from benchmarks.simulation.books import SHAPES, Loans, Random, Shape
from benchmarks.simulation.rivals import RIVALS, Grids
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats
from monitor.analysis.ridges.regions import inside
from monitor.result import Evaluation

Row = dict[str, float]

CHECKED = ("stability", "ranking", "calibration", "ridges")
PLANTED_BAD_RATE = 0.2  # at which the first shape's loans have a PD of about 9.6%


@dataclass(frozen=True)
class Steady:
    """A book with no new ridge."""

    loans: int
    bad_rate: float
    launch: int
    features: int = 12
    shift: float = 0.0  # of the population
    odds: float = 1.0  # on all loans alike
    flawed: bool = False  # the model has always been wrong, in a corner and along a slope
    runs_a_launch: int = 1
    rivals: bool = False


def _flaw(loans: Loans) -> Floats:
    columns = loans.columns
    corner = (columns["fico"] >= 720) & (columns["utilisation"] > 60)
    return np.asarray(np.log(2) * corner - 0.3 * np.log(columns["income"] / 60_000 + 0.01))


def _count_alarms(result: Evaluation, counts: Counter[str]) -> None:
    counts["new ridge"] += any(ridge.state == "new" for ridge in result.ridges)
    counts["any ridge"] += bool(result.ridges)
    counts["amber or red"] += result.status in ("amber", "red")


def false_alarms(random: Random, book: Steady, runs: int) -> Row:
    """The share of runs with each kind of alarm. Every run has its own borrowers and outcomes."""
    counts: Counter[str] = Counter()
    parts = CHECKED if (book.shift, book.odds) == (0, 1) else ["ridges"]

    def drawn(count: int, shift: float, odds: float) -> Loans:
        loans = Loans.draw(random, count, book.bad_rate, book.features, shift)
        return loans.as_modelled(random, np.log(odds) + (_flaw(loans) if book.flawed else 0))

    for number in range(runs):
        if number % book.runs_a_launch == 0:
            launch = books.launch_of(drawn(book.launch, 0, 1))
        loans = drawn(book.loans, book.shift, book.odds)
        _count_alarms(books.run(launch, loans.table, parts), counts)
        if book.rivals:
            grids = list(map(Grids(launch, loans).over, combinations(loans.spec.features.names, 2)))
            for name, rival in RIVALS.items():
                counts[name] += any(map(rival, grids))
    if parts != CHECKED:
        del counts["amber or red"]
    return {name: count / runs for name, count in counts.items()}


def real_splits(random: Random, folder: Path, runs: int) -> Row:
    """A real book's loans, split at random: four fifths for launch, and a fifth for the month."""
    spec = monitor.Spec.load(folder / "model.toml")
    files = (monitor.Baseline.fit(spec, folder / f"{name}.csv.gz") for name in ("launch", "live"))
    pool = pa.concat_batches([t for f in files for t in f.launch.loans.map(lambda b: b.table)])
    pool = pool.set_column(1, "date", pa.nulls(len(pool), pa.date32()))
    counts: Counter[str] = Counter()
    for _run in range(runs):
        early = random.random(len(pool)) < 0.8
        launch = Launch(spec, books.scannable(spec, pool.filter(early)))
        _count_alarms(books.run(launch, pool.filter(~early), CHECKED), counts)
    return {name: count / runs for name, count in counts.items()}


@cache
def _signal_at_red_line(bad_rate: float) -> float:
    """How much of the model's ranking is still true when its KS has fallen by a fifth."""
    risk = np.sort(books.typical_risk())

    def ks(signal: float) -> float:
        bad = expit(books.intercept(bad_rate, signal) + signal * risk)
        return float(np.max(np.cumsum(1 - bad) / (1 - bad).sum() - np.cumsum(bad) / bad.sum()))

    return float(brentq(lambda signal: ks(signal) - 0.8 * ks(1.0), 0.3, 1, xtol=1e-4))


def false_greens(random: Random, bads: int, runs: int, bad_rate: float = 0.1) -> Row:
    """The share of runs in which a check that is truly at its red line is green."""
    counts: Counter[str] = Counter()
    signal = _signal_at_red_line(bad_rate)
    for number in range(runs):
        if number % 5 == 0:
            launch = books.launch_of(Loans.draw(random, 20_000, bad_rate).as_modelled(random))
        blunt = Loans.draw(random, round(bads / bad_rate), bad_rate)
        truth = books.intercept(bad_rate, signal) + signal * books.risk(blunt.columns)
        worse = Loans.draw(random, round(bads / bad_rate / 1.5), bad_rate)
        for name, part, loans in (
            ("ks_drop", "ranking", blunt.with_outcomes(random, expit(truth))),
            (
                "calibration",
                "calibration",
                worse.with_outcomes(random, 1.5 * expit(worse.log_odds)),
            ),
        ):
            checks = books.run(launch, loans.table, [part]).checks
            counts[name] += any(c.name == name and c.status == "green" for c in checks)
    return {name: count / runs for name, count in counts.items()}


def planted(
    random: Random,
    trials: int,
    shapes: list[Shape] = SHAPES,
    size: int = 269_000,
    launch_size: int = 1_000_000,
) -> Iterator[tuple[Shape, Row]]:
    """Each trial has its own borrowers, and each shape its own outcomes; ten share a launch."""
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for number in range(trials):
        if number % 10 == 0:
            before = Loans.draw(random, launch_size, PLANTED_BAD_RATE).as_modelled(random)
            launch = books.launch_of(before)
        scored = Loans.draw(random, size, PLANTED_BAD_RATE)
        for shape in shapes:
            rows[shape.name].append(_trial(random, launch, scored, shape))
    for shape in shapes:
        columns = {name: [row[name] for row in rows[shape.name]] for name in rows[shape.name][0]}
        yield (
            shape,
            {
                name: float(np.mean(values)) if "found" in name else median(values)
                for name, values in columns.items()
            },
        )


def _trial(random: Random, launch: Launch, scored: Loans, shape: Shape) -> Row:
    """A rule finds the shape if at least a quarter of the loans in either are in both."""
    members = shape.members(scored)
    loans = scored.as_modelled(random, np.log(shape.odds) * members)
    started = time.process_time()
    ridges = [r for r in books.run(launch, loans.table, ["ridges"]).ridges if r.state == "new"]
    seconds = time.process_time() - started
    flagged = (inside(Batch(loans.spec, loans.table), tuple(r.conditions)) for r in ridges)
    overlap = max(((f & members).sum() / (f | members).sum() for f in flagged), default=0.0)
    row = {
        "loans": members.sum(),
        "PD": expit(scored.log_odds[members]).mean(),
        "found": overlap >= 0.25,
        "found as one rule": overlap >= 0.25 and len(ridges) == 1,
        "overlap": overlap,
        "seconds": seconds,
    }
    grid = Grids(launch, loans, members).over(shape.pair)
    for name, rival in RIVALS.items():
        best = max((f[3] / (f[0] + members.sum() - f[3]) for f in rival(grid)), default=0.0)
        row |= {f"{name} found": best >= 0.25, f"{name} overlap": best}
    return row


def search_seconds(random: Random, repeats: int = 5) -> Row:
    """CPU time of the ridge part of a month with no ridge, once launch has been counted."""
    row = {}
    for count, features in ((3000, 12), (269_000, 12), (3000, 200)):
        launch, loans = (
            Loans.draw(random, count, PLANTED_BAD_RATE, features).as_modelled(random) for _ in "ab"
        )
        baseline, times = books.launch_of(launch), []
        for _repeat in range(repeats + 1):
            started = time.process_time()
            books.run(baseline, loans.table, ["ridges"])
            times.append(time.process_time() - started)
        row[f"{count:,} loans, {features} features"] = median(times[1:])
    return row
