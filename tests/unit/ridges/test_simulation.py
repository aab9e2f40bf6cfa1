"""A small version of benchmarks/simulation. Limits allow for sampling error, at 1%."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.simulation import experiments
from benchmarks.simulation.books import SHAPES
from benchmarks.simulation.experiments import Steady


def at_most(share, runs):
    return binom.isf(0.01, runs, share) / runs


@pytest.mark.parametrize(
    ("book", "runs"),
    [
        (Steady(120, 0.02, 5000, runs_a_launch=10), 20),
        (Steady(3000, 0.2, 10_000, runs_a_launch=10), 30),
        (Steady(10_000, 0.1, 20_000, shift=0.7, flawed=True, runs_a_launch=10), 10),
        (Steady(10_000, 0.1, 20_000, odds=2, runs_a_launch=10), 10),
    ],
)
def test_a_book_with_no_new_ridge_seldom_alarms(book, runs):
    row = experiments.false_alarms(np.random.default_rng(1), book, runs)
    assert row["new ridge"] <= at_most(0.02, runs)
    assert row.get("amber or red", 0) <= at_most(0.05, runs)


def test_the_rivals_cry_wolf():
    book = Steady(3000, 0.2, 10_000, runs_a_launch=10, rivals=True)
    row = experiments.false_alarms(np.random.default_rng(1), book, 10)
    assert min(row["red cells"], row["tree"]) > at_most(0.02, 10)


def test_a_check_at_its_red_line_is_seldom_green():
    row = experiments.false_greens(np.random.default_rng(1), 100, 40)
    assert max(row["ks_drop"], row["calibration"]) <= at_most(0.1, 40)


def test_planted_shapes_are_found_as_one_rule():
    rows = dict(experiments.planted(np.random.default_rng(1), 1, launch_size=500_000))
    assert (
        sum(r["found as one rule"] and r["overlap"] >= 0.7 for r in rows.values())
        >= len(SHAPES) - 1
    )
