"""What each column of an unknown file holds, judged on its first rows."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from monitor import categories
from monitor.analysis import ranking
from monitor.analysis.counts import Distribution
from monitor.intake import sources, texts
from monitor.intake.conventions import Convention
from monitor.intake.dates import Dates
from monitor.intake.numbers import Numbers
from monitor.intake.problems import Column, Lines, Problems
from monitor.intake.table import MIXED, Table, plain

_SAMPLE_ROWS = 100_000
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_CODE = re.compile(r"-[1-9]|-9+[6-9]|9{2,}[6-9]")


@dataclass
class Profile:
    name: str
    place: int
    texts: pa.Array  # trimmed, with a null for a blank
    numbers: NDArray[np.float64] | None  # if nearly all cells are numbers; NaN for a blank
    dates: pa.Array | None  # if all are dates
    mark: Convention
    order: Convention

    @cached_property
    def words(self) -> str:
        """`LoanID` and `loan_id` both give `loan id`."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)
        return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))

    def named(self, pattern: str) -> bool:
        """Whether a word of the name matches. Chinese has no spaces, so there any part may."""
        return re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", self.words) is not None

    def share(self, pattern: str) -> float:
        """Of the cells that are filled, how many match."""
        return float(pc.mean(pc.match_substring_regex(self.texts, pattern)).as_py() or 0)

    @cached_property
    def distinct(self) -> int:
        return int(pc.count_distinct(self.texts).as_py())

    @cached_property
    def unclear_dates(self) -> bool:
        """Such as 16-Jun, where 16 may be the day or the year."""
        return self.share(rf"(?i)^(\d\d?\W{_MONTH}|{_MONTH}\W\d\d)$") > 0.9

    @property
    def filled(self) -> int:
        return int(len(self.texts) - self.texts.null_count)

    @cached_property
    def amounts(self) -> NDArray[np.float64]:
        """The distinct numbers, in order."""
        return (
            np.zeros(0)
            if self.numbers is None
            else np.unique(self.numbers[self.numbers == self.numbers])
        )

    def special_codes(self) -> list[int]:
        """Values such as -1 or 9999 that stand apart from all the others."""
        is_code = [v % 1 == 0 and bool(_CODE.fullmatch(f"{v:.0f}")) for v in self.amounts.tolist()]
        codes, rest = self.amounts[is_code], self.amounts[np.logical_not(is_code)]
        if len(rest) < 3:
            return []
        apart = (codes < min(2 * rest[0], 0)) & ((rest[0] >= 0) | (codes < -90))
        return [int(code) for code in codes[apart | (codes > 2 * rest[-1])]]


def profiles(table: Table, today: date) -> list[Profile]:
    places = [place for place, name in enumerate(table.header) if name.strip()]
    batch = next(sources.batches(table, places), None) if places else None
    table.problems.check()
    if batch is None:
        raise table.problems.fatal("it has no rows, so nothing can be drafted from it.")
    marks: list[Convention] = []
    orders: list[Convention] = []
    found = []
    for place, cells in zip(places, batch.cells[:_SAMPLE_ROWS].columns, strict=True):
        if cells.type.num_fields == 0 or cells.type == MIXED:
            to_numbers = Numbers(None, marks, False, table.trusts_point)
            to_dates = Dates(None, "UTC", today, orders)
            name, lines = table.header[place].strip(), batch.lines[:_SAMPLE_ROWS]
            found.append(_profile(name, place, plain(cells), lines, to_numbers, to_dates))
    for convention in marks + orders:
        convention.conclude()
    return found


def _profile(
    name: str, place: int, cells: pa.Array, lines: Lines, to_numbers: Numbers, to_dates: Dates
) -> Profile:
    def column(count: int = len(cells)) -> Column:
        return Column(name, cells[:count], lines[:count], Problems(name))

    trimmed = pc.utf8_trim_whitespace(texts.as_text(cells))
    trimmed = pc.if_else(pc.equal(trimmed, ""), None, trimmed)
    tried = column()
    numbers = to_numbers(tried).to_numpy(zero_copy_only=False)
    if tried.refused.sum() > 0.02 * (len(cells) - trimmed.null_count):
        numbers = None
    dates, tried = None, column(200)  # most columns show at once that they hold no dates
    to_dates(tried)
    if not tried.refused.any():
        dates = to_dates(tried := column())
        dates = dates if dates.null_count < len(dates) and tried.refused.mean() < 0.02 else None
    return Profile(name, place, trimmed, numbers, dates, to_numbers.convention, to_dates.convention)


def spellings(table: Table, place: int) -> list[str]:
    """One spelling of each value in a whole column: a rare status may first come late."""
    found: dict[str, str] = {}
    for batch in sources.batches(table, [place]):
        for text in texts.as_text(plain(batch.cells[0])).unique().drop_null().to_pylist():
            found.setdefault(categories.key(text), text.strip())
    return sorted(filter(None, found.values()))


def auc(values: NDArray[np.float64], bad: NDArray[np.float64]) -> float | None:
    """The chance that a bad loan has a higher value than a good one, given ten of each."""
    known = ~np.isnan(values)
    bads, goods = values[known & (bad == 1)], values[known & (bad == 0)]
    if min(len(bads), len(goods)) < 10:
        return None
    return float(ranking.place(bads, Distribution.of(goods, None)).mean())
