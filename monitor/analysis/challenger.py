"""A challenger score against the champion, on the same matured loans."""

import math
from functools import partial

import numpy as np
from scipy.special import ndtr

from monitor.analysis import ranking
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.decisions import risk_of
from monitor.analysis.lights import MIN_TO_TEST
from monitor.analysis.loans import Batch, Floats, Loans, Mask
from monitor.analysis.rates import Z95, share
from monitor.result.cuts import Challenge, Swapped, SwapSet
from monitor.spec import Spec, number_key

# With no cut-off, or one that booked loans nearly all pass, each score turns down this share.
TURNED_DOWN = 0.1
_MIN_TURNED_DOWN = 0.05

Sides = list[list[Distribution]]  # of the champion and the challenger: goods, then bads


def challenge(spec: Spec, loans: Loans, cut_off: float | None) -> Challenge | None:
    if spec.challenger is None or number_key(spec.challenger.column) not in loans.keys:
        return None
    parts = list(loans.map(_count))
    merged = [Distribution.merge(each) for each in zip(*(part[0] for part in parts), strict=True)]
    goods, bads = (Size.merge(each) for each in zip(*(part[1] for part in parts), strict=True))
    if not (goods.rows and bads.rows):
        return None
    sides, sizes = [merged[:2], merged[2:]], (goods.effective, bads.effective)
    champion, rival = (ranking.auc(side[0], side[1], sizes).value for side in sides)
    gain, interval, p_value = rival - champion, None, None
    if min(sizes) >= MIN_TO_TEST:
        squares = np.sum(list(loans.map(partial(_deviations, sides=sides, gain=gain))), axis=0)
        error = math.sqrt((squares / [goods.weight, bads.weight] / np.subtract(sizes, 1)).sum())
        interval = gain - Z95 * error, gain + Z95 * error
        p_value = 2 * ndtr(-abs(gain) / (error + 1e-12))
    return Challenge(
        column=spec.challenger.column,
        loans=goods.weight + bads.weight,
        bads=bads.weight,
        champion_auc=champion,
        challenger_auc=rival,
        difference=gain,
        difference_interval=interval,
        p_value=p_value,
        swap_set=_swap_set(loans, sides, None if cut_off is None else risk_of(spec, cut_off)),
    )


def _risks(batch: Batch) -> tuple[list[Floats], list[Mask]]:
    """Both scores, turned so that higher is riskier; the goods and the bads that have both."""
    challenger = batch.spec.challenger
    assert challenger is not None
    score = batch.numbers(number_key(challenger.column))
    risk, has = -score if challenger.higher_is == "safer" else score, ~np.isnan(score)
    return [batch.risk, risk], [batch.good & has, batch.bad & has]


def _count(batch: Batch) -> tuple[list[Distribution], list[Size]]:
    risks, kinds = _risks(batch)
    return (
        [Distribution.of(risk, batch.weight, kind) for risk in risks for kind in kinds],
        [Size.of(batch, kind) for kind in kinds],
    )


def _deviations(batch: Batch, sides: Sides, gain: float) -> list[float]:
    """DeLong's: for goods, then bads, how each loan's own gain in rank varies about the mean."""
    risks, kinds = _risks(batch)
    squares = []
    for kind, sign, others in zip(kinds, (-1, 1), (1, 0), strict=True):
        old, new = (ranking.place(risks[n][kind], sides[n][others]) for n in (0, 1))
        squares.append((np.square(sign * (new - old) - gain) * batch.weighted(kind)[kind]).sum())
    return squares


def _swap_set(loans: Loans, sides: Sides, limit: float | None) -> SwapSet:
    champion, rival = map(Distribution.merge, sides)
    limits = np.array([math.inf if limit is None else limit])
    at_cut_off = bool(0 < champion.share_up_to(limits)[0] <= 1 - _MIN_TURNED_DOWN)
    if not at_cut_off:
        limits = champion.quantiles(np.array([1 - TURNED_DOWN]))
    accepted = champion.share_up_to(limits)
    rival_limit = rival.quantiles(accepted)[0]

    def count(batch: Batch) -> list[Floats]:
        (old, new), (good, bad) = _risks(batch)
        cells = 2 * (new > rival_limit) + (old > limits[0])
        return [batch.sums(cells, 4, where) for where in (good | bad, bad)]

    both_accept, swapped_in, swapped_out, both_decline = (
        Swapped(loans=count, bads=bads, bad_rate=share(bads, count))
        for count, bads in np.sum(list(loans.map(count)), axis=0).T
    )
    return SwapSet(
        at_cut_off=at_cut_off,
        turned_down=1 - accepted[0],
        both_accept=both_accept,
        swapped_in=swapped_in,
        swapped_out=swapped_out,
        both_decline=both_decline,
    )
