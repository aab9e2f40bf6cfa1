"""`monitor load`: scored loans and outcomes, from files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor import months
from monitor.cli import console, display, options
from monitor.cli.opening import transaction
from monitor.errors import InputError

if TYPE_CHECKING:
    from monitor.jobs.loading import Loaded


def load(
    name: options.Name,
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...")] = None,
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
        describe(loaded, dry_run)
    if dry_run:
        would = "" if void is None else f"load {void} would be withdrawn, but "
        console.say(f"Dry run: {would}nothing was stored.")
    elif void is not None:
        console.say(f"Withdrew load {void}. To restate its months: monitor run {name} --all")
    if as_json:
        console.write_json([loaded.contents.model_dump(mode="json") for loaded in done])


def describe(loaded: "Loaded", dry_run: bool = False) -> None:
    contents, receipt = loaded.contents, loaded.contents.receipt
    assert receipt is not None
    rows = console.count(receipt.rows, "row")
    if loaded.number is None:
        console.say(f"{receipt.name}: read {rows}, with nothing new. Nothing changed.")
    else:
        console.say(f"{receipt.name}: read {rows}{'' if dry_run else f' as load {loaded.number}'}.")
    scored_in = f" of {months.span(sorted(contents.received))}" if contents.received else ""
    for title, tally in ((f"Loans{scored_in}", contents.loans), ("Outcomes", contents.outcomes)):
        if tally.new or tally.corrected or tally.repeated:
            console.say(
                f"  {title}: {tally.new:,} new, {tally.corrected:,} corrected, "
                f"{tally.repeated:,} unchanged"
            )
    if purged := contents.loans.purged or contents.outcomes.purged:
        console.say(f"  Left out: {console.count(purged, 'row')} of months that were purged")
    if contents.unmatched:
        unmatched = console.count(contents.unmatched, "outcome")
        console.say(f"  Unmatched: {unmatched} matched no loan; kept, in case the loans come later")
    display.set_aside(receipt)
