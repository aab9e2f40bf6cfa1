"""Records a job that failed. An error's own words may quote a loan, so only `status` shows them."""

import logging
from datetime import datetime
from traceback import format_tb

from monitor.errors import InputError, MonitorError
from monitor.jobs.schedule.turn import ACTOR
from monitor.jobs.schedule.worker import Unfinished
from monitor.store import attempts, models
from monitor.store.attempts import Job
from monitor.store.database import Database

log = logging.getLogger(__name__)


def record(
    database: Database,
    name: str,
    now: datetime | None,
    job: Job,
    error: Exception,
    month: str | None = None,
) -> None:
    """The summary goes on to the log, the history, pages, emails and audit packs."""
    work = f"The job {job}" + (f" for {month}" if month else "")
    outcome: attempts.Outcome = "failed"
    detail, frames = str(error) or None, ""
    if isinstance(error, Unfinished):
        summary, detail = str(error), None
    elif isinstance(error, InputError):
        summary, outcome = f"{work} needs its data or settings corrected.", "rejected"
    elif isinstance(error, MonitorError):
        summary = f"{work} could not be done."
    else:
        summary = f"{work} raised an unexpected {type(error).__name__}."
        frames = "\n" + "".join(format_tb(error.__traceback__)).rstrip()
    log.error("%s: %s For the cause: monitor status %s%s", name, summary, name, frames)
    with database.session(ACTOR, now) as session:
        model = models.get(session, name)
        attempts.record(session, model, job, outcome, summary, month=month, detail=detail)
