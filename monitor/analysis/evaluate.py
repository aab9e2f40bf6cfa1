"""One month's evaluation: the parts of the analysis, put together."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from monitor.analysis import (
    breaches,
    characteristics,
    dependence,
    lights,
    performance,
    stability,
    terrain,
)
from monitor.analysis.counts import Size
from monitor.analysis.kit import PARTS as KIT_PARTS
from monitor.analysis.kit import Kit
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Loans
from monitor.analysis.ridges.review import Review, Run, review
from monitor.analysis.volume import volume
from monitor.language import _, speaking
from monitor.result import Evaluation
from monitor.result.checks import Check, Summary
from monitor.result.performance import Performance
from monitor.result.record import Data, ModelFacts
from monitor.spec import Spec
from monitor.version import VERSION

PARTS = ("stability", "scorecard", "ranking", "calibration", "terrains", "ridges", *KIT_PARTS)
TREND_MONTHS = 24
LEAKY_KS = 0.75


@dataclass(frozen=True)
class Book:
    """All that a run is given besides the baseline."""

    month: str
    loans: Loans  # scored in the month
    cohorts: list[str]  # from `choose_cohorts`
    matured: Loans  # scored in the cohorts, with outcomes
    data: Data
    earlier: Sequence[Summary] | None = None  # oldest first; None where runs are not stored
    recent: Loans | None = None  # scored in `Spec.recent`, with outcomes
    notes: Callable[[], Iterable[str]] = tuple  # on how the loans were counted; asked afterwards


def evaluate(launch: Launch, book: Book, parts: Collection[str] = PARTS) -> Evaluation:
    with speaking(launch.spec.language):
        return _evaluate(launch, book, parts)


def _evaluate(launch: Launch, book: Book, parts: Collection[str]) -> Evaluation:
    spec, month = launch.spec, book.month
    size = Size.merge(book.loans.map(Size.of))
    ended = spec.lending_ended is not None and month > spec.lending_ended
    kit = Kit(launch, month, book.loans, book.cohorts, book.matured, book.recent, parts)

    stable = None
    findings: list[lights.Finding | Check] = []
    if "stability" in parts:
        stable, findings = (
            stability.stability(launch, book.loans, size)
            if size.rows
            else stability.without_loans(launch, ended)
        )
    checks = lights.judge(findings + kit.stability_findings, lights.STABILITY_ALPHA)

    performed, findings = None, []
    if spec.outcome and {"ranking", "calibration"}.intersection(parts):
        if kit.now:
            alike = kit.cut_alike.samples if kit.cut_alike else None
            performed, findings = performance.performance(
                launch, kit.now, book.cohorts, parts, alike
            )
        else:
            findings += performance.not_matured(spec, month, parts)
    checks += lights.judge_performance(findings + kit.performance_findings, kit.early_findings)

    card = None
    if "scorecard" in parts:
        card, deployed = characteristics.review(launch, book.loans, book.matured)
        checks += deployed

    earlier = book.earlier or []
    previous = earlier[-1] if earlier else None
    further, checks = kit.results(checks, previous)
    found = Review([], None, [], previous.ridges if previous else [])
    if "ridges" in parts:
        draws = "terrains" in parts
        found = review(
            launch, Run(month, book.loans, book.cohorts, book.matured, kit.now, previous, draws)
        )
        checks += found.checks

    if book.earlier is not None:
        checks.append(volume(spec, month, size.weight, size.rows, book.earlier))

    terrains = [
        terrain.terrain(launch, x, y, book.loans, book.matured if book.cohorts else None)
        for x, y in (terrain.pairs(launch) if "terrains" in parts else ())
    ]
    return Evaluation(
        model=spec.name,
        month=month,
        status=lights.overall(checks, nothing_is_due=ended),
        lights=lights.by_area(checks),
        checks=checks,
        breaches=breaches.follow(month, checks, previous),
        notes=[*kit.notes, *_notes(launch, performed), *book.notes()],
        stability=stable,
        performance=performed,
        **further,
        terrains=terrains,
        scorecard=card,
        model_terrains=dependence.terrains(launch, book.loans) if "terrains" in parts else [],
        ridges=found.ridges,
        ridge_search=found.search,
        followed_ridges=found.followed,
        trend=[run.point for run in earlier[1 - TREND_MONTHS :]],
        data=book.data,
        about=_about(spec),
        baseline=launch.facts,
        code_version=VERSION,
    )


def _notes(launch: Launch, performed: Performance | None) -> list[str]:
    if performed is None or performed.baseline.ks is None:
        return []
    notes = {
        "development": [
            _("The model was fitted on the baseline, so part of a fall from launch may be overfit.")
        ],
        "unknown": [
            _(
                "It is not known whether the model was fitted on the baseline. If it was, part of "
                "a fall from launch may be overfit."
            )
        ],
        "holdout": [],
    }[launch.sample]
    if performed.baseline.ks > LEAKY_KS:
        note = _("A launch KS of {ks:.2f} is so high that it suggests leakage of the outcome.")
        notes.append(note.format(ks=performed.baseline.ks))
    return notes


def _about(spec: Spec) -> ModelFacts:
    return ModelFacts(
        title=spec.title or spec.name,
        owner=spec.owner,
        tier=None if spec.tier is None else str(spec.tier),
        kind=spec.kind,
        language=spec.language,
        limitations=list(spec.limitations),
        score_column=getattr(spec.columns, spec.score_key),
        score_unit="points" if spec.score_key == "score" else "pd",
        higher_is_safer=spec.higher_is_safer,
        weighted=spec.columns.weight is not None,
        window_months=spec.outcome.window_months if spec.outcome else None,
        pool_months=spec.outcome.pool_months if spec.outcome else None,
        thresholds=spec.thresholds.in_use(spec.outcome),
    )
