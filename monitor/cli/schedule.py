"""`monitor pull` and `monitor tick`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from monitor.cli import console, options
from monitor.cli.load import describe
from monitor.errors import InputError, MonitorError

TIMEOUT_MINUTES = 120
Timeout = Annotated[
    float,
    typer.Option(metavar="MINUTES", min=0.001, help="End a model's work after this long."),
]


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not like 2025-07-05T06:00:00Z.") from None
    if not 1950 <= moment.year < 2200:
        raise typer.BadParameter(f"{text!r} is not between 1950 and 2199.")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Now = Annotated[
    datetime | None,
    typer.Option(parser=_moment, metavar="TIMESTAMP", help="As if it were then; UTC by default."),
]


def pull(
    name: options.Name,
    full: Annotated[bool, typer.Option("--full", help="Read everything again.")] = False,
    now: Now = None,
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
        describe(loaded)
    for file in pulled.unsettled:
        console.say(f"{file}: changed within the last minute, and so is left for next time.")
    if errors := [problem.error for problem in pulled.problems]:
        kind = InputError if all(isinstance(e, InputError) for e in errors) else MonitorError
        raise kind("\n".join(map(str, errors)))
    if not pulled.loaded and not pulled.unsettled:
        console.say(pulled.in_spark or "There are no new files.")


def tick(now: Now = None, timeout: Timeout = TIMEOUT_MINUTES) -> None:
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
