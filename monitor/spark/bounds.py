"""What may leave a worker: counts whose size does not follow the number of loans."""

import io
import pickle
from collections import Counter
from collections.abc import Collection
from dataclasses import astuple, replace
from typing import Any

import numpy as np
import pyarrow as pa

from monitor.analysis.counts import Distribution, Size, run_starts
from monitor.errors import InputError
from monitor.intake import limits

DISTINCT_VALUES = 1 << 20  # of one column, from all parts together...
FEWEST_STEPS = 1 << 12  # ...though each part may always send this many


def steps_for(parts: int) -> int:
    return max(DISTINCT_VALUES // parts, FEWEST_STEPS)


def thinned(exact: Distribution, steps: int, kept: Collection[float]) -> tuple[Distribution, float]:
    """About `steps` of the values, and the most by which a cumulative share moved.

    Neighbours that start within one step of weight join the middle one of them, so no share moves
    by more than a step. The ends, the values in `kept`, and any that fill a step stay as they are.
    """
    values, weights = exact.values, exact.weights
    if len(values) <= steps or not exact.total:
        return exact, 0.0
    up_to, step = np.cumsum(weights), exact.total / steps
    alone = (weights >= step) | np.isin(values, list(kept))
    alone[[0, -1]] = True
    breaks = np.cumsum(alone | np.roll(alone, 1))
    starts = run_starts(np.append(0, up_to[:-1]) // step + breaks)
    lasts = np.append(starts[1:], len(values)) - 1
    joined = np.add.reduceat(weights, starts)
    middles = np.searchsorted(up_to, up_to[lasts] - joined / 2).clip(starts, lasts)
    rounded = Distribution(values[middles], joined)
    return rounded, float(np.abs(rounded.share_up_to(values) - up_to / exact.total).max())


def packed(count: object, steps: int, kept: Collection[float]) -> tuple[bytes, float]:
    """The pickle of one part's count, and the most by which rounding moved a share in it."""
    file = io.BytesIO()
    packer = _Packer(file, steps, kept)
    packer.dump(count)
    return file.getvalue(), packer.moved


def refuse_many_categories(found: Collection[str]) -> None:
    if len(found) > limits.CATEGORIES:
        raise InputError(
            f"A categorical feature, segment or grade has over {limits.CATEGORIES:,} categories, "
            "which is the limit. Group them, or move the column to columns.keep."
        )


class _Packer(pickle.Pickler):
    """Pickling visits every piece of a count, however the analysis has nested them."""

    def __init__(self, file: io.BytesIO, steps: int, kept: Collection[float]) -> None:
        super().__init__(file)
        self._steps, self._kept, self.moved = steps, kept, 0.0

    def reducer_override(self, piece: Any) -> Any:
        if isinstance(piece, Distribution):
            rounded, moved = thinned(piece, self._steps, self._kept)
            self.moved = max(self.moved, moved)
            return Distribution, (rounded.values, rounded.weights)
        if isinstance(piece, Size) and isinstance(piece.accounts, Distribution):
            # All the rows of an account are in one part, so the parts' numbers add up.
            return Size, astuple(replace(piece, accounts=piece.account_squares))
        if isinstance(piece, Counter):
            refuse_many_categories(piece)
        if isinstance(piece, pa.RecordBatch):
            raise InputError(
                "This needs the loans themselves, and on Spark they stay in the cluster. "
                "Leave out model=, or give a sample of the loans as a pandas table."
            )
        return NotImplemented
