"""The evidence in a behaviour card, whose accounts recur."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from monitor.analysis.counts import Size


class Rows(SimpleNamespace):
    weight = None

    def __len__(self):
        return len(self.accounts)


@pytest.mark.parametrize("batches", [1, 7])
def test_the_size_is_kishs_over_each_accounts_rows(batches):
    random = np.random.default_rng(1)
    hashes = random.integers(2**64, size=300, dtype=np.uint64)
    accounts = random.permutation(np.repeat(hashes, random.integers(1, 13, 300)))
    size = Size.merge(Size.of(Rows(accounts=part)) for part in np.array_split(accounts, batches))
    rows = pd.Series(accounts).value_counts()
    assert size.effective == pytest.approx(rows.sum() ** 2 / (rows**2).sum())
