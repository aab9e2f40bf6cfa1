"""`monitor rules`, `terrain` and `strategy`: acting on where a model is wrong."""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import console, options
from monitor.cli.opening import transaction
from monitor.errors import InputError
from monitor.output import write_file

X = Annotated[str, typer.Argument(metavar="X", help="A feature from the model file.")]
Y = Annotated[str, typer.Argument(metavar="Y", help="Another feature.")]


class Form(StrEnum):
    sql = "sql"
    pandas = "pandas"
    json = "json"


_BY_SUFFIX = {".json": Form.json, ".py": Form.pandas}


def rules(
    name: options.Name,
    month: options.StoredMonth = None,
    version: options.Version = None,
    form: Annotated[
        Form | None, typer.Option("--format", help="Default: sql, or what -o's name implies.")
    ] = None,
    as_json: options.Json = False,
    output: Annotated[Path | None, options.output_option("Write this file.")] = None,
) -> None:
    """Export a run's ridges as review rules.

    Its watched regions are among them, and each has its back-test.

    \b
    Examples:
      monitor rules personal-loans
      monitor rules personal-loans --month 2025-06 --format pandas -o rules.py
    """
    from monitor.export import rules as export
    from monitor.store import models, runs

    if as_json and form not in (None, Form.json):
        raise InputError(f"--json and --format {form} disagree. Give one of them.")
    implied = _BY_SUFFIX.get(output.suffix.lower() if output else "", Form.sql)
    with transaction() as session:
        run = runs.get(session, models.get(session, name), month, version)
        evaluation = runs.evaluation(session, run)
    text = export.written(evaluation, Form.json if as_json else form or implied)
    if output:
        console.say(f"Wrote {write_file(output, text.encode())}")
    elif sys.stdout.isatty():
        console.write(text.rstrip())
    else:
        # Exact bytes for a pipe: a rule with a character replaced would select other loans.
        typer.echo(text.encode(), nl=False)
    if not export.of(evaluation):
        search = evaluation.ridge_search
        why = f" {search.why}" if search else ""
        console.say(f"{name} has no ridge or watched region in {run.month}.{why}")


def terrain(
    name: options.Name,
    x: X,
    y: Y,
    month: options.MonthToRun = None,
    output: Annotated[Path | None, options.output_option("Default: NAME-MONTH-X-Y.pdf")] = None,
) -> None:
    """Draw the maps and ridges of any two features as a PDF.

    \b
    Example:
      monitor terrain personal-loans fico dti --month 2025-06 -o fico-dti.pdf
    """
    from monitor import pair_files
    from monitor.jobs import pairs

    with transaction() as session, console.progress("Drawing the terrain"):
        launch, book = pairs.open_month(session, name, month)
        path = output or Path(f"{_stem(name, book.month, x, y)}.pdf")
        pair_files.write_terrain(launch, book, x, y, path)
    console.say(f"Wrote {path}")


def strategy(
    name: options.Name,
    x: X,
    y: Y,
    month: options.MonthToRun = None,
    target: Annotated[
        float | None,
        typer.Option(help="The bad rate that cut-offs must meet, as 0.05. Default: the book's."),
    ] = None,
    tiers: Annotated[
        list[float] | None,
        typer.Option("--tier", help="A bad rate at which a tier ends. Repeat it, rising."),
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        options.output_option("An .xlsx or .csv file. Default: both, named for you."),
    ] = None,
) -> None:
    """Write tiers, cut-offs and review zones for two features.

    \b
    Examples:
      monitor strategy personal-loans fico dti
      monitor strategy personal-loans fico dti --target 0.05 --tier 0.02 --tier 0.08 -o zones.xlsx
    """
    from monitor import pair_files
    from monitor.jobs import pairs

    with transaction() as session, console.progress("Making the tables"):
        launch, book = pairs.open_month(session, name, month)
        stem = _stem(name, book.month, x, y)
        paths = outputs or [Path(f"{stem}.xlsx"), Path(f"{stem}.csv")]
        tables = pair_files.write_strategy(launch, book, x, y, paths, target, tiers)
    zones = [zone for row in tables.zones for zone in row]
    console.write(
        f"{console.count(len(zones), 'zone')}: {sum(bool(zone.review) for zone in zones)} for "
        f"manual review, and {sum(zone.harsh for zone in zones)} where the model is too harsh. "
        f"Cut-offs aim at a bad rate of {tables.target_bad_rate:.2%}."
    )
    for path in paths:
        console.say(f"Wrote {path}")


def _stem(*parts: str) -> str:
    """A feature's name may hold a slash, or be too long for a file."""
    return "-".join(re.sub(r"[^\w-]+", "_", part)[:32] for part in parts)
