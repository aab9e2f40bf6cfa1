"""The list of a model's loads, and which stored rows stood after any one of them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from sqlalchemy import select

from monitor.result.part import Part
from monitor.result.record import Receipt
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.tables import loads

Side = Literal["loans", "outcomes"]
Kind = Literal["loans", "outcomes", "baseline", "void", "purge"]
SIDES: tuple[Side, ...] = ("loans", "outcomes")
NO_MONTH = ""  # of loans with no date, and of outcomes that came before their loans
Unit = tuple[int, str]  # a load and a month

# By side and earlier load, ranges [first, last + 1) of row numbers.
Repeats = dict[Side, dict[str, list[tuple[int, int]]]]


class Stored(Part):
    """The rows that one load stored for one month: the unit that is verified."""

    rows: int
    sha256: str


class Tally(Part):
    new: int = 0
    corrected: int = 0
    repeated: int = 0  # already stored, and so not stored again
    purged: int = 0  # of months that were purged, and so not stored
    months: dict[str, Stored] = {}


class Remainder(Part):
    """What a purge did to the rows of one load and month."""

    side: Side
    load: int
    month: str
    erased: int
    rest: Stored | None


class Purged(Part):
    months: list[str]
    units: list[Remainder]


class Contents(Part):
    receipt: Receipt | None = None
    fields: list[str] = []
    loans: Tally = Tally()
    outcomes: Tally = Tally()
    received: dict[str, int] = {}  # loans by month, repeats included
    unmatched: int = 0  # outcomes that matched no loan when they came
    replaced: list[str] = []  # months of earlier loans whose ids it stored again
    fingerprint: str = ""  # of all that it delivered, in any order
    purged: Purged | None = None

    @property
    def changed(self) -> set[str]:
        """The months of scoring whose loans or outcomes it changed."""
        return {*self.loans.months, *self.outcomes.months, *self.replaced} - {NO_MONTH}


@dataclass(frozen=True)
class Load:
    number: int
    kind: Kind
    contents: Contents
    voids: int | None
    reason: str | None
    created_at: datetime
    created_by: str


@dataclass(frozen=True)
class Ledger:
    """Loads are written under the model's lock, so their numbers are also their order in time."""

    loads: list[Load]
    # Rows of withdrawn loads that a standing load delivered again. They still stand.
    survivors: Repeats

    @classmethod
    def read(cls, session: Session, model: Model, through: int | None = None) -> Self:
        mine = loads.c.model_id == model.id
        if through is not None:
            mine &= loads.c.number <= through
        names = ("number", "kind", "contents", "voids", "reason", "created_at", "created_by")
        found = [
            Load(number, kind, Contents.model_validate(contents), *rest)
            for number, kind, contents, *rest in session.connection.execute(
                select(*loads.c[names]).where(mine).order_by(loads.c.number)
            )
        ]
        ledger = cls(found, {side: {} for side in SIDES})
        if withdrawn := ledger.withdrawn:
            later = select(loads.c.repeats).where(
                mine, loads.c.number > min(withdrawn), loads.c.number.not_in(withdrawn)
            )
            for repeats in session.connection.scalars(later):
                for side, sources in repeats.items():
                    for source in sources.keys() & map(str, withdrawn):
                        ledger.survivors[side].setdefault(source, []).extend(sources[source])
        return ledger

    @property
    def last(self) -> int:
        return self.loads[-1].number if self.loads else 0

    @property
    def withdrawn(self) -> set[int]:
        return {load.voids for load in self.loads if load.voids}

    @property
    def deliveries(self) -> list[Load]:
        """Loads of live loans or outcomes, withdrawn or not."""
        return [load for load in self.loads if load.kind in SIDES]

    @property
    def standing(self) -> list[Load]:
        withdrawn = self.withdrawn
        return [load for load in self.deliveries if load.number not in withdrawn]

    @property
    def months(self) -> list[str]:
        """Months for which a standing load delivered loans. Corrections may have emptied some."""
        return sorted({month for load in self.standing for month in load.contents.received})

    @property
    def purges(self) -> dict[int, Purged]:
        return {load.number: load.contents.purged for load in self.loads if load.contents.purged}

    @property
    def purged(self) -> set[str]:
        """Months that are closed for good: rows loaded for them later are never evaluated."""
        return {month for purge in self.purges.values() for month in purge.months}

    def units(self, side: Side) -> dict[Unit, Stored]:
        """All the rows that the table should hold."""
        found: dict[Unit, Stored | None] = {
            (load.number, month): stored
            for load in self.loads
            for month, stored in getattr(load.contents, side).months.items()
        }
        for purge in self.purges.values():
            found |= {(u.load, u.month): u.rest for u in purge.units if u.side == side}
        return {unit: stored for unit, stored in found.items() if stored}

    def holding(self, side: Side, months: Collection[str]) -> list[int]:
        """The deliveries that stored rows of these months."""
        return [
            load.number
            for load in self.deliveries
            if getattr(load.contents, side).months.keys() & months
        ]

    def changes(self, months: Collection[str], after: int) -> list[Load]:
        """The later entries that may have changed these months."""
        changed = {load.number: load.contents.changed for load in self.deliveries}
        # A withdrawn load may have been all that kept another month's rows standing.
        return [
            load
            for load in self.loads
            if load.number > after
            and (load.voids or changed.get(load.number, set()).intersection(months))
        ]

    def stands(self, side: Side, alias: str) -> str:
        """SQL that holds for a stored row unless it is a baseline's, or has been withdrawn."""
        baselines = [load.number for load in self.loads if load.kind == "baseline"]
        cases = [f"{alias}.load <> ALL({integers([*self.withdrawn, *baselines])})"]
        for source, ranges in self.survivors[side].items():
            rows = ",".join(f"[{first},{end})" for first, end in ranges)
            cases.append(f"{alias}.load = {source} AND {alias}.row <@ '{{{rows}}}'::int4multirange")
        return f"({' OR '.join(cases)})"


def integers(numbers: Collection[int]) -> str:
    return f"'{{{','.join(map(str, sorted(numbers)))}}}'::integer[]"


def dates(months: Collection[str]) -> str:
    return f"'{{{','.join(f'{month}-01' for month in sorted(months))}}}'::date[]"
