"""One set of loans with outcomes, as the search and the cards count it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from monitor.analysis.counts import Size
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.rates import wilson_interval
from monitor.analysis.ridges import tables
from monitor.analysis.ridges.axes import Axis, Group
from monitor.analysis.ridges.evidence import BADS, EXPECTED, LOANS, Trials, layers
from monitor.analysis.ridges.expectation import Expectation
from monitor.analysis.ridges.regions import Region, Subset, inside, inside_any
from monitor.analysis.ridges.tables import Tables
from monitor.result.ridges import BackTest, Figures, Measured


@dataclass(frozen=True)
class Tally:
    """The judged loans of one region."""

    size: Size
    bad_size: Size
    counts: Floats  # in the layers of `evidence`, against all that is known
    model_bads: float
    level_bads: float  # the model's, at the general level
    exposure: float
    exposed: float  # the loans whose exposure is known

    @property
    def independence(self) -> float:
        """Accounts for each row. An account that goes bad may be seen more often than most."""
        return min(self.size.independence, self.bad_size.independence)

    @property
    def trials(self) -> Trials:
        return Trials.of(self.counts, self.independence)

    @property
    def against_model(self) -> Trials:
        counts = self.counts.copy()
        counts[EXPECTED] = self.level_bads
        return Trials.of(counts, self.independence)

    @property
    def z(self) -> float:
        """How far the bads are beyond the model at the general level."""
        return float(self.against_model.z(self.against_model.pd))

    @property
    def surplus(self) -> float:
        return float(self.counts[BADS] - self.counts[EXPECTED])

    @property
    def figures(self) -> Figures:
        return figures_of(self.counts, float(self.trials.size), self.model_bads, self.level_bads)


def figures_of(counts: Floats, size: float, model_bads: float, level_bads: float) -> Figures:
    """`size` is the effective number of loans."""
    loans, bads = counts[[LOANS, BADS]].tolist()
    rate = bads / loans if loans else None
    return Figures(
        loans=loans,
        bads=bads,
        expected_bads=model_bads,
        expected_at_level=level_bads,
        bad_rate=rate,
        bad_rate_interval=None if rate is None else wilson_interval(rate, size),
        predicted_rate=model_bads / loans if loans else None,
    )


@dataclass
class Sample:
    loans: Loans
    plain: Expectation  # the model, at these loans' general level
    known: Expectation  # the same, with launch's own errors allowed for
    axes: Mapping[str, Axis]
    groups: Sequence[Group]
    _tallies: dict[tuple[Region, Region | None], Tally] = field(default_factory=dict)

    def part(self, loans: Loans) -> "Sample":
        """Other loans, at their own level."""
        plain = self.plain.levelled(loans)
        known = self.known.levelled(loans) if self.known.regions else plain
        return replace(self, loans=loans, plain=plain, known=known, _tallies={})

    @cached_property
    def _tables(self) -> Tables:
        return tables.count(self.loans, self.known, self.axes, self.groups)

    def tables(self, left_out: Sequence[Region]) -> Tables:
        if not left_out:
            return self._tables
        gone = Subset(self.loans, partial(inside_any, regions=tuple(left_out)))
        taken = tables.count(gone, self.known, self.axes, self.groups)
        return {group: tables.levelled(self._tables[group] - taken[group]) for group in taken}

    @property
    def whole(self) -> Tally:
        return self.tally(())

    def tally(self, region: Region, hole: Region | None = None) -> Tally:
        self.count([(region, hole)])
        return self._tallies[region, hole]

    def count(self, places: Sequence[tuple[Region, Region | None]]) -> None:
        """Tally several regions in one scan, each without the loans of its hole."""
        wanted = [place for place in dict.fromkeys(places) if place not in self._tallies]
        if not wanted:
            return
        parts = self.loans.map(partial(_tally, places=wanted, plain=self.plain, known=self.known))
        for place, counted in zip(wanted, zip(*parts, strict=True), strict=True):
            sizes, bad_sizes, amounts = zip(*counted, strict=True)
            sums = np.sum(amounts, axis=0)
            self._tallies[place] = Tally(
                Size.merge(sizes), Size.merge(bad_sizes), sums[:-4], *sums[-4:].tolist()
            )

    def measured(self, region: Region, cohorts: Sequence[str]) -> Measured:
        tally, whole = self.tally(region), self.whole.figures
        figures, goods = tally.figures, whole.loans - whole.bads
        return Measured(
            cohorts=list(cohorts),
            figures=figures,
            mean_exposure=tally.exposure / tally.exposed if tally.exposed else None,
            back_test=BackTest(
                flagged=figures.loans / whole.loans,
                bads_caught=figures.bads / whole.bads if whole.bads else None,
                goods_disturbed=(figures.loans - figures.bads) / goods if goods else None,
            ),
        )


def exposures(batch: Batch) -> Floats:
    if "exposure" in batch.table.schema.names:
        return batch.numbers("exposure")
    return np.full(len(batch), np.nan)


def _tally(
    batch: Batch,
    places: Sequence[tuple[Region, Region | None]],
    plain: Expectation,
    known: Expectation,
) -> list[tuple[Size, Size, Floats]]:
    judged, exposure, level_pd = batch.judged, exposures(batch), plain.pd(batch)
    exposed = judged & ~np.isnan(exposure)
    amounts = [
        *layers(batch, known.pd(batch) if known.regions else level_pd, judged),
        batch.weighted(judged, plain.model_pd(batch)),
        batch.weighted(judged, level_pd),
        batch.weighted(exposed, exposure),
        batch.weighted(exposed),
    ]
    tallies = []
    for region, hole in places:
        chosen = judged & inside(batch, region)
        if hole is not None:
            chosen &= ~inside(batch, hole)
        where = np.flatnonzero(chosen) if region or hole else slice(None)
        sums = np.array([amount[where].sum() for amount in amounts])
        tallies.append((Size.of(batch, chosen), Size.of(batch, chosen & batch.bad), sums))
    return tallies
