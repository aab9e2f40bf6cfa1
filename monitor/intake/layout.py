"""Finds the table among the lines that people put around it: titles, notes, rules and totals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from monitor import categories
from monitor.intake import limits
from monitor.intake.problems import Problems, quoted

Row = Sequence[object]

_RULE = re.compile(r"[-=_*+~|\s]{3,}")
_TOTAL = re.compile(r"(?i)((grand |sub-?)?totals?|sum(me)?|gesamt|合计|总计|小计)\s*[:：]?")
_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*")
# Ways in which a note may differ from a value. Each counts only if the column's own values lack it.
_PROSE = [
    re.compile(pattern)
    for pattern in (
        r"[^\W\d]{3}\W*\s|\s\W*[^\W\d]{3}",
        r"[^\W\d][:：]",
        r"^(#|\*|//|--|\(|\x1a)",
        r"[^\W\d]{8}",
        r"[\u4e00-\u9fff]{2}",
    )
]


def texts(row: Row) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in row]


def header_rank(row: Row, names: Collection[str]) -> tuple[int, int]:
    """How like the header a row is: by the names that are sought, then by its distinct words."""
    cells = {categories.key(cell) for cell in texts(row) if cell}
    words = sum(not _FIGURE.fullmatch(cell) for cell in cells)
    return len(cells & {categories.key(name) for name in names}), words


def find_header(top: Sequence[Row], names: Collection[str]) -> int:
    """The place of the header among an input's first rows, of which there is at least one."""
    ranks = [header_rank(row, names) for row in top]
    return ranks.index(max(ranks))


def match(header: Sequence[str], name: str, problems: Problems, required: bool) -> int | None:
    """Where a column is. Case and outer spaces count only to tell two columns apart."""
    places = [n for n, cell in enumerate(header) if categories.key(cell) == categories.key(name)]
    if len(places) > 1:
        problems.add(
            "the column {name} is there {count} times. Remove or rename all but one.",
            name=quoted(name),
            count=len(places),
        )
    elif required and not places:
        by_key = {categories.key(cell): cell for cell in header if cell}
        near = get_close_matches(categories.key(name), by_key, n=1)
        seen = ", ".join(map(quoted, header[:12])) + (", ..." if header[12:] else "")
        problems.add(
            "there is no column {name}. {hint}. Add it, or correct its name in the model file.",
            name=quoted(name),
            hint=f"The nearest is {quoted(by_key[near[0]])}" if near else f"It has {seen}",
        )
    return places[0] if places else None


class Sieve:
    """Tells data from the other lines of a text file or sheet, and counts those."""

    def __init__(self, top: Sequence[tuple[int, Row]], at: int, problems: Problems) -> None:
        """`top` is the input's first rows with their lines, and `at` the header's place in it."""
        self.header = texts(top[at][1])
        self.skipped: Counter[str] = Counter()
        self._problems = problems
        self._running = 0
        self._names = [cell.casefold() for cell in self.header if cell]
        named = [place for place, cell in enumerate(self.header) if cell] or [0]
        self._first, self._width = named[0], named[-1] + 1
        full = [cells for _line, row in top[at + 1 :] if self._is_full(cells := texts(row))]
        values = [cells[self._first] for cells in full if cells != self.header]
        self._prose = [mark for mark in _PROSE if not any(map(mark.search, values))]
        for line, row in top[:at]:
            cells = texts(row)
            if self._is_full(cells) and len(self._names) > 2 and any(map(_FIGURE.fullmatch, cells)):
                problems.add("there is data above the header. Move the header to the top.", line)
            self.skipped["title" if any(cells) else "blank"] += 1

    def _is_full(self, cells: list[str]) -> bool:
        return len(cells) >= self._width and sum(map(bool, cells)) > len(self._names) / 2

    def kind(self, row: Row) -> str | None:
        """What a line is, if it is not data."""
        cells = texts(row)
        filled = list(filter(None, cells))
        if not filled:
            return "blank"
        first = filled[0]
        if first.casefold() in self._names[:1] and [c.casefold() for c in filled] == self._names:
            return "header"
        if all(map(_RULE.fullmatch, filled)):
            return "separator"
        if _TOTAL.fullmatch(first) and all(map(_FIGURE.fullmatch, filled[1:])):
            return "total"
        leads = cells.index(first) <= self._first
        # A note's own commas split it, but into fewer cells than a row has.
        alone = len(filled) == 1 or len(cells) <= min(self._width / 2, 4)
        if leads and alone and any(mark.search(first) for mark in self._prose):
            return "note"
        return None

    def data(self, numbered: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        for line, row in numbered:
            if kind := self.kind(row):
                self.skipped[kind] += 1
                self._running += 1
                if self._running > limits.SKIPPED_LINES_RUNNING:
                    raise self._problems.fatal(
                        "over {limit:,} lines running hold no data. Remove them.",
                        line,
                        limit=limits.SKIPPED_LINES_RUNNING,
                    )
                continue
            self._running = 0
            sizes = {"found": len(row), "width": self._width}
            if len(row) < self._width:
                self._problems.add(
                    "the row has {found} of the header's {width} cells, so the file looks cut off "
                    "or damaged. Export it again, or remove the line if it is only a note.",
                    line,
                    "",
                    **sizes,
                )
            elif len(row) > len(self.header) and any(texts(row[len(self.header) :])):
                self._problems.add(
                    "the row has {found} cells, but the header has {width}. "
                    "Put quotes around any value that holds the separator.",
                    line,
                    "",
                    **sizes,
                )
            else:
                yield line, row
