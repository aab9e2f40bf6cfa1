"""Groups that the lender names: how often each is approved, and how well its PD fits."""

import math

import numpy as np

from monitor.analysis import slices
from monitor.analysis.counts import Size
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Loans, Mask
from monitor.analysis.rates import Z95, share
from monitor.analysis.slices import Slicer
from monitor.result.cuts import Group, Grouping
from monitor.result.part import Interval
from monitor.spec.decisions import Decision

MIN_REFERENCE_SHARE = 0.05  # a tiny group may be the most approved by luck


def grouping(launch: Launch, column: str, month: str, loans: Loans, matured: Loans) -> Grouping:
    spec, slicer = launch.spec, Slicer.over(column, launch.score_bins, loans, matured)
    cut_off = spec.decisions.cut_off_in(month)

    def count(batch: Batch) -> list[list[Size]]:
        decided, approved = _approvals(batch, cut_off)
        return [
            [Size.of(batch, where) for where in (members, members & decided, members & approved)]
            for members in slicer.members(loans, batch)
        ]

    sizes = [
        [Size.merge(kind) for kind in zip(*parts, strict=True)]
        for parts in zip(*loans.map(count), strict=True)
    ]
    rates = [share(approved.weight, decided.weight) for _all, decided, approved in sizes]
    least = MIN_REFERENCE_SHARE * sum(size[1].weight for size in sizes) * (1 - 1e-9)
    named = len(slicer.bins.names)
    large = [n for n, size in enumerate(sizes[:named]) if rates[n] and size[1].weight >= least]
    best = max(large, key=lambda n: rates[n] or 0, default=None)
    groups = []
    for n, (label, now) in enumerate(zip(slicer.labels, slicer.matured(matured), strict=True)):
        ratio = interval = None
        if best is not None and (rate := rates[n]) is not None and (top := rates[best]):
            ratio = rate / top
            if rate and n != best:
                interval = _interval(ratio, (rate, sizes[n][1]), (top, sizes[best][1]))
        covered = now.is_covered(launch.matured.bad_rate)
        groups.append(
            Group(
                **dict(slices.describe(label, sizes[n][0], now, spec.has_pd, covered)),
                approval_rate=rates[n],
                approval_ratio=ratio,
                approval_ratio_interval=interval,
            )
        )
    return Grouping(
        column=column,
        reference=None if best is None else groups[best].label,
        by_cut_off=not spec.decisions.column,
        groups=groups,
    )


def _approvals(batch: Batch, cut_off: float | None) -> tuple[Mask, Mask]:
    """Who had a decision, and who was approved."""
    if batch.spec.decisions.column or cut_off is None:
        return batch.decisions != Decision.BLANK, batch.decisions < Decision.DECLINED
    return ~np.isnan(batch.score), batch.passes(cut_off)


def _interval(ratio: float, *sides: tuple[float, Size]) -> Interval:
    """Katz's, with half an applicant added so that a rate of 100% is not taken as exact."""
    variance = sum(
        1 / (rate * size.effective + 0.5) - 1 / (size.effective + 1) for rate, size in sides
    )
    reach = math.exp(Z95 * math.sqrt(variance))
    return ratio / reach, ratio * reach
