"""`[outcome]`: which statuses are bad, and how long a loan is watched."""

from enum import IntEnum
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from monitor import categories
from monitor.spec.section import Column, Section

Statuses = tuple[str | int | float | bool, ...]
_FLAGS = {"true": "1", "false": "0"}


class Meaning(IntEnum):
    BAD = 0
    GOOD = 1
    CLOSED = 2
    INDETERMINATE = 3


def _status_key(status: object) -> str:
    key = categories.key(status)
    return _FLAGS.get(key, key)


class Outcome(Section):
    column: Column
    window_months: Annotated[int, Field(ge=0, le=600, strict=True)]
    bad: Annotated[Statuses, Field(min_length=1)] = (1,)
    good: Statuses | None = None  # a flag's 0, unless that is listed elsewhere
    closed: Statuses = ()
    indeterminate: Statuses = ()
    bad_date: Column | None = None
    as_of: Column | None = None
    pool_months: Annotated[int, Field(ge=1, le=120, strict=True)] = 3

    @cached_property
    def meanings(self) -> dict[str, Meaning]:
        """Each listed status, in the form in which it is matched, and what it means."""
        found: dict[str, Meaning] = {}
        for meaning in Meaning:
            name = meaning.name.lower()
            for status in getattr(self, name) or ():
                if not _status_key(status):
                    raise ValueError(f"{name} lists a blank status, but a blank is always unknown")
                earlier = found.setdefault(_status_key(status), meaning)
                if earlier != meaning:
                    raise ValueError(
                        f"the status {status!r} is both {earlier.name.lower()} and {name}; "
                        "list it once"
                    )
        if self.good is None and self.is_flag:
            found.setdefault("0", Meaning.GOOD)
        return found

    @model_validator(mode="after")
    def _lists_each_status_once(self) -> Self:
        self.meanings  # noqa: B018
        return self

    @property
    def is_flag(self) -> bool:
        """A 0/1 flag says "bad within the window" by itself, so it needs no date."""
        return {_status_key(status) for status in self.bad} <= {"0", "1"}

    def meaning(self, status: object) -> Meaning | None:
        """None for a status that is not listed."""
        return self.meanings.get(_status_key(status))
