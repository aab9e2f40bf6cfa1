"""`[decisions]`: where the cut-off lies, and which applicants became loans."""

from enum import IntEnum
from functools import cached_property
from typing import Self

from pydantic import model_validator

from monitor.spec.outcome import Statuses, listed_once, status_key
from monitor.spec.section import Column, Month, Section


class Decision(IntEnum):
    BOOKED = 0
    NOT_TAKEN_UP = 1  # approved, but no loan came of it
    DECLINED = 2
    BLANK = 3


class Decisions(Section):
    cut_off: float | None = None  # the worst score that passes
    moves: dict[Month, float] = {}  # the cut-off from each month on
    column: Column | None = None
    booked: Statuses = ()
    not_taken_up: Statuses = ()
    declined: Statuses = ()

    @cached_property
    def meanings(self) -> dict[str, Decision]:
        listed = (Decision.BOOKED, Decision.NOT_TAKEN_UP, Decision.DECLINED)
        return listed_once(self, listed) | {"": Decision.BLANK}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.moves and self.cut_off is None:
            raise ValueError("moves needs cut_off, the one in force before the first move")
        lists = len(self.meanings) > 1
        if (self.column or lists) and not (self.column and self.booked and self.declined):
            raise ValueError("give column together with its booked and declined values")
        return self

    def meaning(self, value: str) -> Decision | None:
        """None for a value that is not listed."""
        return self.meanings.get(status_key(value))

    def cut_off_in(self, month: str) -> float | None:
        made = [since for since in self.moves if since <= month]
        return self.moves[max(made)] if made else self.cut_off

    def refuse_other_units(self, score_is_pd: bool) -> None:
        for cut_off in (self.cut_off, *self.moves.values()):
            if score_is_pd and cut_off is not None and not 0 < cut_off < 1:
                raise ValueError(
                    f"decisions: the PD is what is monitored, so the cut-off {cut_off:g} must be "
                    "a PD between 0 and 1"
                )
