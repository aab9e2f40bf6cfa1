"""Segments: the whole book's checks, made again for each value of a column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from monitor.analysis import lights, performance, slices, stability
from monitor.analysis.counts import Size
from monitor.analysis.launch import Launch
from monitor.analysis.lights import MIN_TO_TEST, Finding, untested
from monitor.analysis.loans import Loans
from monitor.analysis.matured import Matured
from monitor.analysis.rates import Z95, share
from monitor.analysis.slices import Slicer
from monitor.language import _
from monitor.result.checks import Check, Light, Summary
from monitor.result.cuts import Segment, Segmentation

Findings = list[Finding | Check]

MIN_EXPECTED_BADS = 5


@dataclass(frozen=True)
class Draft:
    """Segments whose findings have yet to be judged, each within the whole book's family."""

    segmentations: list[Segmentation]
    stability: Findings
    performance: Findings


def _subject(column: str, label: str) -> str:
    return f"{column} = {label}"


def draft(
    launch: Launch, loans: Loans, cohorts: list[str], matured: Loans, cut_off: float | None
) -> Draft:
    """`cut_off` is where both samples are cut before their ranking is compared, if anywhere."""
    spec, segmentations = launch.spec, []
    shifts: Findings = []
    faults: Findings = []
    for column in spec.segments.columns:
        slicer = Slicer.over(column, launch.score_bins, loans, matured)
        scores, at_launch = slicer.scores(loans), slicer.scores(launch.loans)
        nows, befores = slicer.matured(matured), slicer.matured(launch.matured_loans)
        ranked = (
            (befores, nows)
            if cut_off is None
            else [slicer.matured(side, cut_off) for side in (launch.matured_loans, matured)]
        )
        total, segments = sum(size.weight for _bands, size in scores), []
        for n, label in enumerate(slicer.labels):
            subject, size, launch_size = _subject(column, label), scores[n][1], at_launch[n][1]
            if size.rows and launch_size.rows:
                shifts.append(_of(subject, stability.score_psi(spec, at_launch[n], scores[n])))
            covered, pair = performance.coverage(launch, nows[n]), (ranked[0][n], ranked[1][n])
            if nows[n].scored:
                found = _performance(launch, befores[n], nows[n], pair, cohorts)
                faults += [_of(subject, performance.unless_withheld(f, covered)) for f in found]
            figures = slices.describe(label, size, nows[n], spec.has_pd, covered.status == "green")
            if figures.gini is not None:  # show the Gini that was judged
                figures = figures.model_copy(update={"gini": ranked[1][n].gini})
            segments.append(
                Segment(
                    **dict(figures),
                    share=share(size.weight, total),
                    baseline_share=launch_size.weight / launch.size.weight
                    if slicer.key in launch.loans.keys
                    else None,
                    baseline_gini=ranked[0][n].gini,
                    status="insufficient",
                    checks=[],
                    thin=_thin((launch_size, size), pair, nows[n]),
                )
            )
        segmentations.append(Segmentation(column=column, segments=segments))
    return Draft(segmentations, lights.as_one(shifts), lights.as_one(faults))


def _thin(sizes: tuple[Size, Size], ranked: tuple[Matured, Matured], now: Matured) -> list[str]:
    """The figures that are mostly noise."""
    before, after = (
        min(side.good_size.effective, side.bad_size.effective) >= MIN_TO_TEST for side in ranked
    )
    enough = {
        "segment_score_psi": min(size.effective for size in sizes) >= stability.MIN_FOR_GREEN,
        "gini": after,
        # Chance alone must not be able to take all of launch's Gini away.
        "segment_gini_drop": before
        and after
        and ranked[0].auc.value - 0.5 > Z95 * sum(side.auc.variance for side in ranked) ** 0.5,
        "segment_calibration": now.size.rows
        and now.trials * now.expected_bads / now.size.weight >= MIN_EXPECTED_BADS,
    }
    return [name for name, holds in enough.items() if not holds]


def _performance(
    launch: Launch,
    before: Matured,
    now: Matured,
    ranked: tuple[Matured, Matured],
    cohorts: list[str],
) -> Findings:
    found = [performance.drop("gini_drop", launch, *ranked, cohorts)] if before.scored else []
    if launch.spec.has_pd:
        found.append(performance.calibration(launch.spec, before, now, cohorts))
    return found


def _of(subject: str, finding: Finding | Check) -> Finding | Check:
    name = f"segment_{finding.name}"
    if isinstance(finding, Finding):
        # How many pooled months would settle a small segment is slow to find, and seldom of use.
        return replace(finding, name=name, subject=subject, area="segments", pooled=None)
    return finding.model_copy(update={"name": name, "subject": subject, "area": "segments"})


def settle(
    drafted: Draft, checks: Sequence[Check], previous: Summary | None
) -> tuple[list[Segmentation], list[Check]]:
    """The segments with their lights, and the run's checks without those of quiet segments.

    A segment's check stays while it is in breach or clearing, so that its breach is followed.
    """
    theirs = [check for check in checks if check.area == "segments"]
    settled = []
    for cut in drafted.segmentations:
        segments = []
        for segment in cut.segments:
            own = [
                check for check in theirs if check.subject == _subject(cut.column, segment.label)
            ]
            segments.append(segment.model_copy(update={"checks": own, "status": _status(own)}))
        settled.append(Segmentation(column=cut.column, segments=segments))
    breaches = previous.breaches if previous else []
    followed = {(b.name, b.subject) for b in breaches if b.state != "cleared"}
    kept = [check for check in checks if check.area != "segments"]
    kept += [c for c in theirs if c.status in ("amber", "red") or (c.name, c.subject) in followed]
    if settled and _status(theirs) not in ("amber", "red"):
        kept.append(_none_in_breach(settled))
    return settled, kept


def _status(checks: Iterable[Check]) -> Light:
    light = lights.worst(check.status for check in checks)
    return "insufficient" if light == "not_due" else light


def _is_mostly_green(cut: Segmentation) -> bool:
    loans = [(s.loans + s.matured, s.status) for s in cut.segments]
    return sum(count if status == "green" else -count for count, status in loans) > 0


def _none_in_breach(cuts: list[Segmentation]) -> Check:
    """A few small green segments say nothing of the rest."""
    statuses = [segment.status for cut in cuts for segment in cut.segments]
    light: Light = "green" if all(map(_is_mostly_green, cuts)) else "insufficient"
    why = _("No segment is in breach; {green} of {total} have the evidence for a green light.")
    why = why.format(green=statuses.count("green"), total=len(statuses))
    return untested("segments", "segments", light, why)
