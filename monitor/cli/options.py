"""Arguments and options that several commands take."""

from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from monitor import months
from monitor.errors import InputError

if TYPE_CHECKING:
    from monitor.result.record import SampleKind

BREACH_EXIT = 3


class Level(StrEnum):
    amber = "amber"
    red = "red"


class Sample(StrEnum):
    development = "development"
    holdout = "holdout"


def _month(text: str) -> str:
    try:
        return months.parse(text)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


def _day(text: str) -> date:
    try:
        return months.parse_day(text)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


def month_option(name: str, text: str) -> object:
    return typer.Option(name, parser=_month, metavar="YYYY-MM", help=text)


def day_option(name: str, text: str) -> object:
    return typer.Option(name, parser=_day, metavar="YYYY-MM-DD", help=text)


Name = Annotated[str, typer.Argument(metavar="NAME", help="The model's name.")]
StoredMonth = Annotated[str | None, month_option("--month", "Default: the latest that was run.")]
MonthToRun = Annotated[
    str | None, month_option("--month", "Default: the latest finished month that has loans.")
]
Version = Annotated[int | None, typer.Option("--version", min=1, help="Default: the newest.")]
AsOf = Annotated[date | None, day_option("--as-of", "The day on which the outcomes were seen.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Reason = Annotated[str | None, typer.Option("--reason", help="Why; it is kept for the auditors.")]
FailOn = Annotated[
    Level | None, typer.Option("--fail-on", help="Exit with 3 at this light or a worse one.")
]
SampleOption = Annotated[
    Sample | None,
    typer.Option("--sample", help="Whether the model was fitted on the baseline (development)."),
]


def sample_kind(sample: Sample | None) -> "SampleKind":
    return "unknown" if sample is None else "holdout" if sample == Sample.holdout else "development"


def exit_on_breach(level: Level | None, statuses: Iterable[str]) -> None:
    if level and {"red", level.value}.intersection(statuses):
        raise typer.Exit(BREACH_EXIT)
