"""Finds rows that an input holds twice, keeping 20 bytes for each row that it has seen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor import rows
from monitor.intake.problems import Lines, Mask
from monitor.rows import Hashes


class _Run(NamedTuple):
    """Rows in the order of their keys."""

    keys: Hashes
    contents: Hashes
    lines: NDArray[np.uint32]


class Sightings(NamedTuple):
    first: Mask  # the rows whose key is new
    clashes: NDArray[np.intp]  # the rows whose key was seen with another content...
    earlier_lines: NDArray[np.uint32]  # ...and where


class Doubles:
    def __init__(self) -> None:
        self._runs: list[_Run] = []

    def see(self, keys: Hashes, contents: Hashes, lines: Lines) -> Sightings:
        order = np.argsort(keys)
        new = np.ones(len(keys), bool)
        new[1:] = np.diff(keys[order]) != 0
        if not new.all():
            order = np.argsort(keys, kind="stable")  # slower, but puts a key's first row first
        batch = _Run(keys[order], contents[order], lines[order].astype(np.uint32))
        known = _Run(*(part[new] for part in batch)) if not new.all() else batch
        first_of = np.cumsum(new) - 1
        contents, earlier = known.contents[first_of], known.lines[first_of]
        for run in self._runs:
            places = np.searchsorted(run.keys, batch.keys).clip(max=len(run.keys) - 1)
            found = np.flatnonzero(run.keys[places] == batch.keys)
            contents[found], earlier[found] = run.contents[places[found]], run.lines[places[found]]
            new[found] = False
        self._remember(batch if new.all() else _Run(*(part[new] for part in batch)))
        first = np.empty(len(keys), bool)
        first[order] = new
        clashing = np.flatnonzero(contents != batch.contents)
        clashing = clashing[np.argsort(order[clashing])]
        return Sightings(first, order[clashing], earlier[clashing])

    def _remember(self, run: _Run) -> None:
        # Each run is searched for every batch, so small ones are joined.
        while self._runs and len(self._runs[-1].keys) <= min(
            2 * len(run.keys), rows.BATCH_ROWS - 1
        ):
            joined = [np.concatenate(parts) for parts in zip(self._runs.pop(), run, strict=True)]
            order = np.argsort(joined[0], kind="stable")
            run = _Run(*(part[order] for part in joined))
        if len(run.keys):
            self._runs.append(run)
