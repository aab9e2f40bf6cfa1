"""`[outcome]`: which statuses are bad, and how long a loan is watched."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from typing import Annotated, Self, TypeVar

from pydantic import Field, StringConstraints, model_validator

from monitor import categories, months
from monitor.spec.section import Column, Section

Statuses = tuple[str | int | float | bool, ...]
M = TypeVar("M", bound=IntEnum)

MAX_VINTAGE_MONTHS = 24
_FLAGS = {"true": "1", "false": "0"}


class Meaning(IntEnum):
    BAD = 0
    GOOD = 1
    CLOSED = 2
    INDETERMINATE = 3


def status_key(status: object) -> str:
    key = categories.key(status)
    return _FLAGS.get(key, key)


def listed_once(section: Section, meanings: Iterable[M]) -> dict[str, M]:
    """Each status in the section's lists, which are named for the meanings."""
    found: dict[str, M] = {}
    for meaning in meanings:
        name = meaning.name.lower()
        for status in getattr(section, name) or ():
            if not status_key(status):
                raise ValueError(f"{name} lists a blank status, but a blank is always unknown")
            earlier = found.setdefault(status_key(status), meaning)
            if earlier != meaning:
                raise ValueError(
                    f"the status {status!r} is both {earlier.name.lower()} and {name}; list it once"
                )
    return found


class Window(Section):
    window_months: Annotated[int, Field(ge=0, le=600, strict=True)]
    pool_months: Annotated[int, Field(ge=1, le=120, strict=True)] = 3

    def cohorts(self, month: str) -> list[str]:
        """The months of scoring that the run for `month` judges on this outcome."""
        last = months.shift(month, -self.window_months)
        return months.between(months.shift(last, 1 - self.pool_months), last)


class EarlyOutcome(Window):
    """A 0/1 flag of its own; or more statuses that count as bad; or only a shorter window."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
    window_months: Annotated[int, Field(ge=1, le=600, strict=True)]
    flag: Column | None = None
    also_bad: Statuses = ()

    def adds(self, status: str) -> bool:
        return status_key(status) in map(status_key, self.also_bad)


class Outcome(Window):
    column: Column
    bad: Annotated[Statuses, Field(min_length=1)] = (1,)
    good: Statuses | None = None  # a flag's 0, unless that is listed elsewhere
    closed: Statuses = ()
    indeterminate: Statuses = ()
    bad_date: Column | None = None
    as_of: Column | None = None
    early: Annotated[tuple[EarlyOutcome, ...], Field(max_length=8)] = ()

    @cached_property
    def meanings(self) -> dict[str, Meaning]:
        """Each listed status, in the form in which it is matched, and what it means."""
        found = listed_once(self, Meaning)
        if self.good is None and self.is_flag:
            found.setdefault("0", Meaning.GOOD)
        return found

    @model_validator(mode="after")
    def _lists_each_status_once(self) -> Self:
        self.meanings  # noqa: B018
        return self

    @model_validator(mode="after")
    def _can_tell_early_outcomes(self) -> Self:
        for early in self.early:
            place = f"early {early.name!r}"
            if [other.name for other in self.early].count(early.name) > 1:
                raise ValueError(f"{place} is named twice; give each its own name")
            if early.flag and early.also_bad:
                raise ValueError(f"{place}: give either flag or also_bad")
            if not (early.flag or early.also_bad or self.bad_date):
                raise ValueError(f"{place}: give flag or also_bad, or name outcome.bad_date")
            if not early.flag and early.window_months >= self.window_months:
                raise ValueError(f"{place}: its window_months must be under the outcome's own")
            for status in early.also_bad:
                if self.meaning(status) is None:
                    raise ValueError(f"{place}: list {status!r} under good or indeterminate too")
        return self

    @property
    def vintage_months(self) -> int:
        """How many months on book the vintage curves run to; 0 when there are none."""
        drawn = self.bad_date and self.window_months > 1
        return min(self.window_months, MAX_VINTAGE_MONTHS) if drawn else 0

    def vintages(self, month: str) -> list[str]:
        """The months of scoring that have a curve in the run for `month`."""
        return months.between(months.shift(month, -self.vintage_months), months.shift(month, -1))

    def early_cohorts(self, month: str) -> set[str]:
        """The months of scoring that early warnings describe."""
        return set(self.vintages(month)).union(*(early.cohorts(month) for early in self.early))

    @property
    def flags(self) -> list[str]:
        return [early.flag for early in self.early if early.flag]

    @property
    def is_flag(self) -> bool:
        """A 0/1 flag says "bad within the window" by itself, so it needs no date."""
        return {status_key(status) for status in self.bad} <= {"0", "1"}

    def meaning(self, status: object) -> Meaning | None:
        """None for a status that is not listed."""
        return self.meanings.get(status_key(status))
