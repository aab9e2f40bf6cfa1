"""Loans, bads and expected bads, counted over the steps of one feature or two."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from scipy.special import expit, logit

from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.ridges.axes import Axis, Group
from monitor.analysis.ridges.evidence import BADS, EXPECTED, LOANS, TINY, layers, rows_of
from monitor.analysis.ridges.expectation import Expectation, Spread
from monitor.analysis.ridges.regions import Region, inside_any

Tables = dict[Group, Floats]  # each is [layer, x] or [layer, x, y]

CHUNK = 1 << 15  # loans whose codes stay in the processor's cache while every pair is counted


def count(
    loans: Loans,
    expectation: Expectation,
    axes: Mapping[str, Axis],
    groups: Sequence[Group],
    left_out: Sequence[Region] = (),
) -> Tables:
    total: Tables = {}
    for part in loans.map(
        partial(_count, expectation=expectation, axes=axes, groups=groups, left_out=left_out)
    ):
        total = {group: table + total.get(group, 0) for group, table in part.items()}
    return total


def _count(
    batch: Batch,
    expectation: Expectation,
    axes: Mapping[str, Axis],
    groups: Sequence[Group],
    left_out: Sequence[Region],
) -> Tables:
    judged = batch.judged & ~inside_any(batch, left_out)
    # With the bads first, they are counted from a slice, and loans need no weight of one.
    bad = np.flatnonzero(judged & batch.bad)
    order = np.concatenate([bad, np.flatnonzero(judged & batch.good)])
    amounts = [amount[order] for amount in layers(batch, expectation.pd(batch), judged)]
    plain = batch.weight is None
    uses = Counter(name for group in groups for name in group)
    codes: dict[str, np.ndarray] = {}
    tables = {}
    for group in groups:
        for name in set(group) - set(codes):
            codes[name] = axes[name].bins.codes(batch, axes[name].key)[order]
        shape = [len(axes[name]) for name in group]
        cells, size = codes[group[0]], int(np.prod(shape))
        if len(group) == 2:
            cells = cells * np.uint16(shape[1]) + codes[group[1]]
        table = np.zeros((len(amounts), size))
        for start in range(0, len(order), CHUNK):
            chunk = cells[start : start + CHUNK].astype(np.intp)
            for layer, amount in enumerate(amounts):
                if plain and layer == BADS:
                    table[layer] += np.bincount(chunk[: max(len(bad) - start, 0)], None, size)
                else:
                    weights = None if plain and layer == LOANS else amount[start : start + CHUNK]
                    table[layer] += np.bincount(chunk, weights, size)
        tables[group] = table.reshape(-1, *shape)
        uses.subtract(group)
        codes = {name: kept for name, kept in codes.items() if uses[name]}
    return tables


def levelled(table: Floats) -> Floats:
    """With the general level found afresh, as it must be once some loans have been taken out."""
    table = np.where(rows_of(table) > 0.5, table, 0.0)
    mean_pd = table[EXPECTED] / np.where(table[LOANS] > 0, table[LOANS], 1)
    log_odds = logit(np.clip(mean_pd, TINY, 1 - TINY))
    shift = Spread(log_odds, table[LOANS], table[BADS].sum(), rows_of(table).sum()).shift
    table[EXPECTED] = table[LOANS] * expit(log_odds + shift)
    return table
