"""Arguments and options that several commands take."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor import months
from monitor.errors import InputError

if TYPE_CHECKING:
    from monitor.result.record import SampleKind

BREACH_EXIT = 3
TIMEOUT_MINUTES = 120


class Level(StrEnum):
    amber = "amber"
    red = "red"


class Sample(StrEnum):
    development = "development"
    holdout = "holdout"


def _parser(parse: Callable[[str], object]) -> Callable[[str], object]:
    def parser(text: str) -> object:
        try:
            return parse(text)
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return parser


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not like 2025-07-05T06:00:00Z.") from None
    if not 1950 <= moment.year < 2200:
        raise typer.BadParameter(f"{text!r} is not between 1950 and 2199.")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def month_option(name: str, text: str) -> object:
    return typer.Option(name, parser=_parser(months.parse), metavar="YYYY-MM", help=text)


def day_option(name: str, text: str) -> object:
    return typer.Option(name, parser=_parser(months.parse_day), metavar="YYYY-MM-DD", help=text)


def output_option(text: str) -> object:
    return typer.Option("--output", "-o", help=text)


Name = Annotated[str, typer.Argument(metavar="NAME", help="The model's name.")]
OneOrAll = Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: every model.")]
SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The model file.")]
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
Now = Annotated[
    datetime | None,
    typer.Option(parser=_moment, metavar="TIMESTAMP", help="As if it were then; UTC by default."),
]
Timeout = Annotated[
    float, typer.Option(metavar="MINUTES", min=0.001, help="End a model's work after this long.")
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
