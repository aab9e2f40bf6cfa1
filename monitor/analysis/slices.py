"""Loans counted by the values of one column, for segments and groups."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from monitor.analysis import profile
from monitor.analysis.bins import CategoryBins, NumericBins
from monitor.analysis.counts import Size
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.matured import Matured
from monitor.result.cuts import Slice
from monitor.spec import text_key

MAX_SLICES = 30


@dataclass(frozen=True)
class Slicer:
    """The commonest values that these loans have; then the rest together; then blanks."""

    key: str
    bins: CategoryBins
    codes: list[int]  # those in use
    bands: NumericBins

    @classmethod
    def over(cls, column: str, bands: NumericBins, *samples: Loans) -> Self:
        key = text_key(column)
        found = (profile.spellings(loans, key) for loans in samples if key in loans.keys)
        spellings = sum(found, Counter[str]())
        bins = CategoryBins.commonest(spellings, MAX_SLICES)
        return cls(key, bins, sorted(set(bins.place(list(spellings)).tolist())), bands)

    @property
    def labels(self) -> list[str]:
        cells = self.bins.cells
        return [cells[code].label for code in self.codes]

    def members(self, loans: Loans, batch: Batch) -> list[np.ndarray]:
        if self.key not in loans.keys:  # not recorded, which is not the same as blank
            return [np.zeros(len(batch), bool) for _code in self.codes]
        codes = self.bins.codes(batch, self.key)
        return [codes == code for code in self.codes]

    def scores(self, loans: Loans) -> list[tuple[Floats, Size]]:
        """Each slice's applicants by score band, and their size."""

        def count(batch: Batch) -> list[tuple[Floats, Size]]:
            bands = partial(batch.sums, self.bands.place(batch.score), len(self.bands))
            return [(bands(m), Size.of(batch, m)) for m in self.members(loans, batch)]

        counted = [
            (np.sum([part[0] for part in parts], axis=0), Size.merge(part[1] for part in parts))
            for parts in zip(*loans.map(count), strict=True)
        ]
        # "One loan" weighs the same in every slice as in the whole book.
        lightest = min((size.lightest for _bands, size in counted), default=1.0)
        return [(bands, replace(size, lightest=lightest)) for bands, size in counted]

    def matured(self, loans: Loans, cut_off: float | None = None) -> list[Matured]:
        def count(batch: Batch) -> list[Matured]:
            passed = True if cut_off is None else batch.passes(cut_off)
            members = (each & passed for each in self.members(loans, batch))
            return [Matured.of(batch.booked_among(m), self.bands) for m in members]

        return [Matured.merge(parts) for parts in zip(*loans.map(count), strict=True)]


def describe(label: str, size: Size, matured: Matured, has_pd: bool, covered: bool) -> Slice:
    """Unless `covered`, too many outcomes are unknown for a ratio or a Gini to mean much."""
    ratio, interval = matured.calibration if covered else (None, None)
    return Slice(
        label=label,
        loans=size.weight,
        matured=matured.size.weight,
        bads=matured.bad_size.weight,
        expected_bads=matured.expected_bads if has_pd else None,
        calibration=ratio,
        calibration_interval=interval,
        gini=matured.gini if covered else None,
    )
