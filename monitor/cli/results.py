"""`monitor show`, `history`, `diff` and `report`: stored results."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import console, display, options
from monitor.cli.opening import transaction

if TYPE_CHECKING:
    from monitor.result.checks import Check
    from monitor.result.difference import Difference


def show(
    name: options.Name,
    month: options.StoredMonth = None,
    version: options.Version = None,
    as_json: options.Json = False,
    fail_on: options.FailOn = None,
) -> None:
    """Show one stored result.

    \b
    Examples:
      monitor show personal-loans --month 2025-06
      monitor show personal-loans --month 2025-06 --version 1 --json
    """
    from monitor.store import models, runs

    with transaction() as session:
        run = runs.get(session, models.get(session, name), month, version)
        if as_json:
            console.write_json(runs.result(session, run))
        else:
            display.evaluation(runs.evaluation(session, run))
    options.exit_on_breach(fail_on, [run.status])


def history(name: options.Name, as_json: options.Json = False) -> None:
    """List every stored version of every month.

    \b
    Example:
      monitor history personal-loans --json
    """
    from monitor.store import models, runs

    with transaction() as session:
        stored = runs.every(session, models.get(session, name))
    if as_json:
        stamps = ("created_at", "created_by", "changes")
        console.write_json(
            [
                run.summary_json["point"] | {key: run.record_json[key] for key in stamps}
                for run in stored
            ]
        )
    elif stored:
        display.runs(stored)
    else:
        console.say(f"{name} has not been run yet. Start with: monitor run {name} --all")


def diff(
    name: options.Name,
    month: options.StoredMonth = None,
    first: Annotated[
        int | None, typer.Option("--from", min=1, help="Default: the one before.")
    ] = None,
    last: Annotated[int | None, typer.Option("--to", min=1, help="Default: the newest.")] = None,
    as_json: options.Json = False,
) -> None:
    """Say what changed between two versions of a month, and why.

    \b
    Examples:
      monitor diff personal-loans --month 2025-06
      monitor diff personal-loans --month 2025-06 --from 1 --to 3
    """
    from monitor.jobs import versions
    from monitor.store import models

    with transaction() as session:
        found = versions.compare(session, models.get(session, name), month, first, last)
    if as_json:
        console.write_json(found.model_dump(mode="json"))
    elif found.versions[0] == found.versions[1]:
        console.write(
            f"{name}, {found.month}: no earlier version to compare with; nothing changed."
        )
    else:
        _write_difference(found)


def _write_difference(found: "Difference") -> None:
    from monitor.report import wording

    def reading(check: "Check | None") -> str:
        return f"{wording.check_value(check)} {check.status.replace('_', ' ')}" if check else "-"

    def amount(value: float | None) -> str:
        return display.figure(value, ",.6g" if value is None or value < 1e5 else ",.0f")

    (first, last), (was, now) = found.versions, found.statuses
    status = f"{was} in both" if was == now else f"from {was} to {now}"
    console.write(f"{found.model}, {found.month}, version {first} to version {last}: {status}.")
    console.write("\nWhy:")
    for reason in found.reasons:
        console.write(f"  {reason}")
    console.write()
    moved = [(figure.name, amount(figure.before), amount(figure.after)) for figure in found.figures]
    for change in found.checks:
        if check := change.after or change.before:
            moved.append(
                (wording.check_title(check), reading(change.before), reading(change.after))
            )
    if moved:
        console.table(("What moved", f"Version {first}>", f"Version {last}>"), moved)
    else:
        console.write("No headline figure or check moved.")


def report(
    name: options.Name,
    month: options.StoredMonth = None,
    version: options.Version = None,
    output: Annotated[
        Path | None, options.output_option("Default: NAME-MONTH-vVERSION.pdf")
    ] = None,
) -> None:
    """Write a stored result's PDF. It is rendered once, and is the same bytes ever after.

    \b
    Example:
      monitor report personal-loans --month 2025-06 -o june.pdf
    """
    from monitor.jobs import reporting
    from monitor.output import write_file
    from monitor.store import models, runs

    with transaction() as session, console.progress("Rendering the report"):
        model = models.get(session, name)
        run = runs.get(session, model, month, version)
        pdf = reporting.report(session, model, run)
    path = write_file(output or Path(reporting.file_name(model, run)), pdf)
    console.say(f"Wrote {path}")
