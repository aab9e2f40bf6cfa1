"""Where every model stands, for the inventory and the metrics."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from threading import Event, Lock, Thread

from monitor import clock
from monitor.errors import MonitorError
from monitor.jobs.governance import breaches, findings, sign_off
from monitor.jobs.schedule import status
from monitor.result.checks import Status, TrendPoint
from monitor.store import log, models, proposals, run_facts
from monitor.store.database import Database, Session
from monitor.store.models import Model

_REFRESH_SECONDS = 60


@dataclass(frozen=True)
class Cell:
    """A month that was run, or should have been."""

    status: Status | None = None  # None for a gap
    version: int = 0
    days_late: int = 0
    signed: bool = False


@dataclass(frozen=True)
class Row:
    model: Model
    cells: dict[str, Cell]
    latest: TrendPoint | None
    gaps: int
    late: int
    failing: int
    undelivered: int
    open_breaches: int
    accepted: int
    unacknowledged: int
    open_findings: int
    overdue_findings: int
    proposals: int
    awaiting_approval: int

    @property
    def is_live(self) -> bool:
        return self.model.last_month is None

    @property
    def is_behind(self) -> bool:
        return bool(self.gaps or self.failing or (self.is_live and not self.cells))


class Standings:
    """A model's row is kept until its history grows or its day ends."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[tuple[int, date], Row]] = {}
        self._working = Lock()

    def read(self, session: Session) -> list[Row]:
        """By name."""
        return list(self._rows(session))

    @contextmanager
    def kept_fresh(self, database: Database) -> Iterator[None]:
        """Or the first visitor after a start, or after midnight, would wait for every row."""
        stop = Event()

        def refresh() -> None:
            while not stop.is_set():
                try:
                    with database.session() as session:
                        for _fresh in self._rows(session):
                            if stop.is_set():
                                break
                except MonitorError as error:
                    logging.getLogger(__name__).error("The inventory was not refreshed. %s", error)
                stop.wait(_REFRESH_SECONDS)

        thread = Thread(target=refresh, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _rows(self, session: Session) -> Iterator[Row]:
        # Read first, so that a row is never kept under a newer event than it has seen.
        newest = log.newest_by_model(session)
        for model in models.every(session):
            with self._working:
                row = self._one(session, model, newest.get(model.id, 0))
            yield row

    def _one(self, session: Session, model: Model, event: int) -> Row:
        stamp, row = self._kept.get(model.id, (None, None))
        if row is None or stamp != (event, clock.today(row.model.spec, session.now)):
            row = _row(session, model)
            self._kept[model.id] = (event, clock.today(model.spec, session.now)), row
        return row


def _row(session: Session, model: Model) -> Row:
    standing, today = status.standing(session, model), clock.today(model.spec, session.now)
    signed, verdicts = sign_off.every(session, model), run_facts.verdicts(session, model)
    lateness = {due.month: due.days_late for due in standing.months}
    cells = {month: Cell(days_late=days) for month, days in lateness.items()}
    for month, run in verdicts.items():
        approved = run.id in signed and signed[run.id].state == "approved"
        cells[month] = Cell(run.status, run.version, lateness.get(month, 0), approved)
    episodes = breaches.every(session, model, [standing.latest]) if standing.latest else []
    current = [episode for episode in episodes if episode.state == "open"]
    states = [finding.state(today) for finding in findings.every(session, model)]
    return Row(
        model=model,
        cells=cells,
        latest=standing.latest.summary.point if standing.latest else None,
        gaps=sum(cell.status is None for cell in cells.values()),
        late=sum(bool(cell.status and cell.days_late) for cell in cells.values()),
        failing=len(standing.failing),
        undelivered=len(standing.undelivered),
        open_breaches=len(current),
        accepted=sum(bool(episode.acceptance(today)) for episode in current),
        unacknowledged=sum(not episode.acknowledgement for episode in current),
        open_findings=len(states) - states.count("closed"),
        overdue_findings=states.count("overdue"),
        proposals=len(proposals.pending(session, model)),
        awaiting_approval=sum(
            signed[run.id].state == "prepared" for run in verdicts.values() if run.id in signed
        ),
    )
