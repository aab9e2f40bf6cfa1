"""Collects what is wrong with an input, so that one message lists the first several faults."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor.errors import InputError

Mask = NDArray[np.bool_]
Lines = NDArray[np.int64]

SHOWN_OF_A_KIND = 3
SHOWN = 20


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def mask(flags: pa.Array) -> Mask:
    """Arrow's booleans for numpy, with False for a null."""
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False))


@dataclass
class Problems:
    name: str
    unit: str = "line"  # what the input is counted in
    _shown: list[tuple[int, str]] = field(default_factory=list)
    _counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __bool__(self) -> bool:
        return bool(self._shown)

    @property
    def plenty(self) -> bool:
        """Whether there is no point in looking for more."""
        return bool(self._shown) and self._counts.total() >= 1000

    def add(self, template: str, line: int = 0, column: str = "", **values: object) -> None:
        """Record one fault. Users' text goes in `values`, which fill the template."""
        self._counts[column, template] += 1
        if not line or self._counts[column, template] <= SHOWN_OF_A_KIND:
            place = [self.name, line and f"{self.unit} {line}", column and f"column {column!r}"]
            text = f"{', '.join(map(str, filter(None, place)))}: {template.format(**values)}"
            self._shown.append((line, text))

    def add_each(
        self, template: str, lines: Lines, column: str, cells: pa.Array, **values: object
    ) -> None:
        """Record the same fault in several cells, each of which fills `{value}`."""
        for line, cell in zip(lines[:SHOWN_OF_A_KIND].tolist(), cells, strict=False):
            self.add(template, line, column, value=quoted(cell), **values)
        self._counts[column, template] += max(len(lines) - SHOWN_OF_A_KIND, 0)

    def take(self, other: "Problems") -> None:
        self._shown += other._shown
        self._counts += other._counts

    def error(self) -> InputError:
        ordered = sorted(self._shown, key=lambda shown: shown[0])
        texts = list(dict.fromkeys(text for _line, text in ordered))[:SHOWN]
        if more := self._counts.total() - len(texts):
            texts.append(f"...and at least {more:,} more.")
        return InputError("\n".join(texts))

    def fatal(self, template: str, line: int = 0, **values: object) -> InputError:
        """The error to raise for a fault after which reading cannot go on."""
        self.add(template, line, "", **values)
        return self.error()

    def check(self) -> None:
        if self:
            raise self.error()


@dataclass
class Column:
    """One batch of one of the user's columns, as it was read."""

    name: str
    cells: pa.Array
    lines: Lines
    problems: Problems
    codes: pa.Array | None = None  # if the input numbers its distinct cells
    refused: Mask = field(init=False)
    encoded: pa.DictionaryArray | None = None  # left by a converter that had to make it anyway

    def __post_init__(self) -> None:
        self.refused = np.zeros(len(self.cells), bool)

    def refuse(self, where: Mask, template: str, **values: object) -> None:
        """Report the cells `where`, unless they are already at fault."""
        if not where.any():
            return
        rows = np.flatnonzero(where & ~self.refused)
        self.refused |= where
        shown = self.cells.take(rows[:SHOWN_OF_A_KIND])
        if pa.types.is_struct(shown.type):
            shown = shown.field(0)
        self.problems.add_each(template, self.lines[rows], self.name, shown, **values)

    def require(self, typed: pa.Array, template: str) -> None:
        if typed.null_count:
            self.refuse(mask(typed.is_null()), template)
