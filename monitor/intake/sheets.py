"""Excel workbooks."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from monitor import categories
from monitor.intake import layout, limits
from monitor.intake.problems import Problems, quoted
from monitor.intake.sheet_markup import Marks, read_marks
from monitor.intake.table import Percent, Raw, Table, mixed, raw

_CELLS_AT_ONCE = 500_000


class _Sheet:
    def __init__(self, cells: CalamineSheet, marks: Marks, names: Collection[str]) -> None:
        self.name, self._cells, self._marks = cells.name, cells, marks
        self.top = list(islice(self.rows(), 2 * limits.TITLE_LINES))
        titles = [row for _number, row in self.top[: limits.TITLE_LINES + 1]]
        self.at = layout.find_header(titles, names)
        matches, words = layout.header_rank(titles[self.at], names)
        self.rank = matches if names else words

    def rows(self) -> Iterator[tuple[int, list[object]]]:
        """They start at the sheet's first row, but at its first column that is in use."""
        left = (self._cells.start or (0, 0))[1]
        rows: Iterator[Sequence[object]] = self._cells.iter_rows(preserve_errors=True)
        for number, cells in enumerate(rows, 1):
            row: list[object] = [_value(cell) for cell in cells]
            for column in self._marks.percent.get(number, ()):
                if 0 <= column - left < len(row) and isinstance(cell := row[column - left], float):
                    row[column - left] = Percent(cell)
            for column in self._marks.uncalculated.get(number, ()):
                if 0 <= column - left < len(row):
                    row[column - left] = _UNCALCULATED
            yield number, row


class _Uncalculated(str):
    """Stands for a formula that was saved without its value."""


_UNCALCULATED = _Uncalculated("=")


def _value(cell: object) -> object:
    if isinstance(cell, CellError):
        return cell.value
    return float(cell) if type(cell) is int else None if cell == "" else cell


def open_table(path: Path, chosen: str | None, names: Collection[str], problems: Problems) -> Table:
    try:
        sheet = _best_sheet(path, chosen, names, problems)
    except (CalamineError, KeyError, ParseError, ExpatError) as error:
        raise ValueError(error) from error  # reported as damage, like any other format's
    sieve = layout.Sieve(sheet.top, sheet.at, problems)

    def read(places: list[int]) -> Iterator[Raw]:
        rows = sieve.data(islice(sheet.rows(), sheet.at + 1, None))
        while found := list(islice(rows, _CELLS_AT_ONCE // len(sieve.header))):
            for number, row in found:
                if any(row[place] is _UNCALCULATED for place in places):
                    raise problems.fatal(
                        "a formula has no value. Open the workbook in Excel, and save it.", number
                    )
            columns = [mixed([row[place] for _number, row in found]) for place in places]
            yield raw(columns, [number for number, _row in found])

    return Table(sieve.header, read, problems, sieve.skipped, trusts_point=False)


def _best_sheet(
    path: Path, chosen: str | None, names: Collection[str], problems: Problems
) -> _Sheet:
    marks = read_marks(path, problems)
    with CalamineWorkbook.from_path(path) as book:
        listed = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        wanted = [s.name for s in listed if s.visible == SheetVisibleEnum.Visible]
        if chosen:
            wanted = [s.name for s in listed if categories.key(s.name) == categories.key(chosen)]
            if not wanted:
                raise problems.fatal(
                    "there is no sheet {name}; it has {sheets}. Correct [input] sheet.",
                    name=quoted(chosen),
                    sheets=", ".join(quoted(sheet.name) for sheet in listed),
                )
        filled = (
            cells
            for name in wanted
            if (cells := book.get_sheet_by_name(name, load_merged_cells=False)).height
        )
        sheets = [_Sheet(cells, marks[cells.name], names) for cells in filled]
    if not sheets:
        raise problems.fatal("the workbook is empty. Export it again.")
    best = [sheet for sheet in sheets if sheet.rank == max(other.rank for other in sheets)]
    if len(best) > 1 and names and best[0].rank:
        raise problems.fatal(
            "the sheets {sheets} all have the model's columns. Save each as its own file, or name "
            'one in the model file, as [input] sheet = "...".',
            sheets=", ".join(quoted(sheet.name) for sheet in best),
        )
    return best[0]
