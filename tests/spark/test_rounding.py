"""The bound on rounding, which needs no cluster."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from monitor.analysis import drift, ranking
from monitor.analysis.counts import Distribution
from monitor.spark.bounds import thinned

pytestmark = pytest.mark.spark


@given(st.integers(0, 10_000), st.integers(3, 200), st.integers(1, 5), st.integers(1, 6))
def test_auc_and_ks_stay_within_twice_the_largest_move(seed, steps, parts, digits):
    random, sides, moves = np.random.default_rng(seed), [], []
    goods, bads = random.normal(0, 1, 2000).round(digits), random.normal(1, 1, 400).round(digits)
    for risks in (goods, bads):
        each = [thinned(Distribution.of(p, None), steps, ()) for p in np.array_split(risks, parts)]
        assert all(len(part.values) <= 2 * steps + 4 for part, _moved in each)
        sides.append(Distribution.merge(part for part, _moved in each))
        moves += [moved for _part, moved in each]

    bound = 2 * max(moves) + 1e-12
    exact = roc_auc_score([0] * 2000 + [1] * 400, np.concatenate([goods, bads]))
    assert max(moves) <= 1 / steps + 1e-12
    assert abs(ranking.auc(*sides, (2000, 400)).value - exact) <= bound
    assert abs(drift.ks_distance(*sides) - ks_2samp(goods, bads, method="asymp").statistic) <= bound


def test_few_values_the_ends_and_special_codes_are_not_rounded():
    exact = Distribution.of(np.arange(1000.0), None)
    assert thinned(exact, 1000, ()) == (exact, 0)
    rounded, _moved = thinned(exact, 10, [333])
    weights = dict(zip(rounded.values, rounded.weights, strict=True))
    assert [weights[value] for value in (0, 333, 999)] == [1, 1, 1]
    assert rounded.total == 1000
