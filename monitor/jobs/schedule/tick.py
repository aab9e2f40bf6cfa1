"""Does all that is due, for every model, and sends the mail."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from monitor.errors import MonitorError
from monitor.jobs.notify import alerts, sending
from monitor.jobs.schedule import failure, worker
from monitor.jobs.schedule.agenda import Agenda
from monitor.jobs.schedule.turn import ACTOR, turn
from monitor.store import models
from monitor.store.database import Database

log = logging.getLogger(__name__)

AT_ONCE = 2
SLOW_SECONDS = 20  # a model that has taken this long no longer keeps the next one waiting
STOPPING_SECONDS = 8  # to finish the email in hand

Attend = Callable[[Database, str, datetime | None, bool], bool]


@dataclass
class Tick:
    """With no `now`, each step reads the clock. `attend` is by default a worker process."""

    database: Database
    timeout_minutes: float  # for each model
    now: datetime | None = None
    patient: bool = False  # pause after failures, since the next tick is only a minute away
    attend: Attend | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    worked: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    undelivered: int = 0  # recipients who were tried, and not reached
    sent: int = 0
    _sending: threading.Lock = field(default_factory=threading.Lock)

    def run(self) -> "Tick":
        with self.database.session() as session:
            names = [model.name for model in models.every(session)]
        started: dict[threading.Thread, float] = {}
        while (names or started) and not self.stop.is_set():
            busy = sum(time.monotonic() - since < SLOW_SECONDS for since in started.values())
            if names and busy < AT_ONCE:
                thread = threading.Thread(target=self._guarded, args=[names.pop(0)], daemon=True)
                started[thread] = time.monotonic()
                thread.start()
            else:
                next(reversed(started)).join(0.05)
            started = {thread: since for thread, since in started.items() if thread.is_alive()}
        deadline = time.monotonic() + STOPPING_SECONDS
        for thread in started:
            thread.join(max(deadline - time.monotonic(), 0))
        if not self.worked:
            self._send()
        return self

    def _guarded(self, name: str) -> None:
        try:
            self._attend(name)
        except Exception as error:
            if name not in self.failed:
                self.failed.append(name)
            log.error("%s: %s", name, error, exc_info=not isinstance(error, MonitorError))

    def _attend(self, name: str) -> None:
        try:
            with turn(self.database, name, wait=False) as free:
                if not free or not self._has_work(name):
                    return
            self.worked.append(name)
            isolated = partial(worker.attend, timeout=self.timeout_minutes * 60, stop=self.stop)
            if not (self.attend or isolated)(self.database, name, self.now, self.patient):
                self.failed.append(name)
        except Exception as error:  # noqa: BLE001 (a bug must be recorded and told of too)
            self._record(name, error)
        finally:
            # At once, so that a slow model does not keep another's alert waiting.
            if name in self.worked:
                self._send()

    def _has_work(self, name: str) -> bool:
        with self.database.session(ACTOR, self.now) as session:
            return Agenda(session, models.get(session, name)).has_work(self.patient)

    def _record(self, name: str, error: Exception) -> None:
        self.failed.append(name)
        failure.record(self.database, name, self.now, "tick", error)
        with self.database.session(ACTOR, self.now) as session:
            agenda = Agenda(session, models.get(session, name))
            for alert in agenda.alerts:
                alerts.send(session, agenda.model, alert)

    def _send(self) -> None:
        with self._sending:
            counts = sending.send_waiting(
                self.database,
                now=self.now,
                actor=ACTOR,
                patient=self.patient or self.undelivered > 0,
                stop=self.stop,
            )
            self.sent += counts["sent"]
            self.undelivered += counts["deferred"] + counts["refused"]
