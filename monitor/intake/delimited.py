"""CSV and its kin.

Arrow reads each block in which every line is a row. Python's reader, slower but able to say where
each row starts, takes any block that holds more: notes, cells of several lines, or faults.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from monitor.categories import key
from monitor.intake import layout, limits
from monitor.intake.lines import TextFile, line_count
from monitor.intake.problems import Problems, mask, quoted
from monitor.intake.table import Raw, Table, raw

_SEPARATORS = ",;\t|^~"

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))  # Arrow takes such cells too


def open_table(file: TextFile, block: bytes, names: Collection[str]) -> Table:
    """`block` is the file's first."""
    if not block.strip():
        raise file.problems.fatal("the file is empty. Export it again.")
    head = _first_records(block)
    tops = {separator: [_split(text, separator) for _, text in head] for separator in _SEPARATORS}
    found = {s: layout.find_header(top[: limits.TITLE_LINES + 1], names) for s, top in tops.items()}
    separator = max(found, key=lambda s: layout.header_rank(tops[s][found[s]], names))
    at = found[separator]
    top = [(line, row) for (line, _text), row in zip(head, tops[separator], strict=True)]
    sieve = layout.Sieve(top, at, file.problems)
    spaced = any(f'{separator} "' in text for _line, text in head)
    line, text = head[at]
    reader = _Reader(file, sieve, separator, line + text.count("\n") - 1, spaced)
    return Table(sieve.header, reader.read, file.problems, sieve.skipped, separator == ",")


def _first_records(block: bytes) -> list[tuple[int, str]]:
    """With their lines. A quote joins lines only if it soon closes: it may be a stray one."""
    lines = [line.decode() for line in islice(io.BytesIO(block), 2 * limits.TITLE_LINES)]
    records, start = [], 0
    while start < len(lines):
        quotes = accumulate(line.count('"') for line in lines[start : start + 10])
        length = next((count for count, total in enumerate(quotes, 1) if total % 2 == 0), 1)
        records.append((start + 1, "".join(lines[start : start + length])))
        start += length
    return records


def _split(line: str, separator: str) -> list[str]:
    flat = line.replace("\r", "").replace("\n", " ")
    try:
        return next(csv.reader([flat], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a cell too long for a header or a note
        return [flat]


def _cut_from(cells: pa.ChunkedArray) -> str | None:
    """A common value of which the last cell is only the start, if that cell is like no other."""
    end = cells[-1].as_py()
    values, counts = pc.value_counts(cells).flatten()
    alone = values.filter(pc.equal(counts, 1))
    worded = any(map(str.isalpha, end))
    # Among amounts and blanks, 500 beside 5000 is chance, unless all other values repeat.
    if not pc.any(pc.equal(alone, end)).as_py() or (len(alone) > 1 and not worded):
        return None
    longer = values.filter(pc.and_(pc.greater(counts, 2), pc.starts_with(values, end)))
    return next((value for value in longer.to_pylist() if key(value) != key(end)), None)


@dataclass
class _Reader:
    file: TextFile
    sieve: layout.Sieve
    separator: str
    header_line: int
    spaced: bool  # a space comes before opening quotes, which Arrow would take as text

    @property
    def problems(self) -> Problems:
        return self.file.problems

    def read(self, places: list[int]) -> Iterator[Raw]:
        latest: deque[Raw] = deque(maxlen=3)  # a last line with no line feed is a block by itself
        for batch in self._batches(places):
            latest.append(batch)
            yield batch
        last = len(self.sieve.header) - 1
        if self.file.ends_in_a_line and last in places and latest and len(latest[-1].lines):
            cells = pa.concat_tables(batch.cells for batch in latest)[places.index(last)]
            if whole := _cut_from(cells.fill_null("")):
                self.problems.add(
                    "the file ends without a line break, in what looks like the start of {whole}, "
                    "so it seems cut off. Export it again, or if it is whole, add the line break.",
                    int(latest[-1].lines[-1]),
                    self.sieve.header[last],
                    whole=quoted(whole),
                )

    def _batches(self, places: list[int]) -> Iterator[Raw]:
        blocks = self.file.blocks()
        for line, block in blocks:
            if line == 1:
                line, block = self.header_line + 1, block.split(b"\n", self.header_line)[-1]
            cells = None if self.spaced else self._read_regular(block, places)
            if cells is not None:
                self.sieve.running = 0
                yield raw(cells.columns, np.arange(line, line + cells.num_rows))
            else:
                found = list(self.sieve.data(self._rows(line, block, blocks)))
                columns = [[row[place] or None for _line, row in found] for place in places]
                lines = [line for line, _row in found]
                yield raw([pa.array(column, pa.string()) for column in columns], lines)

    def _read_regular(self, block: bytes, places: list[int]) -> pa.Table | None:
        names = [str(place) for place in range(len(self.sieve.header))]
        wanted = [names[place] for place in places]
        try:
            cells = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, pa.string()),
                    include_columns=wanted,
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        last = block[block.rfind(b"\n", 0, -1) + 1 :]
        if last.count(b'"') % 2 or cells.num_rows != line_count(block):
            return None
        doubtful = [block[: block.find(b"\n")], last, *self._doubtful(cells, block, places[0])]
        if any(self.sieve.kind(_split(line.decode(), self.separator)) for line in doubtful):
            return None
        return cells

    def _doubtful(self, cells: pa.Table, block: bytes, first: int) -> Iterable[bytes]:
        """The lines that have the width of a row, but may be something else."""
        name = self.sieve.header[first]
        odd = mask(cells[0].is_null()) | mask(cells[min(1, cells.num_columns - 1)].is_null())
        odd |= mask(pc.is_in(cells[0], pa.array([name, name.upper(), name.lower()])))
        odd |= mask(pc.starts_with(cells[0], "--"))
        lines = block.split(b"\n") if odd.any() else []
        return (lines[row] for row in np.flatnonzero(odd))

    def _rows(
        self, line: int, block: bytes, later: Iterator[tuple[int, bytes]]
    ) -> Iterator[tuple[int, list[str]]]:
        waiting = deque(io.BytesIO(block))
        padding = re.compile(rf'" +(?=[\r\n{self.separator}])')

        def lines() -> Iterator[str]:
            while True:
                if not waiting:  # a quoted cell runs on into the next block
                    waiting.extend(io.BytesIO(next(later, (0, b""))[1]))
                if not waiting:
                    return
                text = waiting.popleft().decode()
                yield padding.sub('"', text) if self.spaced else text

        reader = csv.reader(
            lines(), delimiter=self.separator, strict=True, skipinitialspace=self.spaced
        )
        while waiting:
            start = line + reader.line_num
            try:
                yield start, next(reader)
            except csv.Error as error:
                raise self.problems.fatal(
                    "the row is cut off, has a stray quote or is too long ({cause}). "
                    "Export the file again.",
                    start,
                    cause=str(error).partition(" - ")[0],
                ) from error
