"""Ticks every minute. APScheduler keeps nothing: what is due is always read from the database."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from monitor import clock
from monitor.errors import MonitorError
from monitor.jobs.schedule.tick import Tick
from monitor.store.database import Database

log = logging.getLogger(__name__)

EVERY_SECONDS = 60
OVERLAPPING_TICKS = 32  # each slow model keeps the tick that started it
STALE_SECONDS = 15 * 60


@contextmanager
def ticking(
    connect: Callable[[], AbstractContextManager[Database]], timeout_minutes: float
) -> Iterator[Callable[[], bool]]:
    """Yields a test of health: whether a tick has lately run to its end.

    Each tick connects afresh, which also restarts an embedded server that has died.
    """
    stop, finished = threading.Event(), time.monotonic()

    def tick() -> None:
        nonlocal finished
        try:
            with connect() as database:
                Tick(database, timeout_minutes, patient=True, stop=stop).run()
        except MonitorError as error:
            log.error("The tick failed, and will be tried again. %s", error)
        else:
            finished = time.monotonic()

    executors = {"default": ThreadPoolExecutor(OVERLAPPING_TICKS)}
    scheduler = BackgroundScheduler(timezone=UTC, executors=executors)
    scheduler.add_job(
        tick,
        "interval",
        seconds=EVERY_SECONDS,
        next_run_time=clock.now(),
        max_instances=OVERLAPPING_TICKS,
        misfire_grace_time=None,
    )
    scheduler.start()
    try:
        yield lambda: time.monotonic() - finished < STALE_SECONDS
    finally:
        stop.set()
        scheduler.shutdown()
