"""False alarms with every option on, and how early the vintage curve warns."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.simulation import kit_books
from benchmarks.simulation.__main__ import show
from benchmarks.simulation.books import Random
from benchmarks.simulation.experiments import Row
from benchmarks.simulation.kit_books import LIT_PARTS, Story
from monitor import months
from monitor.result import Evaluation

MONTH = "2024-06"
BREACHED = ("amber", "red")
# With these, any significant change is a breach, so the tests alone hold the rate down.
NO_TOLERANCE = "[thresholds]\n" + "\n".join(
    [f"{name}.amber = 1e-9" for name in ("score_psi", "feature_psi", "ks_distance")]
    + [f"{name}.amber = 1e-9" for name in ("ks_drop", "gini_drop")]
    + [f"{name}.amber = 1.0001" for name in ("vintage", "early_outcome")]
    + ["calibration = { amber = 1.0001, cautious = 0.9999 }"]
)
STEADY = {
    "applications, 200 a month, 5% bad": Story(200, 0.05),
    "applications, 2,000 a month, 10% bad": Story(2000, 0.1),
    "applications, 2,000 a month, one good in five kept": Story(2000, 0.1, goods_kept=0.2),
    "applications, 2,000 a month, no tolerance": Story(2000, 0.1, more=NO_TOLERANCE),
    "behaviour, 300 accounts, 10% bad": Story(300, 0.1, "behaviour"),
    "behaviour, 3,000 accounts, 5% bad": Story(3000, 0.05, "behaviour"),
    "behaviour, 3,000 accounts, no tolerance": Story(3000, 0.05, "behaviour", more=NO_TOLERANCE),
}
DOUBLING = {f"odds double, {loans:,} a month": Story(loans, 0.1) for loans in (1000, 3000)}


def false_alarms(random: Random, story: Story, runs: int) -> Row:
    """The share of runs that are amber or red, in all and by area. Each has its own launch."""
    counts: Counter[str] = Counter({"amber or red": 0})
    span = months.between(story.spec.months_used(MONTH)[0], MONTH)
    for _run in range(runs):
        launch = kit_books.launch_of(random, story)
        result = kit_books.run(launch, story.draw(random, span), MONTH, LIT_PARTS)
        counts["amber or red"] += result.status in BREACHED
        counts.update({area: light in BREACHED for area, light in result.lights.items()})
    return {name: count / runs for name, count in counts.items() if name != "data"}


def first_warnings(random: Random, story: Story, horizon: int = 16) -> tuple[int, int]:
    """Months from the first cohort with doubled odds to a vintage's breach, and to a matured one.

    A warning that never comes counts as `horizon`.
    """
    launch = kit_books.launch_of(random, story)
    span = months.between(months.shift(MONTH, -14), months.shift(MONTH, horizon))
    table = story.draw(random, span, doubled_from=MONTH)

    def first(names: set[str], start: int) -> int:
        for later in range(start, horizon):
            parts = ["ranking", "calibration", "early", "segments"]
            if _warns(kit_books.run(launch, table, months.shift(MONTH, later), parts), names):
                return later
        return horizon

    # Each starts when it can first see such a loan go bad, so that a false alarm is no warning.
    return first({"vintage"}, 3), first({"calibration", "ks_drop", "gini_drop"}, kit_books.WINDOW)


def _warns(result: Evaluation, names: set[str]) -> bool:
    return any(check.name in names and check.status in BREACHED for check in result.checks)


def lead(random: Random, story: Story, trials: int) -> Row:
    early, late = np.array([first_warnings(random, story) for _trial in range(trials)]).T
    return {
        "vintage warns in month": float(np.median(early)),
        "12-month outcome in month": float(np.median(late)),
        "least lead": (late - early).min(),
        "lead of six months or more": (late - early >= 6).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.simulation.kit", description=__doc__
    )
    parser.add_argument("--runs", type=int, default=200, help="for each unchanged book")
    parser.add_argument("--trials", type=int, default=20, help="for each book whose odds double")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="the books whose names have this text")
    options = parser.parse_args()

    def seeded(name: str) -> Random:
        return np.random.default_rng([options.seed, *name.encode()])

    for name, story in (STEADY | DOUBLING).items():
        if options.only in name and name in STEADY:
            show(name, false_alarms(seeded(name), story, options.runs))
        elif options.only in name:
            show(name, lead(seeded(name), story, options.trials))


if __name__ == "__main__":
    main()
