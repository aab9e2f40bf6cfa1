"""`monitor committee`: one PDF across all models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import console, options


class Language(StrEnum):
    en = "en"
    zh = "zh"


def committee(
    month: Annotated[
        str | None,
        options.month_option("--month", "Default: the latest finished month that was run."),
    ] = None,
    language: Annotated[
        Language | None,
        typer.Option("--language", help="Default: the one that all models share, or else en."),
    ] = None,
    output: Annotated[Path | None, options.output_option("Default: committee-MONTH.pdf")] = None,
) -> None:
    """Write one PDF across all models.

    It has their lights, missing results, breaches and findings.

    \b
    Example:
      monitor committee --month 2025-06 -o june.pdf
    """
    from monitor.jobs.committee import gather
    from monitor.output import write_file
    from monitor.report.committee import render
    from monitor.store.database import connect

    with connect() as database, console.progress("Rendering the committee's report"):
        found = gather(database, month, language.value if language else None)
        pdf = render(found)
    console.say(f"Wrote {write_file(output or Path(f'committee-{found.month}.pdf'), pdf)}")
