"""What a run's report must tell the committee, besides its figures."""

from collections.abc import Callable, Sequence

from monitor import clock
from monitor.errors import InputError
from monitor.jobs import baseline as baseline_jobs
from monitor.jobs.governance import breaches, changes, findings
from monitor.language import _, speaking
from monitor.result import Evaluation
from monitor.result.checks import Summary
from monitor.result.governance import Acceptance, Comparison, Governance, MovedLight, OpenFinding
from monitor.store import baselines, models, runs
from monitor.store.baselines import StoredBaseline
from monitor.store.database import Session
from monitor.store.models import Model

Evaluator = Callable[[Model, StoredBaseline], Summary]  # of the same month, under other terms


def disclose(
    session: Session, model: Model, baseline: StoredBaseline, result: Evaluation, under: Evaluator
) -> Governance:
    frozen = baselines.versions(session, model)
    old_file, old_baseline = _known_terms(session, model, result.month)
    spans = {"model_file": (old_file, model.version), "baseline": (old_baseline, baseline.version)}
    made = [
        change
        for change in changes.made(session, model)
        if spans[change.kind][0] < change.version <= spans[change.kind][1]
    ]
    before = original = None
    earlier = models.get(session, model.name, min(old_file, model.version))
    launch = _original(frozen[: baseline.version])
    if earlier.spec.fingerprint != model.spec.fingerprint or old_baseline < baseline.version:
        before = _compare(earlier, frozen[min(old_baseline, baseline.version) - 1], result, under)
    if launch.version != baseline.version:
        terms = model.version, launch.version
        same = before and (before.model_version, before.baseline_version) == terms
        original = before if same else _compare(model, launch, result, under)
    return Governance(
        changes=made,
        before_changes=before,
        original_launch=original,
        accepted=accepted(session, model, result),
        findings=open_findings(session, model),
    )


def _known_terms(session: Session, model: Model, month: str) -> tuple[int, int]:
    """The versions of model file and baseline that the committee had seen before this month.

    First versions count, so that restating last month does not hide a change from this one.
    """
    firsts = [run.record_json for run in runs.first_versions(session, model, month)] or [{}]
    return (
        min(record.get("model_version", 1) for record in firsts),
        min(record.get("baseline_version", 1) for record in firsts),
    )


def _original(frozen: Sequence[StoredBaseline]) -> StoredBaseline:
    """The first baseline, with its outcomes if they came in before it was replaced."""
    launch = frozen[0]
    for later in frozen[1:]:
        if not baseline_jobs.completes(later, launch):
            break
        launch = later
    return launch


def _compare(
    model: Model, baseline: StoredBaseline, result: Evaluation, under: Evaluator
) -> Comparison:
    point, moved, obstacle = None, [], None
    try:
        other = under(model, baseline)
    except InputError:  # its own words may quote a loan, and a result must hold none
        with speaking(result.about.language):
            obstacle = _("The stored loans do not have the columns or values that it needs.")
    else:
        was, now = ({(c.name, c.subject): c.status for c in r.checks} for r in (other, result))
        point, moved = (
            other.point,
            [
                MovedLight(name=key[0], subject=key[1], before=was.get(key), after=now.get(key))
                for key in was | now
                if was.get(key) != now.get(key)
            ],
        )
        moved.sort(key=lambda light: (light.before != "red", light.before != "amber"))
    return Comparison(
        model_version=model.version,
        baseline_version=baseline.version,
        point=point,
        moved=moved,
        obstacle=obstacle,
    )


def accepted(session: Session, model: Model, result: Evaluation) -> list[Acceptance]:
    answered, today = breaches.answers(session, model), clock.today(model.spec, session.now)
    found = []
    for breach in (each for each in result.breaches if each.state != "cleared"):
        key = breaches.Key(breach.name, breach.subject, breach.since)
        answer = breaches.in_force(answered.get(key, []), breach.level, today)
        if answer and answer.until:
            found.append(
                Acceptance(
                    **key._asdict(),
                    level=breach.level,
                    until=answer.until,
                    accepted_by=answer.created_by,
                    comment=answer.comment,
                )
            )
    return found


def open_findings(session: Session, model: Model) -> list[OpenFinding]:
    today = clock.today(model.spec, session.now)
    return [
        OpenFinding(
            number=finding.number,
            title=finding.title,
            owner=finding.latest.owner,
            severity=finding.latest.severity,
            original_due=finding.original_due,
            due=finding.latest.due,
            overdue=finding.state(today) == "overdue",
        )
        for finding in sorted(findings.every(session, model), key=lambda each: each.latest.due)
        if finding.is_open
    ]
