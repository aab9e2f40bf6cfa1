"""Takes the synthetic book through the same jobs as a real one, a month at a time.

Each step is stamped with the day on which it would have been taken.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from monitor import months
from monitor.demo import book, people
from monitor.demo.calendar import Calendar
from monitor.jobs import baseline, loading, registry, reporting
from monitor.jobs.notify import breaches, reports
from monitor.jobs.run import Runner
from monitor.jobs.schedule import due
from monitor.jobs.schedule.turn import ACTOR
from monitor.output import write_file
from monitor.spec import Spec
from monitor.store import models, outbox, runs
from monitor.store.database import Database, Session
from monitor.store.runs import Run

STEPS = len(book.MONTHS) + 1
_DAY, _LATE_DAY = 3, 8  # of the next month, whose fifth is the due day
_LATE_MONTH = -11
_LATE_LOANS = 400  # of the restated month


def calendar(database: Database) -> Calendar:
    """It ends with the latest due month, or where it did when it was first played."""
    with database.session() as session:
        if begun := models.versions(session, book.NAME):
            return Calendar.moving(book.MONTHS[0], months.of(begun[0].created_at.astimezone(UTC)))
        return Calendar.moving(
            book.MONTHS[-1], due.last_due(Spec.parse(book.MODEL_FILE), session.now)
        )


def play(
    database: Database, when: Calendar, folder: Path, advance: loading.Progress
) -> tuple[list[Run], Path]:
    """Each month's run, and the last month's report. Playing it again stores nothing new."""
    story = _Story(database, when, folder)
    story.launch()
    advance(1)
    for month in when.months:
        story.live_through(month)
        advance(1)
    with database.session() as session:
        model = models.get(session, book.NAME)
        stored = [runs.get(session, model, month) for month in when.months]
        pdf = reporting.report(session, model, stored[-1])
    write_file(folder / "model.toml", model.text.encode())
    return stored, write_file(folder / reporting.file_name(model, stored[-1]), pdf)


class _Story:
    def __init__(self, database: Database, when: Calendar, folder: Path) -> None:
        self._database, self._months, self._folder = database, when.months, folder
        self._loans, self._outcomes = when.write(folder)
        self._scored_in = pc.strftime(self._loans["scored_on"], "%Y-%m")
        self._march = max(month for month in self._months if month.endswith("-03"))
        self._runner = Runner()
        self._clock = _morning(self._months[0], 1)

    @contextmanager
    def _step(self, actor: str = ACTOR, minutes_later: int = 1) -> Iterator[Session]:
        self._clock += timedelta(minutes=minutes_later)
        with self._database.session(actor, self._clock) as session:
            yield session

    def launch(self) -> None:
        with self._step(people.ADMIN) as session:
            if not models.versions(session, book.NAME):
                registry.add(session, Spec.parse(book.MODEL_FILE, self._folder.resolve()))
                launch = self._folder / "launch.csv"
                baseline.set_from_file(session, book.NAME, launch, sample="holdout")
                people.hire(session)

    def live_through(self, month: str) -> None:
        day = _LATE_DAY if month == self._months[_LATE_MONTH] else _DAY
        self._clock = _morning(months.shift(month, 1), day)
        with self._step() as session:
            if runs.every(session, models.get(session, book.NAME), month):
                return
        loans = self._loans.filter(pc.equal(self._scored_in, month))
        on_time = len(loans) - (_LATE_LOANS if month == self._march else 0)
        self._load(loans[:on_time], f"loans-{month}.csv")
        self._load_outcomes(month)
        self._run(month, report=month in (self._march, self._months[-1]))
        self._review(month)
        if month == self._march:
            self._clock += timedelta(hours=20)
            self._load(loans[on_time:], f"loans-{month}-late.csv")
            self._run(month, report=False)

    def _load(self, table: pa.Table, name: str, outcomes: bool = False) -> None:
        with self._step() as session:
            loading.load(session, book.NAME, table, outcomes=outcomes, source_name=name)

    def _load_outcomes(self, month: str) -> None:
        """Of the cohort whose window has just closed; at the end, of the younger ones too."""
        cohort = Spec.parse(book.MODEL_FILE).cohorts(month)[-1]
        compare = pc.greater_equal if month == self._months[-1] else pc.equal
        table = self._outcomes.filter(compare(self._scored_in, cohort))
        if len(table):
            seen = pa.repeat(self._clock.date(), len(table))
            table = table.drop_columns("seen_on").append_column("seen_on", seen)
            self._load(table, f"outcomes-{month}.csv", outcomes=True)

    def _run(self, month: str, report: bool) -> None:
        """Drawing a report is slow, so most are left until someone asks for them."""
        with self._step() as session:
            self._runner.run(session, book.NAME, month)
            breaches.announce(session, models.get(session, book.NAME))
        with self._step() as session:
            if report:
                reports.send(session, book.NAME, month)
            for mail in outbox.undelivered(session):
                for recipient in mail.recipients:
                    outbox.record(session, mail, recipient, "sent", "A demo: nothing was sent.")

    def _review(self, month: str) -> None:
        if month != self._months[-1]:  # its news is left for the visitor to answer
            with self._step(people.ANALYST, 180) as session:
                people.answer_breaches(session)
        if month in (self._march, self._months[-1]):
            with self._step(people.ANALYST, 30) as session:
                people.prepare(session, month)
            with self._step(people.APPROVER, 150) as session:
                people.approve(session, month)
        if month == self._months[-2]:
            with self._step(people.ANALYST, 30) as session:
                number = people.propose_wider_limits(session)
            with self._step(people.APPROVER, 120) as session:
                people.agree(session, number)


def _morning(month: str, day: int) -> datetime:
    return datetime.combine(months.first_day(month).replace(day=day), time(6), UTC)
