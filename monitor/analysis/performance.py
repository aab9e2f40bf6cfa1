"""Whether the model still ranks and predicts, on cohorts whose outcome window has closed."""

from collections.abc import Collection

from monitor import months
from monitor.analysis import ranking
from monitor.analysis.launch import Launch
from monitor.analysis.lights import Evidence, Finding, untested
from monitor.analysis.matured import Matured, describe
from monitor.analysis.ranking import Estimate
from monitor.analysis.rates import calibration_evidence
from monitor.language import _
from monitor.result.checks import Area, Check, Light
from monitor.result.performance import Performance
from monitor.spec import Spec

_AREAS: dict[str, Area] = {
    "ks_drop": "ranking",
    "gini_drop": "ranking",
    "calibration": "calibration",
}


def choose_cohorts(
    spec: Spec, month: str, with_loans: Collection[str], in_baseline: Collection[str]
) -> list[str]:
    """The cohorts to judge. Those inside the baseline are only shown when there are no others."""
    due = [cohort for cohort in spec.cohorts(month) if cohort in with_loans]
    return [cohort for cohort in due if cohort not in in_baseline] or due


def _names(spec: Spec, parts: Collection[str]) -> list[str]:
    asked = [name for name, area in _AREAS.items() if area in parts]
    return [name for name in asked if spec.has_pd or name != "calibration"]


def not_matured(spec: Spec, month: str, parts: Collection[str]) -> list[Check]:
    why = _("No outcomes are due, because there are no loans from {months}.").format(
        months=months.span(spec.cohorts(month))
    )
    checks = [untested(name, _AREAS[name], "not_due", why) for name in _names(spec, parts)]
    return [*checks, untested("outcome_coverage", "data", "not_due", why)]


def performance(
    launch: Launch,
    now: Matured,
    cohorts: list[str],
    parts: Collection[str],
    cut_alike: tuple[Matured, Matured] | None = None,
) -> tuple[Performance, list[Finding | Check]]:
    """`cut_alike` is launch and the cohorts at the same cut-off, if a fall is judged on those."""
    spec, cells = launch.spec, launch.score_bins.cells
    codes = [c for c in range(len(cells)) if now.bands[0, c] or launch.matured.bands[0, c]]
    bands = {code: cells[code].label for code in (codes if spec.higher_is_safer else codes[::-1])}
    result = Performance(
        **dict(describe(now, bands, spec.has_pd)),
        cohorts=cohorts,
        baseline=describe(launch.matured, bands, spec.has_pd),
    )
    findings = [
        calibration(spec, launch.matured, now, cohorts)
        if name == "calibration"
        else drop(name, launch, *(cut_alike or (launch.matured, now)), cohorts)
        for name in _names(spec, parts)
    ]
    covered = coverage(launch, now)
    return result, [*(unless_withheld(finding, covered) for finding in findings), covered]


def unless_withheld(finding: Finding | Check, covered: Check) -> Finding | Check:
    if covered.status == "green" or (isinstance(finding, Check) and finding.status == "not_due"):
        return finding
    return Check(
        name=finding.name,
        area=finding.area,
        value=finding.value,
        status="insufficient",
        why=covered.why,
    )


def coverage(launch: Launch, now: Matured) -> Check:
    share = now.unknown / now.scored if now.scored else None
    status: Light = "insufficient"
    if now.is_covered(launch.matured.bad_rate):
        status, why = "green", _("{share:.1%} of the matured loans have an unknown outcome.")
    elif now.unknown:
        why = _(
            "{share:.1%} of the matured loans have an unknown outcome, enough to hide many bads; "
            "load their statuses, as seen after the window closed."
        )
    else:
        why = _("No matured loan has both a score and a good or bad outcome.")
    return Check(
        name="outcome_coverage",
        area="data",
        value=share,
        status=status,
        why=why.format(share=share),
    )


def drop(
    name: str, launch: Launch, before: Matured, now: Matured, cohorts: list[str]
) -> Finding | Check:
    obstacles: list[tuple[bool, Light, str]] = [
        (
            set(cohorts) <= set(launch.months),
            "not_due",
            _("These cohorts are inside the baseline, so they are not judged against it."),
        ),
        (
            launch.outcomes == "open",
            "not_due",
            _("There is nothing to compare with until the baseline's own outcomes are complete."),
        ),
        (
            launch.outcomes == "incomplete",
            "insufficient",
            _("Too many of the baseline's outcomes are unknown; set a baseline that has them."),
        ),
        (
            not before.can_rank or before.auc.value <= 0.5,
            "insufficient",
            _("The baseline shows no separation of goods from bads, so no fall can be measured."),
        ),
        (
            not now.can_rank,
            "insufficient",
            _("Ranking needs both goods and bads, and these cohorts do not have both."),
        ),
    ]
    for holds, status, why in obstacles:
        if holds:
            return untested(name, "ranking", status, why)

    def measure(matured: Matured) -> tuple[float, Estimate]:
        if name == "gini_drop":
            gini = ranking.gini(matured.auc)
            return gini.value, gini
        plain, estimate = matured.ks
        # The plain KS has no sign, and would take a score that runs backwards for a good one.
        return estimate.value if ranking.runs_backwards(matured.auc) else plain, estimate

    (at_launch, launch_estimate), (value, estimate) = measure(before), measure(now)
    limits, fall = getattr(launch.spec.thresholds, name), 1 - value / at_launch
    fact = (
        _("{measure} has fallen {change:.1%} since launch, from {launch:.3f} to {value:.3f}")
        if fall > 0
        else _("{measure} has held up since launch, going from {launch:.3f} to {value:.3f}")
    )
    measure_name = "KS" if name == "ks_drop" else _("Gini")

    def evidence_with(factor: float) -> Evidence:
        return ranking.drop_evidence(launch_estimate, estimate.times(factor), limits.red)

    return Finding(
        name=name,
        area="ranking",
        value=fall,
        limits=limits,
        fact=fact.format(measure=measure_name, value=value, launch=at_launch, change=fall),
        form="{percent:g}%",
        evidence=evidence_with(1),
        pooled=(len(cohorts), evidence_with),
    )


def calibration(spec: Spec, before: Matured, now: Matured, cohorts: list[str]) -> Finding | Check:
    ratio, rate, limits = now.calibration[0], now.bad_rate, spec.thresholds.calibration
    at_launch = before.calibration[0]
    if ratio is None and rate:  # the PDs call these bads impossible, so no test is needed
        why = _("The model expects no bads at all, yet {bads:,.0f} went bad; check the PDs.")
        why = why.format(bads=now.bad_size.weight)
        return Check(name="calibration", area="calibration", status="red", why=why, p_value=0)
    if ratio is None or rate is None:
        why = _("The model expects no bads among these loans, so there is no ratio to judge.")
        return untested("calibration", "calibration", "insufficient", why)
    fact = _(
        "Bads came to {ratio:.2f} times the number expected ({bads:,.0f} against {expected:,.1f})"
    )
    if at_launch is not None:
        fact = _(
            "Bads came to {ratio:.2f} times the number expected ({bads:,.0f} against "
            "{expected:,.1f}; {launch:.2f} times at launch)"
        )
    mean_pd = now.expected_bads / now.size.weight

    def evidence_with(factor: float) -> Evidence:
        return calibration_evidence(rate, mean_pd, now.trials * factor, limits.red)

    return Finding(
        name="calibration",
        area="calibration",
        value=ratio,
        limits=limits,
        floor=limits.cautious,
        fact=fact.format(
            bads=now.bad_size.weight,
            expected=now.expected_bads,
            ratio=ratio,
            launch=at_launch,
        ),
        evidence=evidence_with(1),
        pooled=(len(cohorts), evidence_with),
    )
