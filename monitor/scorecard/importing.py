"""Reads the tables that OptBinning and scorecardpy write, so that they score as those do."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.errors import InputError
from monitor.spec import points
from monitor.spec.points import RANGE, Row
from monitor.spec.scorecard import read_table

Record = dict[str, str]
Bins = list[tuple[int, Record]]  # one feature's rows, each with its line
Codes = Mapping[str, Sequence[str]]  # by `feature`, or by `feature:bin` for a named special bin

_JOINED = "%,%"  # between the values of one scorecardpy bin
_ITEM = re.compile(r"""(?:np\.str_\()?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\)?|[^\s,]+""")
_LIST = re.compile(r"(?:<\w+>\s*)?\[(.*?)\](?:\s*(?:Length:|Categories \().*)?", re.DOTALL)
_PANDAS_ITEM = re.compile(r"'(.*?)'(?=,\s+'|\s*$)|[^\s,]+")  # pandas escapes no quotes


@dataclass(frozen=True)
class Imported:
    source: str
    rows: list[Row]
    notes: list[str]


def read(path: Path, special: Codes | None = None, base: float | None = None) -> Imported:
    """`special` and `base` are what OptBinning leaves out of its table."""
    text, origin, special = read_table(path), str(path), special or {}
    records = list(points.records(text, origin))
    columns = records[0][1].keys() if records else set()
    features: dict[str, Bins] = defaultdict(list)
    for line, record in records:
        features[record.get("variable", "")].append((line, record))
    foreign = columns >= {"variable", "bin", "points"}
    if foreign and "basepoints" not in features:
        return _optbinning(features, origin, special, base)
    if not foreign and "feature" not in columns:
        raise InputError(
            f"{origin}: this is not a points table. It needs the columns feature, kind, bin and "
            "points; or variable, bin and points, as OptBinning and scorecardpy write them."
        )
    if special or base is not None:
        raise InputError(f"{origin} is complete as it is; leave out --special and --base-points.")
    if foreign:
        rows = [row for name, bins in features.items() for row in _scorecardpy(name, bins, origin)]
        return Imported("scorecardpy", points.checked(rows, origin), [])
    return Imported("plain", points.from_csv(text, origin), [])


def _scorecardpy(name: str, bins: Bins, origin: str) -> Iterator[tuple[int, Row]]:
    values = [(line, record, record["bin"].split(_JOINED)) for line, record in bins]
    numeric = any(RANGE.fullmatch(value) for *_, parts in values for value in parts)
    for line, record, parts in values:
        worth = points.points_of(record, f"{origin}, line {line}")
        if name == "basepoints":
            yield line, Row("", "base", "", worth)
            return
        if "missing" in parts:
            yield line, Row(name, "missing", "", worth)
        named = [part for part in parts if part != "missing"]
        for part in named if numeric else ():
            yield line, Row(name, "range" if RANGE.fullmatch(part) else "code", part, worth)
        if named and not numeric:
            yield line, Row(name, "category", points.group(named), worth)
    # Its sum skips a value that has no bin, which comes to no points.
    if not any("missing" in parts for *_, parts in values):
        yield bins[-1][0], Row(name, "missing", "", 0.0)
    if not numeric:
        yield bins[-1][0], Row(name, "other", "", 0.0)


def _optbinning(
    features: dict[str, Bins], origin: str, special: Codes, base: float | None
) -> Imported:
    unused, notes = dict(special), list[str]()
    rows = [
        row
        for name, bins in features.items()
        for row in _feature(name, bins, origin, unused, notes)
    ]
    if unused:
        raise InputError(
            f"--special {next(iter(unused))}: {origin} has no such special bin. "
            "Write FEATURE=CODE, or FEATURE:BIN=CODE for a bin with a name."
        )
    lowest = (min(float(record["points"]) for _, record in bins) for bins in features.values())
    if base is None and not any(lowest):
        raise InputError(
            f"{origin}: every feature starts at 0 points, as with intercept_based=True, and the "
            "table leaves the intercept out. Give the scorecard's intercept_ with --base-points."
        )
    if base:
        rows.insert(0, (1, Row("", "base", "", base)))
    limits = re.findall(r"\.(\d+)", " ".join(row.bin for _, row in rows if row.kind == "range"))
    if limits and max(map(len, limits)) <= 2:
        notes.append(
            "OptBinning rounded the limits of its ranges to two decimals, so a value next to one "
            "may fall in the wrong bin. For exact limits, fit it with show_digits=8."
        )
    return Imported("OptBinning", points.checked(rows, origin), notes)


def _feature(
    name: str, bins: Bins, origin: str, special: dict[str, Sequence[str]], notes: list[str]
) -> Iterator[tuple[int, Row]]:
    """The codes that it uses are taken out of `special`."""
    numeric = RANGE.fullmatch(bins[0][1]["bin"]) is not None
    for line, record in bins:
        place, label = f"{origin}, line {line}", record["bin"]
        worth = points.points_of(record, place)
        if numeric and RANGE.fullmatch(label):
            yield line, Row(name, "range", label, worth)
        elif label == "Missing":
            yield line, Row(name, "missing", "", worth)
            if not numeric:  # it scores a category that it has not seen as a missing one
                yield line, Row(name, "other", "", worth)
        elif listed := _LIST.fullmatch(label):
            yield line, Row(name, "category", points.group(_categories(listed, place)), worth)
        else:
            key = name if label == "Special" else f"{name}:{label}"
            codes = special.pop(key, ())
            if numeric:
                yield from ((line, Row(name, "code", code, worth)) for code in codes)
            elif codes:
                yield line, Row(name, "category", points.group(codes), worth)
            if not codes and (label != "Special" or record.get("count", "0") not in ("0", "0.0")):
                raise InputError(
                    f"{place}: OptBinning does not write the codes of the bin {label!r}. "
                    f"Give each with --special {key}=CODE."
                )
            if "count" not in record and not codes and not notes:
                notes.append(
                    "This table does not show which Special bins were used. If the scorecard has "
                    "special codes, give each with --special FEATURE=CODE."
                )


def _categories(listed: re.Match[str], place: str) -> list[str]:
    """From the printed form of a numpy or pandas array."""
    from_pandas = listed[0] != f"[{listed[1]}]"
    items = [found[0] for found in (_PANDAS_ITEM if from_pandas else _ITEM).finditer(listed[1])]
    length = re.search(r"\]\s*Length: (\d+)", listed[0])
    if "..." in items or (length and int(length[1]) != len(items)):
        raise InputError(
            f"{place}: the list of categories is cut short or unclear. Before saving the table, "
            'run: table["Bin"] = [b if isinstance(b, str) else list(b) for b in table["Bin"]]'
        )
    return [_category(item, from_pandas, place) for item in items]


def _category(item: str, from_pandas: bool, place: str) -> str:
    if wrapped := re.fullmatch(r"np\.\w+\((.*)\)", item):
        item = wrapped[1]
    if item[:1] not in ("'", '"'):
        return item.removesuffix(".")  # numpy prints 36.0 as 36.
    try:
        return item[1:-1] if from_pandas else str(ast.literal_eval(item))
    except (SyntaxError, ValueError):
        raise InputError(f"{place}: cannot read the category {item}. Correct it.") from None
