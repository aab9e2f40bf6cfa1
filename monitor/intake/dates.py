"""Days, from typed columns or from text in the forms that exports use."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor.intake import texts
from monitor.intake.conventions import Convention, Doubt
from monitor.intake.numbers import MISSING
from monitor.intake.problems import Column, mask, quoted

# Outside these years a date is a placeholder, such as 1900-01-01 or 9999-12-31.
_FIRST, _LAST = date(1950, 1, 1), date(2199, 12, 31)
_EXCEL_EPOCH = date(1899, 12, 30)
_ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_TIME = (
    r"(?:(?:[T :]|, )\s*\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r"|[- ]\d\d\.\d\d\.\d\d\.\d+)"  # as Oracle and Db2 write it
    r"(?:\s*[AaPp][Mm])?$"
)
_ZONE = re.compile(r"(.*?\d:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)")
_NOT_A_DATE = (
    "{value} is not a date, or not one whose form is clear. Write it as YYYY-MM-DD, or give its "
    'form in the model file, such as [input] date_format = "{example}".'
)
_UNSETTLED = (
    "in {value} it is unknown whether the day or month comes first, and no other date settles it. "
    'Add date_format = "{day_first}" (day first) or "{month_first}" (month first) under [input] '
    "in the model file."
)

Readings = dict[str, date]  # the day that a text means in each order that fits it


class Dates:
    """Converts one column, batch by batch."""

    def __init__(self, form: str | None, zone: str, today: date, peers: list[Convention]) -> None:
        self.convention = Convention(set(_ORDERS), peers)
        self._form, self._zone, self._today = form, zone, today

    def __call__(self, column: Column) -> pa.Array:
        cells = column.cells
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            days = self._from_typed(cells)
        else:
            days = self._from_text(column, texts.as_text(cells))
        odd = mask(pc.or_(pc.less(days, _FIRST), pc.greater(days, _LAST)))
        column.refuse(odd, "{value} is not a real date. Correct it, or blank it if there is none.")
        return pc.if_else(odd, None, days) if odd.any() else days

    def _from_typed(self, cells: pa.Array) -> pa.Array:
        if getattr(cells.type, "tz", None):
            cells = pc.local_timestamp(cells.cast(pa.timestamp(cells.type.unit, self._zone)))
        return cells.cast(pa.date32(), safe=False)

    def _from_text(self, column: Column, cells: pa.Array) -> pa.Array:
        if not self._form:
            for kind in (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
                with suppress(pa.ArrowInvalid):
                    cells[:100].cast(kind)  # a cast that fails is slow to say so
                    return self._from_typed(cells.cast(kind))
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        trimmed = pc.utf8_trim_whitespace(encoded.dictionary).fill_null("")
        if "%H" not in (self._form or "") and "%I" not in (self._form or ""):
            # Without their times there are few distinct texts. An offset keeps its time.
            offset = pc.match_substring_regex(trimmed, r":\d\d(\.\d+)? ?[-+]\d\d")
            trimmed = pc.if_else(offset, trimmed, pc.replace_substring_regex(trimmed, _TIME, ""))
        again = pc.dictionary_encode(trimmed)
        index = again.indices.take(encoded.indices).to_numpy()
        distinct = again.dictionary.to_pylist()
        found = [self._readings(text) for text in distinct]
        for readings in found:
            self.convention.narrow(set(readings))

        possible = self.convention.possible
        choices = [{day for order, day in r.items() if order in possible} for r in found]
        blank = np.array([text.lower() in MISSING for text in distinct])
        unread = np.array([not readings for readings in found]) & ~blank
        if unread.any():
            column.refuse(unread[index], _NOT_A_DATE, example=_example(distinct[unread.argmax()]))
        counts = np.array(list(map(len, choices)))
        column.refuse(
            ((counts == 0) & ~blank)[index],
            "{value} has its day and month in another order than the file's other dates. "
            "Write all dates in one way.",
        )
        if (counts > 1).any() and not self.convention.doubt:
            row = int((counts > 1)[index].argmax())
            self.convention.doubt = _doubt(distinct[index[row]], column, row)
        return pa.array([min(days, default=None) for days in choices], pa.date32()).take(index)

    def _readings(self, text: str) -> Readings:
        if self._form:
            with suppress(ValueError):
                return dict.fromkeys(_ORDERS, self._day(datetime.strptime(text, self._form)))
        with suppress(ValueError, OverflowError):
            if zoned := _ZONE.fullmatch(text):
                offset = zoned[2] if zoned[2][0] in "+-" else "Z"
                return dict.fromkeys(_ORDERS, self._day(datetime.fromisoformat(zoned[1] + offset)))
            text = re.sub(_TIME, "", text)
            if day := _clear_day(text):
                return dict.fromkeys(_ORDERS, day)
        parts = re.fullmatch(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)", text)
        if not parts or self._form:
            return {}
        readings = {}
        for order in _ORDERS:
            named = dict(zip(order, parts.group(1, 3, 4), strict=True))
            with suppress(ValueError):
                readings[order] = date(_year(named["y"]), int(named["m"]), int(named["d"]))
        # Year first with two digits is rare, and is not considered where it gives a future day.
        if readings.get("ymd", date.min) > self._today:
            del readings["ymd"]
        return readings

    def _day(self, moment: datetime) -> date:
        return (moment.astimezone(ZoneInfo(self._zone)) if moment.tzinfo else moment).date()


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) < 69 else 1900)


def _clear_day(text: str) -> date | None:
    """The day, if the text can be read in only one way. A month stands for its first day."""
    if found := re.fullmatch(r"((?:19|20|21)\d\d)(\d\d)(?:(\d\d)(?:T?\d{6})?)?(?:\.0+)?", text):
        return date(int(found[1]), int(found[2]), int(found[3] or 1))
    # From 1982 on. SAS and Unix count days too, but their counts are smaller.
    if found := re.fullmatch(r"([3-6]\d{4})(?:[.,]\d+)?", text):
        return _EXCEL_EPOCH + timedelta(int(found[1]))
    if found := re.fullmatch(r"(\d{4})[-/.年M] ?(\d\d?)(?:月|[-/.月] ?(\d\d?)日?)?", text):
        # As a number, 2014.10 loses its zero, and would pass for January.
        if not re.fullmatch(r"\d{4}\.1", text):
            return date(int(found[1]), int(found[2]), int(found[3] or 1))
    elif found := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
        return date(int(found[2]), int(found[1]), 1)
    parts = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.lower()))
    months = [_MONTH_NUMBERS[part] for part in parts if part in _MONTH_NUMBERS]
    numbers = [part for part in parts if part.isdecimal()]
    if len(months) != 1 or len(numbers) != len(parts) - 1:
        return None
    match sorted(numbers, key=lambda number: len(number) == 4):
        case [year] if len(year) == 4:
            return date(int(year), months[0], 1)
        case [day, year]:
            return date(_year(year), months[0], int(day))
    return None


def _example(text: str) -> str:
    """A `date_format` worth trying for a text that was not understood."""
    if re.fullmatch(r"\d\d?\W[A-Za-z]{3}|[A-Za-z]{3}\W\d\d", text):
        return re.sub(r"\d+", "%y", re.sub(r"[A-Za-z]+", "%b", text))
    return "%d/%m/%Y"


def _doubt(text: str, column: Column, row: int) -> Doubt:
    parts = re.split(r"(\D+)", text)
    mark, year = parts[1], "%Y" if len(parts[4]) == 4 else "%y"
    values = {
        "value": quoted(text),
        "day_first": mark.join(["%d", "%m", year]),
        "month_first": mark.join(["%m", "%d", year]),
    }
    return Doubt(_UNSETTLED, int(column.lines[row]), column.name, values)
