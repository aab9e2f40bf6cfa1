"""Moves the synthetic book in time, so that it ends with the latest month that is due."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.csv

from monitor import months
from monitor.demo import book
from monitor.output import write_file


@dataclass(frozen=True)
class Calendar:
    by: int  # months

    @classmethod
    def moving(cls, month: str, to: str) -> Self:
        return cls(int((np.datetime64(to) - np.datetime64(month)).astype(int)))

    @property
    def months(self) -> list[str]:
        return [months.shift(month, self.by) for month in book.MONTHS]

    @property
    def story(self) -> str:
        return re.sub(r"\d{4}-\d\d", lambda month: months.shift(month[0], self.by), book.STORY)

    def write(self, folder: Path) -> tuple[pa.Table, pa.Table]:
        """Write the book as three CSV files, and return its loans and their outcomes."""
        launch, loans, outcomes = book.tables()
        moved = {
            "launch.csv": self._move(launch, launch, months.first_day(book.MONTHS[0])),
            "loans.csv": self._move(loans, loans),
            "outcomes.csv": self._move(outcomes, loans),
        }
        for name, table in moved.items():
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(table, text)
            write_file(folder / name, text.getvalue().to_pybytes())
        return moved["loans.csv"], moved["outcomes.csv"]

    def _move(self, table: pa.Table, loans: pa.Table, seen: date = book.SEEN) -> pa.Table:
        """A default keeps its distance from the day of scoring, and so stays within its window."""
        scored = loans["scored_on"].to_numpy()
        days = {"scored_on": self._days(scored)}
        if "seen_on" in table.column_names:
            days["seen_on"] = self._days(np.full(len(table), np.datetime64(seen)))
            defaults = table["default_date"].to_numpy() + (days["scored_on"] - scored)
            days["default_date"] = np.minimum(defaults, days["seen_on"])
        columns = {name: days.get(name, table[name]) for name in table.column_names}
        return pa.table(columns)

    def _days(self, days: np.ndarray) -> np.ndarray:
        month = days.astype("datetime64[M]")
        moved: np.ndarray = month + np.timedelta64(self.by, "M") + (days - month)
        return moved
