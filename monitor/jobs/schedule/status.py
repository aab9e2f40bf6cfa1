"""For one model: what ran, what is due, what failed, and what mail has not arrived."""

from dataclasses import dataclass
from datetime import date

from monitor import clock, months
from monitor.jobs.schedule import due
from monitor.store import attempts, models, outbox, runs
from monitor.store.attempts import Attempt, Streak
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.outbox import Mail
from monitor.store.runs import Run


@dataclass(frozen=True)
class DueMonth:
    month: str
    due_day: date  # under the model file that stood on that day
    days_late: int  # of its first run, or so far if it has none
    run: Run | None  # the newest version
    report: Mail | None


@dataclass(frozen=True)
class Standing:
    model: Model
    months: list[DueMonth]
    latest: Run | None
    next_month: str | None  # None once it is retired
    last_pull: Attempt | None
    failing: list[Streak]
    mail: list[Mail]

    @property
    def outstanding(self) -> list[DueMonth]:
        """Due, and not yet run and reported."""
        return [month for month in self.months if month.report is None]

    @property
    def undelivered(self) -> list[Mail]:
        return [mail for mail in self.mail if mail.state in ("waiting", "refused")]


def standing(session: Session, model: Model) -> Standing:
    """As of `session.now`."""
    stored, mail = runs.every(session, model), outbox.every(session, model)
    first = {run.month: run for run in reversed(stored)}
    newest = {run.month: run for run in stored}
    reports = {message.month: message for message in mail if message.kind == "report"}
    files = models.versions(session, model.name)
    found = []
    for month in due.due_months(session, model):
        day = _day_due_then(files, month)
        ran_at = first[month].created_at if month in first else session.now
        late = max((clock.today(model.spec, ran_at) - day).days, 0)
        found.append(DueMonth(month, day, late, newest.get(month), reports.get(month)))
    following = months.shift(due.last_due(model.spec, session.now), 1)
    return Standing(
        model=model,
        months=found,
        latest=stored[-1] if stored else None,
        next_month=None if model.last_month and following > model.last_month else following,
        last_pull=attempts.last_done(session, model, "pull"),
        failing=list(attempts.failing(session, model).values()),
        mail=mail,
    )


def _day_due_then(files: list[Model], month: str) -> date:
    """So that moving `report_day` does not make a late run of the past punctual."""
    day = due.due_day(files[0].spec, month)
    for later in files[1:]:
        if (changed := clock.today(later.spec, later.created_at)) <= day:
            day = max(due.due_day(later.spec, month), changed)
    return day
