"""The model file as a whole, and the columns that it names."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pydantic
from pydantic import PrivateAttr, field_validator, model_validator

from monitor import categories, months
from monitor.spec.cuts import Challenger, Segments
from monitor.spec.decisions import Decisions
from monitor.spec.grades import Grades
from monitor.spec.input import Input
from monitor.spec.operations import Notify, Schedule, Sources
from monitor.spec.outcome import Outcome
from monitor.spec.reading import read_text, validate
from monitor.spec.ridges import Ridges
from monitor.spec.scale import Scale
from monitor.spec.scorecard import (
    PointsTable,
    Scorecard,
    name_the_score,
    refuse_misfit,
    self_contained,
)
from monitor.spec.section import Column, Month, Section
from monitor.spec.thresholds import Thresholds

MAX_COLUMNS = 800  # a PostgreSQL row must fit one 8 kB page


def number_key(column: str) -> str:
    return f"number:{column}"


def text_key(column: str) -> str:
    return f"text:{column}"


@dataclass(frozen=True)
class Field:
    """One typed column of a loan. A user's column that has several roles gives several."""

    key: str  # its name in typed rows: a role such as `pd`, or `number:dti`, or `text:term`
    column: str  # the user's name for it

    @property
    def is_number(self) -> bool:
        return not self.key.startswith("text:")


class Columns(Section):
    id: Column
    date: Column
    pd: Column | None = None
    score: Column | None = None
    exposure: Column | None = None
    weight: Column | None = None
    keep: tuple[Column, ...] = ()

    @model_validator(mode="after")
    def _has_a_score(self) -> Self:
        if not (self.pd or self.score):
            raise ValueError("name the column of the model's output: pd, score, or both")
        return self


class Features(Section):
    numeric: tuple[Column, ...] = ()
    categorical: tuple[Column, ...] = ()
    special: dict[Column, Annotated[tuple[float, ...], pydantic.Field(max_length=30)]] = {}

    @model_validator(mode="after")
    def _are_consistent(self) -> Self:
        keys = [categories.key(name) for name in self.names]
        for name in self.names:
            if keys.count(categories.key(name)) > 1:
                raise ValueError(f"{name!r} is listed twice; list each feature once")
        for name in self.special:
            if name not in self.numeric:
                raise ValueError(f"special names {name!r}, which is not listed in numeric")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return self.numeric + self.categorical

    def key(self, name: str) -> str:
        return number_key(name) if name in self.numeric else text_key(name)


class Terrain(Section):
    pairs: tuple[tuple[Column, Column], ...] | None = None


class Spec(Section):
    """A model file. Read one with `Spec.load`."""

    name: str
    title: str | None = None
    owner: str | None = None
    tier: str | int | None = None
    limitations: tuple[str, ...] = ()
    kind: Literal["application", "behaviour", "collection"] = "application"
    timezone: str = "UTC"
    language: Literal["en", "zh"] = "en"
    lending_ended: Month | None = None
    columns: Columns
    scale: Scale | None = None
    scorecard: Scorecard | None = None
    points_table: PointsTable | None = None  # put there by `load`
    features: Features = Features()
    outcome: Outcome | None = None
    grades: Grades = Grades()
    decisions: Decisions = Decisions()
    segments: Segments = Segments()
    challenger: Challenger | None = None
    terrain: Terrain = Terrain()
    ridges: Ridges = Ridges()
    thresholds: Thresholds = Thresholds()
    input: Input = Input()
    source: Sources = Sources()
    schedule: Schedule = Schedule()
    notify: Notify = Notify()

    _text: str = PrivateAttr("")
    _folder: Path = PrivateAttr(Path())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path)
        folder = path.resolve().parent
        return cls.parse(self_contained(read_text(path), folder), folder, origin=str(path))

    @classmethod
    def parse(cls, text: str, folder: Path = Path(), origin: str = "model file") -> Self:
        spec = validate(cls, text, origin)
        spec._text, spec._folder = text, folder
        return spec

    _names_the_score = model_validator(mode="before")(name_the_score)

    @field_validator("name")
    @classmethod
    def _is_plain(cls, name: str) -> str:
        plain = all(letter.isalnum() or letter in "-_" for letter in name)
        if not plain or not 0 < len(name.encode()) <= 50 or name.startswith("-"):
            raise ValueError("use up to 50 letters, digits, - and _, and do not start with -")
        return name

    @field_validator("limitations", mode="before")
    @classmethod
    def _may_be_one_text(cls, limitations: object) -> object:
        return [limitations] if isinstance(limitations, str) else limitations

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{zone!r} is not a time zone; use a name like Europe/Paris") from None
        return zone

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for pair in self.terrain.pairs or ():
            if pair[0] == pair[1] or not set(pair) <= set(self.features.names):
                raise ValueError(f"terrain.pairs: {list(pair)} must be two names from [features]")
        self.ridges.refuse_unknown_features(self.features.numeric, self.features.names)
        refuse_misfit(self)
        if self.scale and not (self.columns.score or self.scorecard):
            raise ValueError("[scale] describes points, so it needs columns.score")
        self.decisions.refuse_other_units(self.score_key == "pd")
        if self.grades.pd_up_to and not self.has_pd:
            raise ValueError("grades.pd_up_to needs a PD: name columns.pd, or give a full [scale]")
        if shared := set(self.features.names).intersection(f.column for f in self.flag_fields):
            raise ValueError(f"{min(shared)!r} is an early outcome, so it cannot be a feature")
        if len(self.fields) > MAX_COLUMNS:
            raise ValueError(f"{len(self.fields)} columns are named; the limit is {MAX_COLUMNS}")
        return self

    @property
    def text(self) -> str:
        """The file as its author wrote it, and then a copy of any points table."""
        return self._text

    @property
    def folder(self) -> Path:
        """What paths in the file are relative to."""
        return self._folder

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """Every typed column of a loan besides its id and date."""
        roles = {
            role: getattr(self.columns, role) for role in ("pd", "score", "exposure", "weight")
        }
        kept = [
            name for name in dict.fromkeys(self.columns.keep) if name not in self.features.names
        ]
        named = (
            *(Field(role, column) for role, column in roles.items() if column),
            *(Field(self.features.key(name), name) for name in self.features.names),
            *self.further_fields,
            *(Field(text_key(name), name) for name in kept),
        )
        return tuple({field.key: field for field in named}.values())

    @cached_property
    def further_fields(self) -> tuple[Field, ...]:
        """The columns that are monitored besides the score and the features."""
        cuts = (*self.segments.columns, *self.segments.groups)
        texts = filter(None, (self.decisions.column, self.grades.column, *cuts))
        numbers = [self.challenger.column] if self.challenger else []
        return (
            *(Field(text_key(name), name) for name in texts),
            *(Field(number_key(name), name) for name in numbers),
            *self.flag_fields,
        )

    @cached_property
    def flag_fields(self) -> tuple[Field, ...]:
        """Early outcomes that are columns of the loan. They are filled in later."""
        flags = dict.fromkeys(self.outcome.flags if self.outcome else ())
        return tuple(Field(text_key(name), name) for name in flags)

    @property
    def recurring(self) -> bool:
        """Whether an account is scored again each month, so that its id alone is not a loan."""
        return self.kind != "application"

    @property
    def score_key(self) -> Literal["pd", "score"]:
        """The column that is monitored as the score: points, unless only the PD has a direction."""
        return "score" if self.columns.score and (self.scale or not self.columns.pd) else "pd"

    @property
    def higher_is_safer(self) -> bool:
        return self.score_key == "score" and (self.scale or Scale()).higher_is == "safer"

    @property
    def has_pd(self) -> bool:
        return bool(self.columns.pd or (self.scale and self.scale.line))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with what a result depends on: not with comments, sources or recipients."""
        # Defaults are left out, so that a key added by later code changes no fingerprint.
        operations = {"input", "source", "schedule", "notify"}
        settings = self.model_dump(mode="json", exclude=operations, exclude_defaults=True)
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()

    def cohorts(self, month: str) -> list[str]:
        """The months of scoring whose outcomes the run for `month` judges."""
        return self.outcome.cohorts(month) if self.outcome else []

    def recent(self, month: str) -> list[str]:
        """The months of scoring that its early warnings, and migration between grades, read."""
        early = self.outcome.early_cohorts(month) if self.outcome else set()
        return sorted(early.union([months.shift(month, -1)] if self.recurring else []))

    def months_used(self, month: str) -> list[str]:
        """Every month of scoring whose loans or outcomes the run for `month` may read."""
        return sorted({month, *self.cohorts(month), *self.recent(month)})
