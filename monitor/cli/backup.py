"""`monitor backup` and `monitor restore`."""

from pathlib import Path
from typing import Annotated

import typer

from monitor import clock
from monitor.cli import console, options
from monitor.errors import InputError


def backup(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A new file. Default: monitor-DAY-TIME.zip"),
    ] = None,
    output: Annotated[Path | None, options.output_option("The same as FILE.")] = None,
) -> None:
    """Write the whole database to one file, while the service runs.

    The file holds loans and password hashes, so only you can read it.

    \b
    Example:
      monitor backup /backups/monitor-2025-07-05.zip
    """
    from monitor.store import backup as backups
    from monitor.store.database import connect

    if file and output:
        raise InputError("Name the file once.")
    path = file or output or Path(f"monitor-{clock.now():%Y%m%d-%H%M%S}.zip")
    # It may be the backup that is made before an upgrade.
    with connect(upgrade=False) as database:
        made = backups.write(database, path)
    console.say(f"Wrote {console.count(made.rows, 'row')} to {path}.")
    _say_head(*made.head)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Made by `backup`.")],
) -> None:
    """Fill an empty database from a backup. Restore only files that you trust.

    \b
    Example, which moves the embedded database to a server:
      monitor backup all.zip
      MONITOR_DATABASE_URL=postgresql://... monitor restore all.zip
    """
    from monitor.store import backup as backups
    from monitor.store.database import connect

    with connect(upgrade=False) as database:
        made = backups.restore(database, file)
    when = console.moment(made.created_at)
    console.say(f"Restored {console.count(made.rows, 'row')}, as they stood at {when}.")
    _say_head(*made.head)


def _say_head(number: int, digest: str) -> None:
    console.say(f"The history ends at entry {number:,}: {digest}")
