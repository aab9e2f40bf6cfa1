"""Warnings before outcomes mature: vintage curves, and outcomes with short windows."""

from collections.abc import Iterator
from functools import partial

from monitor import months
from monitor.analysis.ageing import Ageing, months_on_book, short_outcome
from monitor.analysis.launch import Launch
from monitor.analysis.lights import Finding, untested
from monitor.analysis.loans import Loans
from monitor.analysis.matured import MAX_UNKNOWN_SHARE, most_unknown
from monitor.analysis.outlook import outlook
from monitor.analysis.rates import TwoCounts, share
from monitor.language import _
from monitor.result.checks import Check
from monitor.result.early import AgainstLaunch, EarlyWarning, ShortOutcome, Vintage, Vintages
from monitor.spec.outcome import Outcome

Findings = list[Finding | Check]

MAX_MONTHS_BEHIND = 2  # a curve that stops earlier than this is old news


def early_warning(
    launch: Launch, month: str, loans: Loans, recent: Loans
) -> tuple[EarlyWarning | None, Findings]:
    """`recent` has the loans of `Outcome.early_cohorts`, with their outcomes."""
    outcome = launch.spec.outcome
    if outcome is None:
        return None, []
    curves, findings = _vintages(launch, outcome, month, recent)
    outcomes = []
    for number in range(len(outcome.early)):
        result, finding = _short(launch, outcome, number, month, recent)
        outcomes.append(result)
        findings.append(finding)
    expected = outlook(launch, loans) if outcome.window_months else None
    if not (curves or outcomes or expected):
        return None, findings
    return EarlyWarning(vintages=curves, outcomes=outcomes, outlook=expected), findings


def observed_ages(counted: Ageing) -> dict[int, int]:
    """For each vintage, the months on book that were observed and had ended by the run's month."""
    count = len(counted.reached)
    ages = {cohort: min(counted.observed(cohort), count - cohort) for cohort in range(count)}
    return {cohort: age for cohort, age in ages.items() if age}


def _vintages(
    launch: Launch, outcome: Outcome, month: str, recent: Loans
) -> tuple[Vintages | None, Findings]:
    most, cohorts, bins = outcome.vintage_months, outcome.vintages(month), launch.score_bins
    if not most:
        return None, []
    before = launch.once(
        "vintage", lambda: Ageing.count(launch.loans, months_on_book, most, None, bins)
    )
    now = Ageing.count(recent, months_on_book, most, cohorts, bins)
    ages, reach = observed_ages(now), before.observed(0)
    later = [n for n in range(most) if cohorts[n] not in launch.months]
    # A lender who loads outcomes only once they have matured is not behind with them.
    watched = any(most - n < outcome.window_months for n in later if n in ages)
    findings: Findings = []
    for youngest, oldest in _halves(most, outcome.window_months):
        subject = f"{youngest}–{oldest}" if youngest < oldest else str(oldest)
        due = [n for n in later if youngest <= most - n <= oldest]
        pooled = {n: min(ages[n], reach) for n in due if n in ages}
        behind = [n for n in due if ages.get(n, 0) < most - n - MAX_MONTHS_BEHIND]
        stale = now.known[behind, :, 0].sum() > MAX_UNKNOWN_SHARE * now.known[due, :, 0].sum()
        without_verdict = partial(untested, "vintage", "early", subject=subject)
        if not reach:
            why = _("The baseline has no dated outcomes yet, so it has no vintage curve.")
            findings.append(without_verdict("not_due", why))
        elif not pooled:
            why = _("No loans of this age from after the baseline have been observed yet.")
            findings.append(
                without_verdict("insufficient" if stale and watched else "not_due", why)
            )
        else:
            found = _finding(launch, "vintage", subject, now, before, pooled, cohorts, stale)
            findings.append(found)
    curves = [
        Vintage(
            **dict(_compare(now, before if age <= reach else None, {cohort: age}, cohorts)[0]),
            bad_rates=now.curve(cohort, age),
        )
        for cohort, age in ages.items()
    ]
    return Vintages(baseline=before.curve(0, reach), cohorts=curves) if curves else None, findings


def _halves(most: int, window: int) -> Iterator[tuple[int, int]]:
    """Young cohorts are judged apart: the many bads of older ones would drown a recent turn."""
    middle, oldest = (most + 1) // 2, min(most, window - 1)
    yield 1, middle
    if middle < oldest:
        yield middle + 1, oldest


def _short(
    launch: Launch, outcome: Outcome, number: int, month: str, recent: Loans
) -> tuple[ShortOutcome, Finding | Check]:
    early, bins = outcome.early[number], launch.score_bins
    lives, cohorts = short_outcome(number, early), early.cohorts(month)
    before = launch.once(
        ("early", number), lambda: Ageing.count(launch.loans, lives, 1, None, bins)
    )
    now = Ageing.count(recent, lives, 1, cohorts, bins)
    rate = share(before.bads["weight"].sum(), before.known[0, :, 1].sum())
    everyone = before.known[0, :, 0].sum()
    if rate is not None and before.unknown(0, 1) > most_unknown(everyone, everyone * rate):
        rate = None
    due = [n for n, c in enumerate(cohorts) if now.known[n].any() and c not in launch.months]
    pooled = {cohort: 1 for cohort in due if now.observed(cohort)}
    without_verdict = partial(untested, "early_outcome", "early", subject=early.name)
    finding: Finding | Check
    if not due:
        why = _("No outcomes are due, because there are no loans from {months} after the baseline.")
        finding = without_verdict("not_due", why.format(months=months.span(cohorts)))
    elif not pooled:
        finding = without_verdict(
            "insufficient",
            _("Too many of these outcomes are unknown; load the loans again, with the flag filled.")
            if early.flag
            else _("Too many of these outcomes are unknown; load statuses for every month."),
        )
    elif rate is None:
        why = _("Too many of the baseline's outcomes are unknown; set a baseline that has them.")
        finding = without_verdict("insufficient", why)
    else:
        finding = _finding(launch, "early_outcome", early.name, now, before, pooled, cohorts)
    return ShortOutcome(
        name=early.name,
        window_months=early.window_months,
        now=_compare(now, None if rate is None else before, pooled, cohorts)[0] if pooled else None,
        baseline_bad_rate=rate,
    ), finding


def _compare(
    now: Ageing, before: Ageing | None, ages: dict[int, int], cohorts: list[str]
) -> tuple[AgainstLaunch, TwoCounts | None]:
    counts = now.against(before, ages) if before else None
    loans = sum(now.known[cohort, :, age].sum() for cohort, age in ages.items())
    bads = now.bads_by(ages)["weight"].sum()
    return AgainstLaunch(
        cohorts=[cohorts[cohort] for cohort in ages],
        loans=loans,
        bads=bads,
        unknown=sum(now.unknown(cohort, age) for cohort, age in ages.items()),
        bad_rate=bads / loans,
        expected_bads=counts.expected if counts else None,
        ratio=share(counts.actual, counts.expected) if counts else None,
        ratio_interval=counts.interval if counts and counts.expected else None,
    ), counts


def _finding(
    launch: Launch,
    name: str,
    subject: str,
    now: Ageing,
    before: Ageing,
    ages: dict[int, int],
    cohorts: list[str],
    stale: bool = False,
) -> Finding | Check:
    result, counts = _compare(now, before, ages, cohorts)
    if counts is None or not (counts.actual or counts.expected):
        why = _("Launch had no bads this early, so there is no ratio to judge.")
        return untested(name, "early", "insufficient", why, subject)
    limits = getattr(launch.spec.thresholds, name)
    ratio = counts.actual / (counts.expected or counts.expected_unit / 2)
    hidden = result.unknown > most_unknown(result.loans + result.unknown, counts.expected)
    if (hidden or stale) and ratio <= limits.amber:
        why = _("Enough of these outcomes are unknown to hide many bads; load the latest ones.")
        return Check(
            name=name,
            subject=subject,
            area="early",
            value=ratio,
            status="insufficient",
            why=why,
        )
    fact = _(
        "Loans from {months} have had {ratio:.2f} times the bads that launch's had by the same age "
        "({bads:,.0f} against {expected:,.1f})"
    )
    if not counts.expected:
        fact = _(
            "Launch had no bads this early, and loans from {months} have had {bads:,.0f}, or "
            "{ratio:.2f} times as many as if launch had had half a bad"
        )
    return Finding(
        name=name,
        subject=subject,
        area="early",
        value=ratio,
        limits=limits,
        fact=fact.format(
            months=months.span(result.cohorts),
            ratio=ratio,
            bads=result.bads,
            expected=counts.expected,
        ),
        evidence=counts.evidence(limits.red),
    )
