"""Compares ways to recalibrate on held-out loans, and proposes the simplest that is as good."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from monitor import months, rows
from monitor.analysis import scale
from monitor.analysis.bins import NumericBins
from monitor.analysis.counts import Distribution
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.matured import Matured
from monitor.analysis.rates import Z95
from monitor.errors import InputError
from monitor.result.recalibration import Candidate, Method, Proposal, ProposedScale, Step
from monitor.scorecard import curves
from monitor.scorecard.curves import Line, Outcomes, Steps
from monitor.spec import Spec

COHORTS = 6
FOLDS = 5
MIN_OF_EACH = 30  # goods, and bads
TABLE_STEPS = 20
_LEAST_PD = 1e-9

Curve = Callable[[Floats], Floats]


@dataclass(frozen=True)
class _Sample:
    """A value for each loan that has an outcome."""

    score: Floats
    current: Floats  # the log-odds of its PD; zero if the model gives none
    bad: Floats
    weight: Floats
    fold: Floats  # by id, so that an account is never on both sides


def count(loans: Loans) -> Matured:
    return Matured.count(loans, NumericBins(edges=()))


def propose(spec: Spec, loans: Loans, cohorts: Sequence[str]) -> Proposal:
    matured = count(loans)
    _refuse_if_unfit(spec, matured, cohorts)
    sample = _Sample(*np.concatenate(list(loans.map(_columns)), axis=1))
    scores = Distribution.of(sample.score, sample.weight)
    to_risk = _risk(spec, scores)
    risk, index = np.unique(to_risk(sample.score), return_inverse=True)

    def outcomes(weights: Floats) -> Outcomes:
        counts, bads = np.array(
            [np.bincount(index, w, len(risk)) for w in (weights, weights * sample.bad)]
        )
        return Outcomes(risk[counts > 0], counts[counts > 0], bads[counts > 0])

    everything, has_odds = outcomes(sample.weight), spec.score_key == "pd" or bool(_line(spec))
    line = curves.sigmoid(everything)
    if line.slope <= 0:
        raise InputError(
            f"The score of {spec.name} does not rank the loans of {months.span(cohorts)}, and no "
            "recalibration can mend that. Fit the model again."
        )
    methods: dict[Method, Callable[[Outcomes], Line | Steps]] = {}
    if has_odds:
        methods["shift"] = curves.shift
    methods["sigmoid"] = curves.sigmoid
    methods["isotonic"] = partial(curves.isotonic, half_loan=matured.size.lightest / 2)

    held_out: dict[Method, Floats] = {"current": sample.current} if spec.has_pd else {}
    held_out |= {method: np.zeros(len(index)) for method in methods}
    for fold in range(FOLDS):
        held = sample.fold == fold
        others = outcomes(sample.weight * ~held)
        for method, fit in methods.items():
            held_out[method][held] = fit(others)(risk[index[held]])

    chosen = _simplest(sample, held_out, matured.size.independence)
    curve = Line(0, 1) if chosen == "current" else methods[chosen](everything)
    line = curve if isinstance(curve, Line) else line
    band = everything.bands(10)[index]
    return Proposal(
        model=spec.name,
        cohorts=list(cohorts),
        loans=matured.size.weight,
        bads=matured.bad_size.weight,
        candidates=[_candidate(method, sample, odds, band) for method, odds in held_out.items()],
        chosen=chosen,
        score_unit="points" if spec.score_key == "score" else "pd",
        table=[] if chosen == "current" else _table(spec, scores, to_risk, curve, has_odds),
        intercept=line.intercept if has_odds else None,
        slope=line.slope if has_odds else None,
        scale=None if chosen == "current" else _scale(spec, scores, lambda s: line(to_risk(s))),
    )


def _refuse_if_unfit(spec: Spec, matured: Matured, cohorts: Sequence[str]) -> None:
    place = f"{spec.name}, {months.span(cohorts)}"
    if matured.unknown and not matured.is_covered(None):
        raise InputError(
            f"{place}: {matured.unknown / matured.scored:.1%} of the outcomes are unknown, enough "
            "to bias the PDs. Load their statuses, as seen after the window closed."
        )
    if min(matured.good_size.effective, matured.bad_size.effective) < MIN_OF_EACH:
        raise InputError(
            f"{place}: there are {matured.good_size.rows:,} good and {matured.bad_size.rows:,} bad "
            f"loans, and at least {MIN_OF_EACH} of each are needed. Pool more with --cohorts."
        )


def _columns(batch: Batch) -> Floats:
    current = np.zeros(len(batch)) if batch.pd is None else _log_odds(batch.pd)
    fold = rows.loan_keys(batch.table, recurring=False) % FOLDS
    columns = np.array([batch.score, current, batch.bad, batch.weighted(batch.judged), fold])
    return columns[:, batch.judged]


def _log_odds(pds: Floats) -> Floats:
    return np.asarray(logit(pds.clip(_LEAST_PD, 1 - _LEAST_PD)))


def _line(spec: Spec) -> tuple[float, float] | None:
    return spec.scale.line if spec.scale else None


def _risk(spec: Spec, scores: Distribution) -> Curve:
    """From a score to its log-odds of bad; with no scale, to something of about that size."""
    if spec.score_key == "pd":
        return _log_odds
    spread = float(np.ptp(scores.values)) / 6 or 1.0
    offset, factor = _line(spec) or (scores.mean, spread if spec.higher_is_safer else -spread)
    return Line(offset / factor, -1 / factor)


def _losses(sample: _Sample, log_odds: Floats) -> Floats:
    return np.asarray(np.logaddexp(0, log_odds) - sample.bad * log_odds)


def _simplest(sample: _Sample, held_out: dict[Method, Floats], independence: float) -> Method:
    """`held_out` has the simplest first. Another replaces it only by beating it, loan by loan."""
    shares, (chosen, *others) = sample.weight / sample.weight.sum(), held_out
    for method in others:
        gains = _losses(sample, held_out[chosen]) - _losses(sample, held_out[method])
        mean = float((shares * gains).sum())
        if mean > Z95 * math.sqrt(np.square(shares * (gains - mean)).sum() / independence):
            chosen = method
    return chosen


def _candidate(method: Method, sample: _Sample, log_odds: Floats, band: np.ndarray) -> Candidate:
    shares, pds = sample.weight / sample.weight.sum(), expit(log_odds)
    return Candidate(
        method=method,
        log_loss=(shares * _losses(sample, log_odds)).sum(),
        brier=(shares * np.square(sample.bad - pds)).sum(),
        calibration=(shares * sample.bad).sum() / (shares * pds).sum(),
        band_error=np.abs(np.bincount(band, shares * (sample.bad - pds))).sum(),
    )


def _table(
    spec: Spec, scores: Distribution, to_risk: Curve, curve: Line | Steps, has_odds: bool
) -> list[Step]:
    ends = scores.values[[0, -1]]
    if spec.score_key == "pd":
        steps = scores.quantiles(np.linspace(0, 1, TABLE_STEPS + 1))
    else:
        steps = scale.round_steps(ends[0], ends[1], TABLE_STEPS)
    if isinstance(curve, Steps):  # its corners, without which the table would be another curve
        risk = to_risk(ends)
        corners = ends[0] + (curve.risk - risk[0]) * np.ptp(ends) / (risk[1] - risk[0])
        steps = np.append(
            ends, expit(curve.risk).round(6) if spec.score_key == "pd" else corners.round(2)
        )
    steps = np.unique(steps)
    risk = to_risk(steps)
    return [
        Step(score=score, current_pd=current if has_odds else None, pd=pd)
        for score, current, pd in zip(steps, expit(risk), expit(curve(risk)), strict=True)
    ]


def _scale(spec: Spec, scores: Distribution, log_odds: Curve) -> ProposedScale | None:
    """The same points, with what they now mean."""
    if not spec.higher_is_safer:
        return None
    base = spec.scale.base_score if spec.scale else None
    base = float(f"{scores.mean:.2g}") if base is None else base
    at_base, one_higher = log_odds(np.array([base, base + 1]))
    return ProposedScale(
        base_score=base,
        good_to_bad_odds=float(f"{math.exp(-at_base):.4g}"),
        pdo=float(f"{math.log(2) / (at_base - one_higher):.4g}"),
    )
