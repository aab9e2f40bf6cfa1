"""`[scorecard]`: the model's points table.

A run must replay from the stored model file alone, so reading one copies the table into its text.
"""

import json
import tomllib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, model_validator

from monitor.errors import InputError
from monitor.spec import points
from monitor.spec.section import Column, Section
from monitor.spec.thresholds import ShareLimits

if TYPE_CHECKING:
    from monitor.spec.model import Spec

MAX_TABLE_BYTES = 2 << 20
UNNAMED_SCORE = "scorecard points"  # stands for the score's column where the file names none

_COPY = "\n# A copy of the points table, made when this file was read.\n[points_table]\n"


class Scorecard(Section):
    table: Annotated[Column, Field(exclude=True)]  # results depend on its content, not its name
    tolerance: NonNegativeFloat | None = None  # in points; by default, what rounding explains
    mismatch: ShareLimits = ShareLimits(amber=0.001, red=0.01)


class PointsTable(Section):
    rows: tuple[points.Row, ...]

    @cached_property
    def card(self) -> points.Card:
        return points.card(self.rows)

    @model_validator(mode="after")
    def _is_a_card(self) -> Self:
        self.card  # noqa: B018
        return self


def read_table(path: Path) -> str:
    try:
        if path.exists() and (not path.is_file() or path.stat().st_size > MAX_TABLE_BYTES):
            raise InputError(
                f"{path}: a points table is a CSV file of up to 2 MB, and this is not."
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot read the points table: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: a points table must be text. Save it as CSV in UTF-8; pickles are never read."
        ) from error


def without_copy(text: str) -> str:
    return text.partition(_COPY)[0]


def with_copy(text: str, rows: Iterable[points.Row]) -> str:
    lines = "".join(f"  {json.dumps(row, ensure_ascii=False)},\n" for row in rows)
    return f"{text}{_COPY}rows = [\n{lines}]\n".replace("\x7f", r"\u007f")


def settings(text: str) -> dict[str, Any]:
    """Empty for text that is not TOML, which validation goes on to explain."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def self_contained(text: str, folder: Path) -> str:
    """The model file, with a fresh copy of the table that it names."""
    text = without_copy(text)
    match settings(text):
        case {"scorecard": {"table": str(name)}} if name.strip() and name.isprintable():
            path = folder / name.strip()
            return with_copy(text, points.from_csv(read_table(path), str(path)))
    return text


def name_the_score(file: Any) -> Any:
    """A table can score every loan, so a model file that has one need name no score."""
    match file:
        case {"scorecard": _, "columns": dict(columns)} if not columns.keys() & {"pd", "score"}:
            return file | {"columns": columns | {"score": UNNAMED_SCORE}}
    return file


def refuse_misfit(spec: "Spec") -> None:
    if bool(spec.scorecard) != bool(spec.points_table):
        raise ValueError("scorecard.table must name a file, and be read with Spec.load")
    for name, feature in spec.points_table.card.features.items() if spec.points_table else ():
        kind = "numeric" if feature.ranges else "categorical"
        if name not in getattr(spec.features, kind):
            raise ValueError(f"the points table uses {name!r}; list it in features.{kind}")


def fillable(spec: "Spec") -> tuple[str, ...]:
    """The fields that the table can supply, the one that is held against it first."""
    if spec.points_table is None:
        return ()
    gives_pd = spec.columns.pd and spec.scale and spec.scale.line
    return ("score",) * bool(spec.columns.score) + ("pd",) * bool(gives_pd)
