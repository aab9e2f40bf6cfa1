"""Tables as a workbook or as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Value = str | float | None

PERCENT = "0.0%"
WHOLE = "#,##0"
MAX_WIDTH = 60
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


@dataclass(frozen=True)
class Styled:
    """A cell with a number format or a fill. CSV keeps only its value."""

    value: Value
    form: str = "General"
    fill: str | None = None  # as RRGGBB


Row = Sequence[Value | Styled]


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()  # lines above the header, in a workbook only


def _styled(cell: Value | Styled) -> Styled:
    return cell if isinstance(cell, Styled) else Styled(cell)


def to_csv(sheet: Sheet) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that looks like a formula gets a leading `'`."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in (sheet.header, *sheet.rows):
        values = (_styled(cell).value for cell in row)
        writer.writerow(f"'{v}" if isinstance(v, str) and _FORMULA.match(v) else v for v in values)
    return text.getvalue().encode("utf-8-sig")


def to_xlsx(sheets: Sequence[Sheet]) -> bytes:
    from openpyxl import Workbook

    workbook = Workbook()
    workbook.remove(workbook.active)
    for sheet in sheets:
        title = re.sub(r"[\\/*?:\[\]'\x00-\x1f]", " ", sheet.name)[:31]
        _fill(workbook.create_sheet(title), sheet)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def _fill(page: Any, sheet: Sheet) -> None:
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    for line, note in enumerate(sheet.notes, 1):
        _write(page.cell(line, 1), Styled(note))
    top = len(sheet.notes) + (2 if sheet.notes else 1)
    for column, title in enumerate(sheet.header, 1):
        cell = page.cell(top, column)
        _write(cell, Styled(title, fill="E8ECF1"))
        cell.font, cell.alignment = Font(bold=True), Alignment(wrap_text=True, vertical="top")
        texts = (_styled(row[column - 1]).value for row in sheet.rows)
        longest = max((len(text) for text in texts if isinstance(text, str)), default=0)
        width = max(longest, min(len(title), 20), 8) + 2
        page.column_dimensions[get_column_letter(column)].width = min(width, MAX_WIDTH)
    for line, row in enumerate(sheet.rows, top + 1):
        for column, value in enumerate(row, 1):
            _write(page.cell(line, column), _styled(value))
    page.freeze_panes = page.cell(top + 1, 2).coordinate


def _write(cell: Any, styled: Styled) -> None:
    from openpyxl.styles import PatternFill

    if isinstance(styled.value, str):
        cell.value = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", styled.value)
        # The prefix keeps it text even after someone edits the cell.
        cell.data_type, cell.quotePrefix = "s", bool(_FORMULA.match(styled.value))
    else:
        cell.value, cell.number_format = styled.value, styled.form
    if styled.fill:
        cell.fill = PatternFill("solid", fgColor=styled.fill)
