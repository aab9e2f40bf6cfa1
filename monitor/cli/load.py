"""`monitor load`: scored loans and outcomes, from files."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import console, display, options
from monitor.cli.opening import transaction
from monitor.errors import InputError


def load(
    name: options.Name,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="CSV, Excel, Parquet, JSON Lines or SAS."),
    ] = None,
    outcomes: Annotated[bool, typer.Option("--outcomes", help="They hold outcomes alone.")] = False,
    as_of: options.AsOf = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    void: Annotated[int | None, typer.Option(metavar="LOAD", help="Withdraw this load.")] = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Store scored loans or outcomes: all of the files, or none.

    A row that is already stored changes nothing. A row that differs is stored as a correction.

    \b
    Examples:
      monitor load personal-loans june.csv
      monitor load personal-loans statuses.csv --outcomes --as-of 2025-07-03
      monitor load personal-loans --void 7 --reason "That was the test system's file"
    """
    from monitor.jobs import loading

    if bool(files) == (void is not None):
        raise InputError("Give either files to load, or --void and the number of a load.")
    done = []
    with transaction() as session:
        if void is not None:
            loading.void(session, name, void, reason)
        for file in files or ():
            with console.progress(f"Loading {file.name}", "rows") as advance:
                done.append(
                    loading.load(
                        session, name, file, outcomes=outcomes, as_of=as_of, progress=advance
                    )
                )
        if dry_run:
            session.connection.rollback()
    for loaded in done:
        display.load(loaded, dry_run)
    if dry_run:
        would = "" if void is None else f"load {void} would be withdrawn, but "
        console.say(f"Dry run: {would}nothing was stored.")
    elif void is not None:
        console.say(f"Withdrew load {void}. To restate its months: monitor run {name} --all")
    if as_json:
        console.write_json([loaded.contents.model_dump(mode="json") for loaded in done])
