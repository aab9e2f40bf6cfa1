"""A points table: what each bin of each feature adds to a score, and its form as a CSV file."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from monitor import categories
from monitor.errors import InputError

MAX_BINS = 200  # a bin's code must fit one byte
MAX_POINTS = 1e9
KINDS = ("base", "range", "code", "category", "missing", "other")

_NUMBER = r"\s*([-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))\s*"
RANGE = re.compile(rf"([\[(]){_NUMBER},{_NUMBER}([\])])", re.IGNORECASE)


class Row(NamedTuple):
    feature: str
    kind: str
    bin: str
    points: float


class BadRow(ValueError):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True, order=True)
class Range:
    low: float
    high: float
    has_low: bool
    has_high: bool
    points: float


@dataclass
class Characteristic:
    """One feature's bins. A value that none of them covers gives its loan no score."""

    ranges: list[Range] = field(default_factory=list)  # rising, and covering every number
    codes: dict[float, float] = field(default_factory=dict)
    groups: list[tuple[tuple[str, ...], float]] = field(default_factory=list)
    missing: float | None = None
    other: float | None = None  # for a category that is not listed


@dataclass(frozen=True)
class Card:
    base: float
    features: dict[str, Characteristic]


def card(rows: Sequence[Row]) -> Card:
    """Raises BadRow for the first row that is at fault."""
    features: dict[str, Characteristic] = {}
    base, last_row = 0.0, {}
    seen: set[tuple[str, str, object]] = set()
    for index, row in enumerate(rows):
        try:
            if not abs(row.points) <= MAX_POINTS:
                raise ValueError(f"points must be a number under {MAX_POINTS:,.0f}")
            if row.kind == "base":
                base, covered = row.points, ["base"]
            else:
                covered = _add(features.setdefault(row.feature, Characteristic()), row)
                last_row[row.feature] = index
            for value in covered:
                if (key := (row.feature * (row.kind != "base"), row.kind, value)) in seen:
                    raise ValueError(f"{value!r} is given points twice; keep one")
                seen.add(key)
        except ValueError as error:
            raise BadRow(index, str(error)) from None
    for name, feature in features.items():
        feature.ranges.sort()
        if fault := _fault(feature):
            raise BadRow(last_row[name], f"{name!r} {fault}")
    return Card(base, features)


def _add(feature: Characteristic, row: Row) -> list[str]:
    """What the row covers, in the form in which repeats are found."""
    if not row.feature:
        raise ValueError("the feature is blank; name it")
    match row.kind:
        case "range":
            if not (found := RANGE.fullmatch(row.bin)):
                raise ValueError(f"{row.bin!r} is not a range such as (660, 700] or [700, inf)")
            low, high = float(found[2]), float(found[3])
            feature.ranges.append(Range(low, high, found[1] == "[", found[4] == "]", row.points))
        case "code":
            if not re.fullmatch(_NUMBER, row.bin, re.I) or math.isinf(code := float(row.bin)):
                raise ValueError(f"the code {row.bin!r} is not a number")
            feature.codes[code] = row.points
            return [repr(code)]
        case "category":
            names = tuple(map(str.strip, next(csv.reader([row.bin], delimiter="|"))))
            if not names or not all(names):
                raise ValueError("a category is blank; for blanks, use the kind missing")
            feature.groups.append((names, row.points))
            return list(dict.fromkeys(map(categories.key, names)))
        case "missing" | "other":
            setattr(feature, row.kind, row.points)
        case _:
            raise ValueError(f"the kind {row.kind!r} is not one of {', '.join(KINDS)}")
    return [row.bin if row.kind == "range" else row.kind]


def _fault(feature: Characteristic) -> str | None:
    ranges = feature.ranges
    if len(ranges) + len(feature.codes) + len(feature.groups) > MAX_BINS:
        return f"has over {MAX_BINS} bins, which is the limit; join some"
    if not ranges:
        needs_ranges = feature.codes or (not feature.groups and feature.other is None)
        return "has neither ranges nor categories; add them" if needs_ranges else None
    if feature.groups or feature.other is not None:
        return "has ranges as well as the kind category or other; keep one or the other"
    if (ranges[0].low, ranges[-1].high) != (-math.inf, math.inf):
        return "must have ranges from -inf to inf; widen the first and the last"
    for lower, upper in pairwise(ranges):
        empty = lower.low >= lower.high and not (lower.has_low and lower.has_high)
        meet = lower.high == upper.low and lower.has_high != upper.has_low
        if empty or not meet or math.isinf(lower.high):
            return f"has a gap or an overlap at {lower.high:.15g}; give each number one range"
    return None


def exact(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def group(names: Iterable[str]) -> str:
    """Categories that share a bin, as one cell."""
    line = io.StringIO()
    csv.writer(line, delimiter="|").writerow(names)
    return line.getvalue().removesuffix("\r\n")


def to_csv(rows: Iterable[Row]) -> bytes:
    def as_text(cell: str) -> str:
        """A space, which reading trims, keeps a spreadsheet from running the cell."""
        return f" {cell}" if cell.startswith(tuple("=+-@")) else cell

    text = io.StringIO()
    cells = ((as_text(row.feature), row.kind, as_text(row.bin), exact(row.points)) for row in rows)
    csv.writer(text, lineterminator="\n").writerows([Row._fields, *cells])
    return text.getvalue().encode("utf-8-sig")


def records(text: str, origin: str) -> Iterator[tuple[int, dict[str, str]]]:
    """A small CSV file's rows, by line, with headers in lower case."""
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * len(header)
            if any(cells[len(header) :]):
                raise csv.Error("the row has more cells than the header")
            if any(cells):
                record = dict(zip(header, cells, strict=False))
                if delimiter == ";" and "points" in record:
                    record["points"] = record["points"].replace(",", ".")
                yield reader.line_num, record
    except csv.Error as error:
        raise InputError(
            f"{origin}, line {reader.line_num}: {error}. Put quotes around a bin that has a comma."
        ) from None


def points_of(record: dict[str, str], place: str) -> float:
    try:
        return float(record["points"])
    except ValueError:
        raise InputError(
            f"{place}, column 'points': {record['points']!r} is not a number. Correct it."
        ) from None


def checked(numbered: Sequence[tuple[int, Row]], origin: str) -> list[Row]:
    """The rows, if they make a card. Each comes with its line."""
    rows = [row for _line, row in numbered]
    try:
        features = card(rows).features
    except BadRow as error:
        raise InputError(f"{origin}, line {numbered[error.index][0]}: {error}.") from None
    if not features:
        raise InputError(f"{origin}: the table has no bins. Add a row for each.")
    return rows


def from_csv(text: str, origin: str) -> list[Row]:
    numbered = []
    for line, record in records(text, origin):
        if not record.keys() >= set(Row._fields):
            raise InputError(
                f"{origin}: a points table has the columns feature, kind, bin and points. Convert "
                "one from OptBinning or scorecardpy with: monitor scorecard import FILE"
            )
        points = points_of(record, f"{origin}, line {line}")
        numbered.append(
            (line, Row(record["feature"], record["kind"].lower(), record["bin"], points))
        )
    return checked(numbered, origin)
