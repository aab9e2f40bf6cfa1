"""A model's work runs in a process of its own, which can be ended if it hangs."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime

from monitor.errors import MonitorError
from monitor.store.database import Database

LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
_FAILED = 3  # as against a crash: the worker has recorded what went wrong


class Unfinished(MonitorError):
    """The worker crashed or was ended, and so recorded nothing."""


def start_logging() -> None:
    logging.basicConfig(format=LOG_FORMAT, datefmt="%Y-%m-%dT%H:%M:%S%z")
    logging.getLogger("monitor").setLevel(logging.INFO)


def attend(
    database: Database,
    name: str,
    now: datetime | None,
    patient: bool,
    *,
    timeout: float,
    stop: threading.Event,
) -> bool:
    """`duties.attend`, in a worker. `timeout` is in seconds."""
    # The URI may hold a password, so it is not put on the command line.
    orders = json.dumps([database.uri, name, now and now.isoformat(), patient]) + "\n"
    deadline = time.monotonic() + timeout
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,  # Ctrl-C is for the parent, which then ends it
    ) as worker:
        assert worker.stdin is not None
        with suppress(BrokenPipeError):  # its exit status will tell
            worker.stdin.write(orders.encode())
        while worker.poll() is None:
            if stop.wait(0.02):
                worker.kill()
                return True
            if time.monotonic() > deadline:
                worker.kill()
                raise Unfinished(f"Its work was ended after {timeout / 60:g} minutes.")
    if worker.returncode not in (0, _FAILED):
        raise Unfinished(f"Its work ended early, with exit status {worker.returncode}.")
    return worker.returncode == 0


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> int:
    uri, name, now, patient = json.loads(sys.stdin.readline() or "null") or sys.exit(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    start_logging()
    from monitor.jobs.schedule import duties

    database = Database(uri)
    try:
        sound = duties.attend(database, name, now and datetime.fromisoformat(now), patient)
    except MonitorError as error:
        logging.getLogger("monitor").error("%s: %s", name, error)
        return 1
    finally:
        database.engine.dispose()
    return 0 if sound else _FAILED


if __name__ == "__main__":
    sys.exit(_main())
