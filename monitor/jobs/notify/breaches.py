"""Queues the breach email that is due, however the results that call for it came about."""

from monitor import clock, months
from monitor.jobs.notify import told
from monitor.jobs.schedule import due
from monitor.language import speaking
from monitor.store import outbox, runs
from monitor.store.database import Lock, Session
from monitor.store.models import Model
from monitor.store.outbox import Mail, Told
from monitor.store.runs import Run


def heard(model: Model, mail: list[Mail]) -> list[Mail]:
    """What was written while nobody was listed counts as untold once somebody is."""
    listed = model.spec.notify.alerts or model.spec.notify.webhook_url_env
    return [each for each in mail if each.recipients or not listed]


def untold(
    session: Session, model: Model, stored: list[Run], mail: list[Mail]
) -> tuple[Run, list[Told]] | None:
    """The latest month's run, and all that is to be said of it, if any of that is news."""
    this_month = months.of(clock.today(model.spec, session.now))
    reported = {each.month for each in mail if each.kind == "report"}
    # Part of a month looks like a collapse in volume, and is left to the early warning.
    whole = [
        run
        for run in {run.month: run for run in stored}.values()
        if run.month < this_month and (run.month in reported or not due.is_partial(model.spec, run))
    ]
    mail = heard(model, mail)
    if not whole or any(m.kind == "breach" and (m.month or "") > whole[-1].month for m in mail):
        return None
    found = told.of_runs(whole, mail)
    return (whole[-1], found) if told.is_news(found) else None


def announce(session: Session, model: Model) -> None:
    """Queue one email for all that has opened, worsened or cleared since people were last told.

    Call it after a run, or after the last of several, in that run's transaction.
    """
    session.lock(Lock.MODEL, model.id)
    mail = outbox.every(session, model)
    news = untold(session, model, runs.every(session, model), mail)
    if news is None:
        return
    from monitor.jobs.notify import breach_letter, letter

    run, found = news
    with speaking(model.spec.language):
        written = breach_letter.monthly(model, runs.evaluation(session, run), found)
        key, readers = f"breach {len(mail) + 1}", model.spec.notify.alerts
        letter.queue(session, model, "breach", key, written, readers, run=run, breaches=found)
