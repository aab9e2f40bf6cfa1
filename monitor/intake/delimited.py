"""CSV and its kin.

Arrow reads each block in which every line is a row. Python's reader, slower but able to say where
each row starts, takes any block that holds more: notes, cells of several lines, or faults.
"""

import csv
import io
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from monitor.intake import layout, limits
from monitor.intake.lines import TextFile
from monitor.intake.problems import Problems, mask
from monitor.intake.table import Raw, Table, raw

_SEPARATORS = ",;\t|^~"


def open_table(file: TextFile, block: bytes, names: Collection[str]) -> Table:
    """`block` is the file's first."""
    head = [line.decode() for line in islice(io.BytesIO(block), 2 * limits.TITLE_LINES)]
    if not "".join(head).strip():
        raise file.problems.fatal("the file is empty. Export it again.")
    # Each line is split by itself, so that a stray quote in a title hides no header.
    tops = {separator: [_split(line, separator) for line in head] for separator in _SEPARATORS}
    found = {s: layout.find_header(top[: limits.TITLE_LINES + 1], names) for s, top in tops.items()}
    separator = max(found, key=lambda s: layout.header_rank(tops[s][found[s]], names))
    at = found[separator]
    sieve = layout.Sieve(list(enumerate(tops[separator], 1)), at, file.problems)
    spaced = any(f'{separator} "' in line for line in head)
    reader = _Reader(file, sieve, separator, at + 1, spaced)
    return Table(sieve.header, reader.read, file.problems, sieve.skipped)


def _split(line: str, separator: str) -> list[str]:
    short = line[: csv.field_size_limit()].replace("\r", "")
    return next(csv.reader([short], delimiter=separator, skipinitialspace=True), [])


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
        blocks = self.file.blocks()
        for line, block in blocks:
            if line == 1:
                line, block = self.header_line + 1, block.split(b"\n", self.header_line)[-1]
            cells = None if self.spaced else self._read_regular(block, places)
            if cells is not None:
                yield raw(cells.columns, np.arange(line, line + cells.num_rows))
            elif found := list(self.sieve.data(self._rows(line, block, blocks))):
                columns = [[row[place] or None for _line, row in found] for place in places]
                lines = [line for line, _row in found]
                yield raw([pa.array(column, pa.string()) for column in columns], lines)
            else:
                yield raw([pa.array([], pa.string())] * len(places), [])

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
        if last.count(b'"') % 2 or cells.num_rows != np.count_nonzero(_bytes(block) == 10):
            return None
        doubtful = [block[: block.find(b"\n")], last, *self._doubtful(cells, block, places[0])]
        if any(self.sieve.kind(_split(line.decode(), self.separator)) for line in doubtful):
            return None
        return cells

    def _doubtful(self, cells: pa.Table, block: bytes, first: int) -> Iterable[bytes]:
        """The lines that have the width of a row, but may be something else."""
        odd = pc.or_kleene(cells[0].is_null(), pc.equal(cells[0], self.sieve.header[first]))
        odd = mask(pc.or_kleene(odd, cells[min(1, cells.num_columns - 1)].is_null()))
        lines = block.split(b"\n") if odd.any() else []
        return (lines[row] for row in np.flatnonzero(odd))

    def _rows(
        self, line: int, block: bytes, later: Iterator[tuple[int, bytes]]
    ) -> Iterator[tuple[int, list[str]]]:
        waiting = deque(io.BytesIO(block))

        def lines() -> Iterator[str]:
            while True:
                if not waiting:  # a quoted cell runs on into the next block
                    waiting.extend(io.BytesIO(next(later, (0, b""))[1]))
                if not waiting:
                    return
                text = waiting.popleft().decode()
                yield text.replace(f'" {self.separator}', f'"{self.separator}')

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


def _bytes(block: bytes) -> np.ndarray:
    return np.frombuffer(block, np.uint8)
