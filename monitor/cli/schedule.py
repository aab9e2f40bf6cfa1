"""`monitor pull` and `monitor tick`."""

from typing import Annotated

import typer

from monitor.cli import console, display, options
from monitor.errors import InputError, MonitorError


def pull(
    name: options.Name,
    full: Annotated[bool, typer.Option("--full", help="Read everything again.")] = False,
    now: options.Now = None,
) -> None:
    """Load what is new in the model's sources.

    \b
    Examples:
      monitor pull personal-loans
      monitor pull personal-loans --full
    """
    from monitor.jobs import pulling
    from monitor.jobs.schedule.turn import turn
    from monitor.store import models
    from monitor.store.database import connect

    with connect() as database, turn(database, name, wait=True):
        pulled = pulling.pull(database, name, now=now, full=full)
        with database.session(now=now) as session:
            pulling.record(session, models.get(session, name), pulled)
    for loaded in pulled.loaded:
        display.load(loaded)
    for file in pulled.unsettled:
        console.say(f"{file}: changed within the last minute, and so is left for next time.")
    if errors := [problem.error for problem in pulled.problems]:
        kind = InputError if all(isinstance(e, InputError) for e in errors) else MonitorError
        raise kind("\n".join(map(str, errors)))
    if not pulled.loaded and not pulled.unsettled:
        console.say(pulled.in_spark or "There are no new files.")


def tick(now: options.Now = None, timeout: options.Timeout = options.TIMEOUT_MINUTES) -> None:
    """Do all that is due, once: pull, run, report and send.

    It exits with 1 if a job failed or mail could not be sent. The next tick tries again.

    \b
    Examples:
      monitor tick
      monitor tick --now 2025-07-05T06:00:00Z
    """
    from monitor.cli.notify import say_what_waits
    from monitor.jobs.schedule.tick import Tick
    from monitor.jobs.schedule.worker import start_logging
    from monitor.store.database import connect

    start_logging()
    with connect() as database:
        done = Tick(database, timeout, now).run()
        say_what_waits(database)
    if done.failed:
        raise MonitorError(f"Work failed for {', '.join(done.failed)}. See: monitor status")
    if done.undelivered:
        raise MonitorError("Some mail could not be delivered. See: monitor status")
    if not done.worked and not done.sent:
        console.say("Nothing is due.")
