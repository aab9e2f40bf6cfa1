"""What every format's reader gives: a header, and batches of cells that are not yet checked."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import rows
from monitor.intake import limits
from monitor.intake.problems import Lines, Problems, mask

# A column in which each cell has its own type. A number's text is in Python's own notation.
MIXED = pa.struct({"text": pa.string(), "is_number": pa.bool_()})

_BATCH_CELLS = 5_000_000


@dataclass(frozen=True)
class Raw:
    cells: pa.Table
    lines: Lines  # where each row starts in the input


@dataclass
class Table:
    header: list[str]
    # Streams the columns at these places in the header. The first two are seldom blank.
    read: Callable[[list[int]], Iterator[Raw]]
    problems: Problems
    skipped: Counter[str] = field(default_factory=Counter)
    trusts_point: bool = (
        True  # whether 1.234 is about one, when nothing in the input says otherwise
    )


class Percent(float):
    """A number that a sheet shows as a percentage."""

    def __str__(self) -> str:
        return f"{Decimal(f'{self:.15g}').scaleb(2):f}%"


def batch_rows(columns: int) -> int:
    return min(rows.BATCH_ROWS, _BATCH_CELLS // columns)


def raw(columns: Sequence[pa.Array], lines: Sequence[int] | Lines) -> Raw:
    names = [str(place) for place in range(len(columns))]
    return Raw(pa.Table.from_arrays(columns, names), np.asarray(lines, np.int64))


def mixed(cells: Sequence[object]) -> pa.Array:
    """Python's objects as a column, with no cell changed to suit the others."""
    texts = [None if cell is None or cell != cell else str(cell) for cell in cells]
    numbers = [isinstance(cell, int | float | Decimal | np.number) for cell in cells]
    parts = [pa.array(texts, pa.string()), pa.array(numbers, pa.bool_())]
    return pa.StructArray.from_arrays(parts, fields=list(MIXED)) if any(numbers) else parts[0]


def plain(column: pa.ChunkedArray) -> pa.Array:
    """One array, with all the ways to store text made one."""
    kind = column.type
    if kind == pa.uuid():
        return mixed(column.to_pylist())
    if isinstance(kind, pa.BaseExtensionType):
        return plain(pa.chunked_array([chunk.storage for chunk in column.chunks]))
    if pa.types.is_dictionary(kind):
        return plain(pa.chunked_array(map(_decoded, column.chunks)))
    if any(word in str(kind).partition("<")[0] for word in ("string", "binary", "null")):
        column = column.cast(pa.string())
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def codes(column: pa.ChunkedArray) -> pa.Array | None:
    """Whole numbers that stand for the cells, if it has any: they are quicker to tell apart."""
    if column.num_chunks != 1:
        return None
    if pa.types.is_dictionary(column.type):
        return column.chunk(0).indices
    return column.chunk(0) if pa.types.is_integer(column.type) else None


def _decoded(encoded: pa.DictionaryArray) -> pa.Array:
    values = plain(pa.chunked_array([encoded.dictionary]))
    indices = encoded.indices
    if pa.types.is_string(values.type):
        long = pc.greater(pc.utf8_length(values), limits.CELL_CHARACTERS)
        if long.true_count:
            # A vast value in each row would fill the memory. Its first row is enough to refuse it.
            vast = mask(long.take(indices))
            indices = pc.if_else(vast & (np.cumsum(vast) > 1), None, indices)
    return values.take(indices)


def evened(batches: Iterable[Raw], size: int) -> Iterator[Raw]:
    """The same rows in batches of `size`, or fewer where the types of the columns change."""
    held: Raw | None = None
    for batch in batches:
        if held and held.cells.schema == batch.cells.schema:
            cells = pa.concat_tables([held.cells, batch.cells])
            batch = Raw(cells, np.concatenate([held.lines, batch.lines]))
        elif held:
            yield held
        while len(batch.lines) >= size:
            yield Raw(batch.cells[:size], batch.lines[:size])
            batch = Raw(batch.cells[size:], batch.lines[size:])
        held = batch if len(batch.lines) else None
    if held:
        yield held
