"""The one path from cells of any format to typed columns."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from monitor.intake import sources
from monitor.intake.conventions import Convention
from monitor.intake.dates import Dates
from monitor.intake.numbers import Numbers
from monitor.intake.problems import Column, Lines, Problems
from monitor.intake.table import Raw, Table, codes, plain
from monitor.spec.input import Input

Convert = Callable[[Column], pa.Array]


@dataclass(frozen=True)
class Typed:
    """One batch: by key, each typed column and the cells that it was made from."""

    values: dict[str, pa.Array]
    columns: dict[str, Column]
    lines: Lines


class Conversion:
    """Converts the chosen columns of one table."""

    def __init__(self, table: Table, settings: Input, zone: str, today: date) -> None:
        self._table, self._settings, self._zone, self._today = table, settings, zone, today
        self._chosen: dict[str, tuple[int, Convert]] = {}
        self._marks: list[Convention] = []
        self._orders: list[Convention] = []

    def numbers(self, fraction: bool = False) -> Numbers:
        return Numbers(self._settings.decimal, self._marks, fraction, self._table.trusts_point)

    def dates(self) -> Dates:
        return Dates(self._settings.date_format, self._zone, self._today, self._orders)

    def choose(self, key: str, place: int, convert: Convert) -> None:
        self._chosen[key] = place, convert

    def __contains__(self, key: str) -> bool:
        return key in self._chosen

    @property
    def places(self) -> dict[str, int]:
        return {key: place for key, (place, _convert) in self._chosen.items()}

    @property
    def conventions(self) -> list[Convention]:
        return self._marks + self._orders

    def survey(self) -> list[Convention]:
        """Read the cells only for how they are written. Their faults wait for the real reading."""
        places = list(dict.fromkeys(self.places.values()))
        for batch in sources.batches(self._table, places):
            self._convert(batch, places, Problems(self._table.problems.name))
        return self.conventions

    def __iter__(self) -> Iterator[Typed]:
        """Batches that hold a cell with two readings wait on disk until a later cell settles it."""
        problems = self._table.problems
        places = list(dict.fromkeys(self.places.values()))
        with tempfile.SpooledTemporaryFile(1 << 24) as spool:
            waiting = 0

            def released() -> Iterator[Typed]:
                spool.seek(0)
                for _batch in range(waiting):
                    yield self._convert(pickle.load(spool), places, problems)
                spool.seek(0)

            for batch in sources.batches(self._table, places):
                found = Problems(problems.name, problems.unit)
                doubts = self._doubts()
                typed = self._convert(batch, places, found)
                if self._doubts() == doubts and not waiting:
                    problems.take(found)
                    for column in typed.columns.values():
                        column.problems = problems
                    yield typed
                    continue
                pickle.dump(batch, spool)
                waiting += 1
                if not self._open():
                    yield from released()
                    waiting = 0
            for convention in self.conventions:
                convention.conclude()
                convention.report(problems)
            yield from released()

    def _doubts(self) -> int:
        return sum(convention.doubt is not None for convention in self.conventions)

    def _open(self) -> list[Convention]:
        for convention in self.conventions:
            convention.borrow()
        return [convention for convention in self.conventions if convention.is_open]

    def _convert(self, batch: Raw, places: list[int], problems: Problems) -> Typed:
        values, columns = {}, {}
        for key, (place, convert) in self._chosen.items():
            name, cells = self._table.header[place], batch.cells[places.index(place)]
            try:
                columns[key] = Column(name, plain(cells), batch.lines, problems, codes(cells))
                values[key] = convert(columns[key])
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
                problems.add(
                    "its type, {kind}, cannot be read ({cause}). Make it text, numbers or dates.",
                    column=name,
                    kind=cells.type,
                    cause=str(error).partition("\n")[0],
                )
                raise problems.error() from error
        return Typed(values, columns, batch.lines)
