"""The validator's tests of the PD, by grade and over all the matured loans."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from monitor.analysis import pd_tests
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.grades import Grading, grading
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.matured import Matured, trials
from monitor.analysis.rates import chance_of_at_least
from monitor.language import _
from monitor.result.calibration import CalibrationTests, Concentration, Grade


def tests(launch: Launch, loans: Loans, now: Matured) -> CalibrationTests | None:
    if now.calibration[0] is None:
        return None
    scale, correlation = grading(launch, loans), launch.spec.grades.asset_correlation
    sums = np.sum(list(loans.map(partial(_count, scale=scale))), axis=0)
    used = np.flatnonzero(sums[0])
    sizes = np.array([_trials(sums[:, code], now) for code in used])
    grades = [
        _grade(scale.labels[code], sums[:, code], size, correlation)
        for code, size in zip(used, sizes, strict=True)
    ]
    pds, rates = np.array([(grade.pd, grade.bad_rate) for grade in grades]).T
    testable = pds * (1 - pds) > 1e-100
    goods, bads = _pds(launch, loans, now)
    whole = _grade(_("All"), sums.sum(1), now.trials, correlation)
    before = launch.matured
    return CalibrationTests(
        source=scale.source,
        asset_correlation=correlation,
        grades=grades,
        overall=whole,
        hosmer_lemeshow=pd_tests.hosmer_lemeshow(
            *(v[testable] for v in (rates * sizes, sizes, pds))
        )
        if testable.any()
        else None,
        degrees_of_freedom=int(testable.sum()),
        spiegelhalter=pd_tests.spiegelhalter(goods, bads, now.trials),
        brier=pd_tests.brier(goods, bads),
        blind_brier=whole.bad_rate * (1 - whole.bad_rate),
        line=pd_tests.line(goods, bads, now.trials),
        auc_test=pd_tests.auc_test(before.auc.value, now.auc)
        if before.can_rank and now.can_rank
        else None,
        concentration=_concentration(launch, scale, sums[0]),
    )


def _count(batch: Batch, scale: Grading) -> Floats:
    """By grade: loans, bads and expected bads; and the same again with squared weights."""
    loans = batch.weighted(batch.judged)
    amounts = [loans, batch.weighted(batch.bad), batch.weighted(batch.judged, batch.pd)]
    amounts += [amount * loans for amount in amounts]
    codes = scale.codes(batch)
    return np.array([np.bincount(codes, a, len(scale.labels)) for a in amounts], np.float64)


def _trials(sums: Floats, whole: Matured) -> float:
    """Accounts are taken to recur within a grade as much as in the whole book, which is safe."""
    loans, bads, expected, squares, bad_squares, expected_squares = sums.tolist()
    size = replace(whole.size, weight=loans, squares=squares)
    bad_size = replace(whole.bad_size, weight=bads, squares=bad_squares)
    risky_weight = expected_squares / expected if expected else None
    return trials(size, bad_size if bads else Size(0, 0, 0, 1, None), risky_weight)


def _grade(label: str, sums: Floats, size: float, correlation: float) -> Grade:
    loans, bads, expected = sums[:3].tolist()
    pd, rate = min(expected / loans, 1.0), min(bads / loans, 1.0)
    counts = rate * size, size, pd
    return Grade(
        label=label,
        loans=loans,
        bads=bads,
        pd=pd,
        bad_rate=rate,
        jeffreys_p=pd_tests.jeffreys(*counts),
        binomial_p=chance_of_at_least(*counts),
        correlated_p=pd_tests.correlated_binomial(*counts, correlation) if correlation else None,
    )


def _pds(launch: Launch, loans: Loans, now: Matured) -> Iterable[Distribution]:
    """The PDs of the goods, and of the bads."""
    if launch.spec.score_key == "pd":
        return now.goods, now.bads

    def count(batch: Batch) -> list[Distribution]:
        assert batch.pd is not None
        return [Distribution.of(batch.pd, batch.weight, side) for side in (batch.good, batch.bad)]

    return map(Distribution.merge, zip(*loans.map(count), strict=True))


def _concentration(launch: Launch, scale: Grading, now: Floats) -> Concentration | None:
    def at_launch() -> Floats:
        parts = launch.loans.map(lambda b: b.sums(scale.codes(b), len(now), b.lent))
        return np.asarray(np.sum(list(parts), axis=0))

    before = launch.once(("grades", *scale.labels), at_launch) if scale.at_launch else 0 * now
    # A master scale's empty grades count; a band that no score can fall in does not.
    counted = (before + now > 0) | (scale.source == "master_scale")
    return pd_tests.concentration(before[counted], now[counted])
