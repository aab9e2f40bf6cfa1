"""Finds rows that an input holds twice, keeping 20 bytes for each row that it has seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor import rows
from monitor.intake.problems import Lines, Mask
from monitor.rows import Hashes

_PREFIX_BITS = 24


@dataclass(frozen=True)
class _Run:
    """Rows in the order of their keys."""

    keys: Hashes
    contents: Hashes
    lines: NDArray[np.uint32]

    def pick(self, which: Mask | NDArray[np.intp]) -> "_Run":
        return _Run(self.keys[which], self.contents[which], self.lines[which])

    def joined(self, other: "_Run") -> "_Run":
        both = _Run(
            np.concatenate([self.keys, other.keys]),
            np.concatenate([self.contents, other.contents]),
            np.concatenate([self.lines, other.lines]),
        )
        return both.pick(np.argsort(both.keys, kind="stable"))


class Sightings(NamedTuple):
    first: Mask  # the rows whose key is new
    clashes: NDArray[np.intp]  # the rows whose key was seen with another content...
    earlier_lines: NDArray[np.uint32]  # ...and where


class Doubles:
    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._unmarked: NDArray[np.int64] | None = None

    @cached_property
    def _prefixes(self) -> Mask:
        """Most new keys start unlike any seen before, and so need no search."""
        return np.zeros(1 << _PREFIX_BITS, bool)

    def see(self, keys: Hashes, contents: Hashes, lines: Lines) -> Sightings:
        order = np.argsort(keys)
        new = np.ones(len(keys), bool)
        new[1:] = np.diff(keys[order]) != 0
        if not new.all():
            order = np.argsort(keys, kind="stable")  # slower, but puts a key's first row first
        batch = _Run(keys, contents, lines.astype(np.uint32)).pick(order)
        contents, earlier = batch.contents.copy(), batch.lines.copy()
        if not new.all():
            first_of = np.flatnonzero(new)[np.cumsum(new) - 1]
            contents, earlier = contents[first_of], earlier[first_of]
        likely = self._likely_seen(batch.keys)
        sought = batch.keys[likely]
        for run in self._runs:
            places = np.searchsorted(run.keys, sought).clip(max=len(run.keys) - 1)
            hits = run.keys[places] == sought
            found, places = likely[hits], places[hits]
            contents[found], earlier[found] = run.contents[places], run.lines[places]
            new[found] = False
        self._remember(batch if new.all() else batch.pick(new))
        first = np.ones(len(keys), bool)
        first[order[~new]] = False
        clashing = np.flatnonzero(contents != batch.contents)
        clashing = clashing[np.argsort(order[clashing])]
        return Sightings(first, order[clashing], earlier[clashing])

    def _likely_seen(self, keys: Hashes) -> NDArray[np.intp]:
        """A batch is marked only when the next comes, so a small input never touches the table."""
        before, self._unmarked = self._unmarked, (keys >> np.uint64(64 - _PREFIX_BITS)).view("i8")
        if before is None:
            return np.zeros(0, np.intp)
        self._prefixes[before] = True
        return np.flatnonzero(self._prefixes[self._unmarked])

    def _remember(self, run: _Run) -> None:
        # Each run is searched for every batch, so small ones are joined. What is small grows with
        # the input, or the time would grow with its square; joining large ones would take memory.
        small = max(rows.BATCH_ROWS - 1, sum(len(each.keys) for each in self._runs) // 16)
        while self._runs and len(self._runs[-1].keys) <= min(2 * len(run.keys), small):
            run = self._runs.pop().joined(run)
        if len(run.keys):
            self._runs.append(run)
