"""Whether the loans scored in a month look like those at launch. It needs no outcomes."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from monitor.analysis import drift, profile
from monitor.analysis.bins import by_category
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.launch import Launch
from monitor.analysis.lights import MIN_TO_TEST, Evidence, Finding, untested
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.profile import NumericProfile, Profile
from monitor.language import _
from monitor.result.checks import Check, Light
from monitor.result.stability import Bin, Drift, Pair, ScoreDrift, Stability
from monitor.spec import Spec

MIN_FOR_GREEN = 100
UNSEEN_NAMED = 20
UNIT_FACTORS = (10, 12, 100, 1_000, 10_000, 1_000_000)


@dataclass(frozen=True)
class _Compared:
    drift: Drift
    p_value: Callable[[float, float], float]  # given the sizes of launch and of the month


def stability(launch: Launch, loans: Loans, size: Size) -> tuple[Stability, list[Finding | Check]]:
    """For a month that has loans."""
    spec = launch.spec
    keys = [spec.score_key, *map(spec.features.key, spec.features.names)]
    profiles = {key: launch.profile(key) for key in keys if key in loans.keys & launch.loans.keys}
    parts = list(loans.map(partial(_count, profiles=profiles)))
    compared = {
        key: _compare(launch, loans, size, key, np.sum([part[key] for part in parts], axis=0))
        for key in profiles
    }

    def finding(name: str, key: str, subject: str | None) -> Finding:
        result = compared[key]
        assert result.drift.psi is not None
        evidence = partial(_evidence, result.p_value, launch.size.effective, size.effective)
        return Finding(
            name=name,
            subject=subject,
            area="stability",
            value=result.drift.psi,
            limits=getattr(spec.thresholds, name),
            fact=_psi_fact(subject, result.drift.psi),
            evidence=evidence(1),
            pooled=(1, evidence),
        )

    score, distance = _score(launch, loans, size, compared[spec.score_key].drift)
    findings = [finding("score_psi", spec.score_key, None), distance]
    features = {}
    for name in spec.features.names:
        key = spec.features.key(name)
        if key in compared:
            features[name] = compared[key].drift
            findings.append(finding("feature_psi", key, name))
        else:
            features[name] = _not_compared(launch, name)
            why = (
                _("{feature} was not recorded for this month's loans; load them again to add it.")
                if key in launch.loans.keys
                else _("{feature} was not recorded at launch; set a new baseline to add it.")
            )
            findings.append(
                untested("feature_psi", "stability", "insufficient", why.format(feature=name), name)
            )
    return Stability(loans=size.weight, score=score, features=features), findings


def without_loans(launch: Launch, ended: bool) -> tuple[Stability, list[Finding | Check]]:
    names = launch.spec.features.names
    status: Light = "not_due" if ended else "insufficient"
    why = _("Lending has ended.") if ended else _("No loans were scored in this month.")
    checks = [("score_psi", None), ("ks_distance", None), *(("feature_psi", n) for n in names)]
    features = {name: _not_compared(launch, name) for name in names}
    return (
        Stability(loans=0, score=ScoreDrift(kind="numeric"), features=features),
        [untested(name, "stability", status, why, subject) for name, subject in checks],
    )


def _not_compared(launch: Launch, name: str) -> Drift:
    return Drift(kind="numeric" if name in launch.spec.features.numeric else "categorical")


def score_psi(spec: Spec, before: tuple[Floats, Size], after: tuple[Floats, Size]) -> Finding:
    """For a part of the book, from each side's loans by score bin, and its size."""
    (baseline, launch_size), (current, size) = before, after
    used = (baseline > 0) | (current > 0)
    baseline, current = baseline[used], current[used]
    psi = drift.psi_terms(baseline, current, (launch_size.lightest / 2, size.lightest / 2)).sum()
    test = partial(_same_shares, baseline / launch_size.weight, current / size.weight)
    evidence = partial(_evidence, test, launch_size.effective, size.effective)
    return Finding(
        name="score_psi",
        area="stability",
        value=float(psi),
        limits=spec.thresholds.score_psi,
        fact=_psi_fact(None, psi),
        evidence=evidence(1),
        pooled=(1, evidence),
    )


def _same_shares(before: Floats, after: Floats, launch_size: float, size: float) -> float:
    return drift.same_shares_p_value(before * launch_size, after * size)


def _psi_fact(feature: str | None, psi: float) -> str:
    if feature is None:
        return _("The score's PSI against launch is {psi:.3f}").format(psi=psi)
    return _("The PSI of {feature} against launch is {psi:.3f}").format(feature=feature, psi=psi)


def _evidence(
    test: Callable[[float, float], float], launch_size: float, size: float, months: float
) -> Evidence:
    """What this many months like this one would show."""
    # A tiny month's figure is mostly noise, so promise no answer from a pool that is still tiny.
    needed = MIN_TO_TEST if months == 1 else MIN_FOR_GREEN
    if launch_size < MIN_TO_TEST or size * months < needed:
        return Evidence(None, supports_green=False)
    return Evidence(test(launch_size, size * months), size * months >= MIN_FOR_GREEN)


def _count(batch: Batch, profiles: dict[str, Profile]) -> dict[str, Floats]:
    """For each column, the weight in each bin, and last the weight outside launch's range."""
    counts = {}
    for key, frozen in profiles.items():
        codes = frozen.bins.codes(batch, key)
        in_bins = np.bincount(codes, batch.weight, len(frozen.bins))
        if isinstance(frozen, NumericProfile):
            values, outside = batch.numbers(key), codes <= len(frozen.bins.edges)
            if frozen.low is not None and frozen.high is not None:
                outside &= (values < frozen.low) | (values > frozen.high)
            unseen = Size.of(batch, outside).weight
        else:
            unseen = in_bins[frozen.bins.unseen]
        counts[key] = np.append(in_bins, unseen).astype(np.float64)
    return counts


def _compare(launch: Launch, loans: Loans, size: Size, key: str, counts: Floats) -> _Compared:
    frozen = launch.profile(key)
    baseline, current, unseen = np.array(frozen.counts), counts[:-1], counts[-1]
    missing = Pair(baseline=baseline[-1] / launch.size.weight, current=current[-1] / size.weight)
    used = (baseline > 0) | (current > 0)
    labels = [cell.label for cell, kept in zip(frozen.bins.cells, used, strict=True) if kept]
    baseline, current = baseline[used], current[used]
    terms = drift.psi_terms(baseline, current, (launch.size.lightest / 2, size.lightest / 2))
    before, after = baseline / launch.size.weight, current / size.weight
    psi = float(terms.sum())
    bins = [
        Bin(label=label, baseline=b, current=c, baseline_share=bs, current_share=cs, psi=term)
        for label, b, c, bs, cs, term in zip(
            labels, baseline, current, before, after, terms, strict=True
        )
    ]
    names, factor = [], None
    if not isinstance(frozen, NumericProfile):
        if unseen:
            spellings = profile.spellings(loans, key)
            new = frozen.bins.place(list(spellings)) == frozen.bins.unseen
            found = {
                text: n for (text, n), is_new in zip(spellings.items(), new, strict=True) if is_new
            }
            names = list(by_category(Counter(found)))[:UNSEEN_NAMED]
    elif psi > 1:  # any change of unit moves nearly every loan to another bin
        factor = _unit_factor(frozen, profile.distribution(loans, key))
    return _Compared(
        Drift(
            kind=frozen.bins.kind,
            psi=psi,
            bins=bins,
            missing=missing,
            unseen=names,
            unseen_share=unseen / size.weight,
            unit_factor=factor,
        ),
        partial(_same_shares, before, after),
    )


def _unit_factor(frozen: NumericProfile, current: Distribution) -> float | None:
    now = profile.magnitude(current.without(frozen.bins.special))
    if now is None or frozen.magnitude is None:
        return None
    change = now - frozen.magnitude
    factor = min(UNIT_FACTORS, key=lambda factor: abs(math.log(factor) - abs(change)))
    if abs(math.log(factor) - abs(change)) > math.log(1.35):
        return None
    return factor if change > 0 else 1 / factor


def _score(
    launch: Launch, loans: Loans, size: Size, binned: Drift
) -> tuple[ScoreDrift, Finding | Check]:
    before, after = launch.scores, profile.distribution(loans, launch.spec.score_key)
    if not after.total:
        why = _("None of this month's loans has a score.")
        return ScoreDrift(**dict(binned)), untested("ks_distance", "stability", "insufficient", why)
    distance = drift.ks_distance(before, after)
    steps = np.linspace(0, 1, 51)
    scores = np.union1d(before.quantiles(steps), after.quantiles(steps))
    evidence = partial(
        _evidence,
        partial(drift.ks_distance_p_value, distance),
        launch.size.effective * (before.total / launch.size.weight),
        size.effective * (after.total / size.weight),
    )
    return ScoreDrift(
        **dict(binned),
        ks_distance=distance,
        mean=Pair(baseline=before.mean, current=after.mean),
        scores=scores.tolist(),
        baseline_cdf=before.share_up_to(scores).round(5).tolist(),
        current_cdf=after.share_up_to(scores).round(5).tolist(),
    ), Finding(
        name="ks_distance",
        area="stability",
        value=distance,
        limits=launch.spec.thresholds.ks_distance,
        fact=_("The KS distance between launch's scores and this month's is {ks:.3f}").format(
            ks=distance
        ),
        evidence=evidence(1),
        pooled=(1, evidence),
    )
