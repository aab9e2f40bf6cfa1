"""Renders and queues a month's report: once, and again if a later version changes a light."""

from monitor.jobs import reporting
from monitor.language import speaking
from monitor.result.checks import Area
from monitor.store import attempts, models, outbox, runs
from monitor.store.database import Session
from monitor.store.outbox import Mail
from monitor.store.runs import Run

_MAIN_AREAS: tuple[Area, ...] = ("data", "stability", "ranking", "calibration")


def last_sent(stored: list[Run], mail: list[Mail]) -> dict[str, Run]:
    """By month, the version that its readers have."""
    by_id = {run.id: run for run in stored}
    sent = (by_id[m.run_id] for m in mail if m.kind in ("report", "restated") and m.run_id)
    return {run.month: run for run in sent}


def is_owed(newest: Run, sent: Run | None) -> bool:
    return sent is None or (sent.id != newest.id and _lights(sent) != _lights(newest))


def _lights(run: Run) -> object:
    """A feature or an early warning that only now has enough evidence is not worth an email."""
    summary = run.summary
    breached = {
        (c.name, c.subject, c.status) for c in summary.checks if c.status in ("amber", "red")
    }
    return run.status, [summary.point.lights.get(area) for area in _MAIN_AREAS], breached


def send(session: Session, name: str, month: str) -> str | None:
    """What was done, if anything was owed."""
    model = models.hold(session, name)
    stored, mail = runs.every(session, model), outbox.every(session, model)
    versions = [run for run in stored if run.month == month]
    run, sent, notify = versions[-1], last_sent(stored, mail).get(month), model.spec.notify
    if not is_owed(run, sent):
        return None
    from monitor.jobs.notify import letter, report_letter

    evaluation = runs.evaluation(session, run)
    reporting.report(session, model, run)
    with speaking(model.spec.language):
        if sent is None:
            written = report_letter.monthly(model, evaluation)
            letter.queue(
                session, model, "report", f"report {month}", written, notify.reports, run=run
            )
        else:
            reasons = [why for step in versions[sent.version :] for why in step.record.changes]
            written = report_letter.restated(model, evaluation, sent, reasons)
            alerted = any(each.kind == "breach" and each.run_id == run.id for each in mail)
            readers = [*notify.reports, *(() if alerted else notify.alerts)]
            letter.queue(
                session, model, "restated", f"restated {run.id}", written, readers, run=run
            )
    done = f"Queued the report for {month}, version {run.version}."
    attempts.record(session, model, "report", "done", done, month=month)
    return done
