"""What the cut-off does, how far decisions follow it, and fair comparison when it moves."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from monitor.analysis.counts import Distribution
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.matured import Matured
from monitor.analysis.rates import share
from monitor.result.decisions import (
    Applicants,
    Confusion,
    Decisions,
    Outcomes,
    SameCut,
    Separation,
    TradeOff,
)
from monitor.spec import Spec
from monitor.spec.decisions import Decision

_TRADE_OFF_STEPS = 20
_NOTABLE_SHARE = 0.02  # of loans; cutting off fewer hardly moves a Gini


@dataclass(frozen=True)
class CutAlike:
    cut_off: float
    samples: tuple[Matured, Matured]  # launch, and the cohorts


def risk_of(spec: Spec, score: float) -> float:
    """A score as a risk; and, being its own inverse, a risk as a score."""
    return -score if spec.higher_is_safer else score


def _launch_cut_off(launch: Launch) -> float | None:
    return launch.spec.decisions.cut_off_in(max(launch.months, default=""))


def cut_alike(launch: Launch, loans: Loans, now: Matured, cohorts: list[str]) -> CutAlike | None:
    """Both samples at the strictest cut-off, if one of them reaches further past it.

    That is so when the cut-off has moved, and when the baseline was drawn under another policy.
    The choice rests on scores alone, so it does not bend the tests that follow.
    """
    spec, before, bins = launch.spec, launch.matured, launch.score_bins
    in_force = {_launch_cut_off(launch), *map(spec.decisions.cut_off_in, cohorts)}
    cut_offs = [cut_off for cut_off in in_force if cut_off is not None]
    if not (cut_offs and before.size.rows and now.size.rows):
        return None
    cut_off = min(cut_offs, key=partial(risk_of, spec))
    fewer, more = sorted(1 - _confusion(spec, side, cut_off).pass_rate for side in (before, now))
    if len(cut_offs) == 1 and more < max(2 * fewer, fewer + _NOTABLE_SHARE):
        return None

    def count(loans: Loans) -> Matured:
        return Matured.merge(
            loans.map(lambda batch: Matured.of(batch.booked_among(batch.passes(cut_off)), bins))
        )

    at_launch = launch.once(("cut", cut_off), lambda: count(launch.matured_loans))
    return CutAlike(cut_off, (at_launch, count(loans)))


def decisions(
    launch: Launch,
    month: str,
    loans: Loans,
    cohorts: list[str],
    now: Matured | None,
    alike: CutAlike | None,
) -> Decisions | None:
    spec = launch.spec
    if spec.decisions.cut_off is None and not spec.decisions.column:
        return None
    cut_off = spec.decisions.cut_off_in(month)
    then = spec.decisions.cut_off_in(cohorts[-1]) if cohorts else None
    matured = at_launch = None
    if now and then is not None and now.is_covered(launch.matured.bad_rate):
        matured = _outcomes(spec, now, then)
        at_launch = _outcomes(spec, launch.matured, then) if launch.matured.size.rows else None
    this_month = _applicants(loans, cut_off, cut_off)
    return Decisions(
        cut_off=cut_off,
        month=this_month if this_month.applicants else None,
        baseline=launch.once(
            ("applicants", cut_off),
            lambda: _applicants(launch.loans, cut_off, _launch_cut_off(launch)),
        ),
        matured_cut_off=then,
        matured=matured,
        baseline_matured=at_launch,
        same_cut=SameCut(
            cut_off=alike.cut_off,
            baseline=_separation(alike.samples[0]),
            now=_separation(alike.samples[1]),
        )
        if alike
        else None,
    )


def _separation(sample: Matured) -> Separation:
    ks = sample.ks[0] if sample.can_rank else None
    return Separation(loans=sample.size.weight, gini=sample.gini, ks=ks)


def _by_decision(loans: Loans, cut_off: float | None) -> Floats:
    """Applicants by `Decision`, in rows: all, those who passed, and those who failed."""

    def count(batch: Batch) -> list[Floats]:
        everyone = np.ones(len(batch), bool)
        passed = failed = ~everyone
        if cut_off is not None:
            passed = batch.passes(cut_off)
            failed = ~passed & ~np.isnan(batch.score)
        return [batch.sums(batch.decisions, len(Decision), w) for w in (everyone, passed, failed)]

    return np.asarray(np.sum(list(loans.map(count)), axis=0))


def _applicants(loans: Loans, cut_off: float | None, in_force: float | None) -> Applicants:
    everyone, passed, failed = _by_decision(loans, cut_off)
    pass_rate = share(passed.sum(), passed.sum() + failed.sum())
    if in_force != cut_off:
        everyone, passed, failed = _by_decision(loans, in_force)
    approved, decided = slice(Decision.DECLINED), slice(Decision.BLANK)
    known = passed[decided].any() or failed[decided].any()
    return Applicants(
        applicants=everyone.sum(),
        pass_rate=pass_rate,
        approval_rate=share(everyone[approved].sum(), everyone[decided].sum()),
        booking_rate=share(everyone[Decision.BOOKED], everyone[decided].sum()),
        low_side_overrides=failed[approved].sum() if known else None,
        low_side_rate=share(failed[approved].sum(), failed[decided].sum()),
        high_side_overrides=passed[Decision.DECLINED] if known else None,
        high_side_rate=share(passed[Decision.DECLINED], passed[decided].sum()),
    )


def _confusion(spec: Spec, sample: Matured, cut_off: float) -> Confusion:
    limit = risk_of(spec, cut_off)
    goods_passed, goods_failed, bads_passed, bads_failed = (
        float(side.weights[where].sum())
        for side in (sample.goods, sample.bads)
        for where in (side.values <= limit, side.values > limit)
    )
    precision = share(bads_failed, bads_failed + goods_failed)
    return Confusion(
        bads_failed=bads_failed,
        goods_failed=goods_failed,
        bads_passed=bads_passed,
        goods_passed=goods_passed,
        precision=precision,
        recall=share(bads_failed, bads_failed + bads_passed),
        lift=None if precision is None else share(precision, sample.bad_rate or 0),
        pass_rate=(goods_passed + bads_passed) / sample.size.weight,
        passed_bad_rate=share(bads_passed, goods_passed + bads_passed),
    )


def _outcomes(spec: Spec, sample: Matured, cut_off: float) -> Outcomes:
    everyone = Distribution.merge([sample.goods, sample.bads])
    limits = np.unique(everyone.quantiles(np.arange(1, _TRADE_OFF_STEPS + 1) / _TRADE_OFF_STEPS))
    passing = everyone.share_up_to(limits)
    bads = sample.bads.share_up_to(limits) * sample.bad_rate if sample.bad_rate else 0 * limits
    return Outcomes(
        confusion=_confusion(spec, sample, cut_off),
        trade_off=TradeOff(
            cut_offs=[risk_of(spec, limit) for limit in limits.tolist()],
            approval_rates=passing.tolist(),
            bad_rates=(bads / passing).tolist(),
        ),
    )
