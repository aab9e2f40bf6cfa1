"""Finds the table among the lines that people put around it: titles, notes, rules and totals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from monitor import categories
from monitor.intake import limits
from monitor.intake.problems import Problems, quoted

Row = Sequence[object]

NO_DATA = "over {limit:,} lines running hold no data. Remove them."

_RULE = re.compile(r"[-=_*+~|\s]{3,}")
_TOTAL = re.compile(
    r"(?i)((grand |sub-?)?totals?|sum(me)?|gesamt(summe|ergebnis)?|count|trailer|"
    r"合计|总计|小计)\s*[:：]?"
)
_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*")
_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d|\d{4}[-/]\d")
# How a note differs from a value. Each way counts only if the first column's own values lack it.
_LABELS = [re.compile(r"[^\W\d][:：]"), re.compile(r"^(#|\*|//|--|\(|\x1a|(END|EOF)$)")]
_PROSE = [
    re.compile(r"[^\W\d]{3}\W*\s|\s\W*[^\W\d]{3}"),
    re.compile(r"^[^\W\d]{8,}\W*$"),
    re.compile(r"[\u4e00-\u9fff]{2}"),
]
_REST_OF_A_NOTE = re.compile(r"$|\s|\d{3}\b")  # after a comma in a sentence, or in a sum


def texts(row: Row) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in row]


def header_rank(row: Row, names: Collection[str]) -> tuple[int, int]:
    """How like the header a row is: by the sought names (as keys), then by its distinct words."""
    cells = {categories.key(cell) for cell in texts(row) if cell}
    words = sum(not _FIGURE.fullmatch(cell) for cell in cells)
    return len(cells.intersection(names)), words


def find_header(top: Sequence[Row], names: Collection[str]) -> int:
    """The place of the header among an input's first rows, of which there is at least one."""
    ranks = [header_rank(row, names) for row in top]
    return ranks.index(max(ranks))


def match(header: Sequence[str], name: str, problems: Problems, required: bool) -> int | None:
    """Where a column is. Case and outer spaces do not count."""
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


def _is_total(cells: list[str]) -> bool:
    label, *figures = list(filter(None, cells))
    sums = all(_FIGURE.fullmatch(cell) and not _DATE.match(cell) for cell in figures)
    return sums and _TOTAL.fullmatch(label) is not None


class Sieve:
    """Tells data from the other lines of a text file or sheet, and counts those."""

    def __init__(self, top: Sequence[tuple[int, Row]], at: int, problems: Problems) -> None:
        """`top` is the input's first rows with their lines, and `at` the header's place in it."""
        self.header = texts(top[at][1])
        self.skipped: Counter[str] = Counter()
        self._problems = problems
        self.running = 0  # lines since the last row of data
        self._names = [cell.casefold() for cell in self.header if cell]
        named = [place for place, cell in enumerate(self.header) if cell] or [0]
        self._first, self._width = named[0], named[-1] + 1
        full = [cells for _line, row in top[at + 1 :] if self._is_full(cells := texts(row))]
        full = [cells for cells in full if cells != self.header and not _is_total(cells)]
        values = [cells[self._first] for cells in full if not _RULE.fullmatch(cells[self._first])]
        self._labels, self._prose = (
            [mark for mark in marks if not any(map(mark.search, values))]
            for marks in (_LABELS, _PROSE)
        )
        self._starts_with_words = any(value and not re.search(r"\d", value) for value in values)
        self._never_blank = [n for n in named if all(cells[n] for cells in full)]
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
        if _RULE.fullmatch("".join(filled)):
            return "separator"
        if _is_total(cells):
            gaps = any(place >= len(cells) or not cells[place] for place in self._never_blank)
            if gaps or (cells.index(first) == self._first and not self._starts_with_words):
                return "total"
        if cells.index(first) > self._first:
            return None
        # Among words, only a label or a gap before it tells a note from a cut-off row.
        marks = self._labels + (self._prose if self.running or not self._starts_with_words else [])
        apart = self.running and not self._starts_with_words and len(self._names) > 4
        alone = len(filled) == 1 or (len(filled) == 2 and (apart or first[-1] in ":："))
        split = len(cells) <= min(self._width / 2, 4) and all(
            _REST_OF_A_NOTE.match(str(cell)) for cell in row[1:]
        )
        return "note" if (alone or split) and any(mark.search(first) for mark in marks) else None

    def data(self, numbered: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        for line, row in numbered:
            if self._problems.plenty:
                raise self._problems.error()
            if kind := self.kind(row):
                self.skipped[kind] += 1
                self.running += 1
                if self.running > limits.SKIPPED_LINES_RUNNING:
                    raise self._problems.fatal(
                        NO_DATA,
                        line,
                        limit=limits.SKIPPED_LINES_RUNNING,
                    )
                continue
            self.running = 0
            if len(row) < self._width:
                self._problems.add(
                    "the row has {found} of the header's {width} cells, so the file looks cut off "
                    "or damaged. Export it again, or remove the line if it is only a note.",
                    line,
                    found=len(row),
                    width=self._width,
                )
            elif len(row) > len(self.header) and any(texts(row[len(self.header) :])):
                self._problems.add(
                    "the row has {found} cells, but the header has {width}. "
                    "Put quotes around any value that holds the separator.",
                    line,
                    found=len(row),
                    width=self._width,
                )
            else:
                yield line, row
