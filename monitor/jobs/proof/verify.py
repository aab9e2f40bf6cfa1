"""Checks the whole history, and names what was altered, removed or slipped in."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from heapq import nsmallest
from math import inf
from typing import Any, Self

from sqlalchemy import select

from monitor.errors import InputError
from monitor.store import history, integrity, models, tables
from monitor.store.database import Database, Session
from monitor.store.integrity import Fault
from monitor.store.ledger import SIDES, Ledger
from monitor.store.tables import history_tables

MOST_FAULTS = 20
_DESCRIBE_ROWS = ("models", "model_versions", "retirements", "loads")


@dataclass(frozen=True)
class Head:
    """The newest event at some moment. It vouches for every event up to it."""

    number: int | None
    hash: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """As a report or an email prints it, with or without its number."""
        found = re.fullmatch(
            r"\D*?(\d[\d,]{0,20})?\W*([0-9a-f]{64})\W*", "".join(text.lower().split())
        )
        if not found:
            raise InputError(
                f"{text!r:.90} is not a head. Copy all 64 characters of the hash from the report "
                "or email."
            )
        return cls(int(found[1].replace(",", "")) if found[1] else None, found[2])

    def __str__(self) -> str:
        return f"{self.number}:{self.hash}"


@dataclass
class Verification:
    head: Head = Head(0, history.EMPTY_CHAIN)
    earlier_head_at: int | None = None  # the event that has the head which was asked about
    rows: int | None = None  # of loans and outcomes; None when they were not checked
    faults: list[Fault] = field(default_factory=list)  # the first few, earliest first

    @property
    def is_sound(self) -> bool:
        return not self.faults

    def note(self, faults: Iterable[Fault]) -> bool:
        """Whether there were any."""
        found = nsmallest(MOST_FAULTS, faults, key=_place)
        self.faults = sorted([*self.faults, *found], key=_place)[:MOST_FAULTS]
        return bool(found)

    def follow(self, chain: Iterable[Mapping[str, Any]], earlier: Head | None) -> None:
        def watched() -> Iterator[Mapping[str, Any]]:
            for event in chain:
                self.head = Head(event["number"], event["hash"])
                if earlier in (self.head, Head(None, event["hash"])):
                    self.earlier_head_at = event["number"]
                yield event

        self.note(integrity.chain_faults(watched()))
        if earlier and self.earlier_head_at is None:
            cause = (
                f"it ends at event {self.head.number}, so it has been shortened"
                if (earlier.number or 0) > (self.head.number or 0)
                else "it has been rewritten or shortened, or the head is of another installation"
            )
            self.note([Fault(None, f"The chain does not hold the earlier head: {cause}.")])


def _place(fault: Fault) -> float:
    return inf if fault.event is None else fault.event


def verify(database: Database, head: str | None = None, *, rows: bool = True) -> Verification:
    """Others may go on writing meanwhile. Loan and outcome rows take most of the time."""
    earlier = None if head is None else Head.parse(head)
    with database.session() as session:
        history.freeze_view(session)
        done, described = records(session, earlier)
        names = list(session.connection.scalars(select(tables.models.c.name))) if described else []
    if rows and described:
        done.rows = 0
        for name in sorted(names):
            with database.session() as session:
                model = models.hold(session, name)
                ledger = Ledger.read(session, model)
                for side in SIDES:
                    done.note(integrity.row_faults(session, model, ledger, side))
                    done.rows += sum(unit.rows for unit in ledger.units(side).values())
    return done


def records(session: Session, earlier: Head | None = None) -> tuple[Verification, bool]:
    """The chain and the history tables; and whether those that describe loan rows are sound."""
    done, described = Verification(), True
    if not history.has_chain(session):
        return Verification(faults=[Fault(None, "The table events is missing.")]), False
    done.follow(integrity.log(session), earlier)
    for table in history_tables():
        if done.note(integrity.table_faults(session, table)) and table.name in _DESCRIBE_ROWS:
            described = False
    return done, described
