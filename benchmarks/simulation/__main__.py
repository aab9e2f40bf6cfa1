"""Prints the simulation's figures, a line for each experiment as it ends."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.simulation import experiments
from benchmarks.simulation.experiments import Row, Steady

STEADY = {
    "120 loans, 2% bad": Steady(120, 0.02, 5000, rivals=True),
    "120 loans, 20% bad": Steady(120, 0.2, 5000, rivals=True),
    "3,000 loans, 2% bad": Steady(3000, 0.02, 20_000, rivals=True),
    "3,000 loans, 20% bad": Steady(3000, 0.2, 20_000, rivals=True),
    "100,000 loans, 2% bad": Steady(100_000, 0.02, 100_000, runs_a_launch=5, rivals=True),
    "100,000 loans, 20% bad": Steady(100_000, 0.2, 100_000, runs_a_launch=5, rivals=True),
    "200 features": Steady(3000, 0.2, 10_000, features=200, runs_a_launch=10),
    "population shifts": Steady(30_000, 0.1, 50_000, shift=0.7, runs_a_launch=5),
    "all odds double": Steady(30_000, 0.1, 50_000, odds=2, runs_a_launch=5),
    "flawed model": Steady(30_000, 0.1, 50_000, flawed=True, runs_a_launch=5),
    "flawed model, population shifts": Steady(
        30_000, 0.1, 50_000, shift=0.7, flawed=True, runs_a_launch=5
    ),
}
PARTS = ("speed", "planted", "steady", "real", "greens")


def show(name: str, row: Row) -> None:
    print(f"{name}: " + "; ".join(f"{key} {value:.4g}" for key, value in row.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="for each book with no new ridge")
    parser.add_argument("--trials", type=int, default=50, help="for each planted shape")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument(
        "--real", type=Path, help="a folder with model.toml, launch.csv.gz and live.csv.gz"
    )
    options = parser.parse_args()

    def seeded(name: str) -> np.random.Generator:
        return np.random.default_rng([options.seed, *name.encode()])

    if "speed" in options.only:
        show("CPU seconds", experiments.search_seconds(seeded("speed")))
    if "planted" in options.only:
        for shape, row in experiments.planted(seeded("planted"), options.trials):
            show(f"{shape.name}, odds × {shape.odds}", row)
    if "steady" in options.only:
        for name, book in STEADY.items():
            show(name, experiments.false_alarms(seeded(name), book, options.runs))
    if "real" in options.only and options.real:
        show("real loans", experiments.real_splits(seeded("real"), options.real, options.runs))
    if "greens" in options.only:
        for bads in (30, 100, 1000):
            name = f"green at the red line, {bads:,} bads"
            show(name, experiments.false_greens(seeded(name), bads, 5 * options.runs))


if __name__ == "__main__":
    main()
