"""Holds rows for scanning again: in memory while they are few, and then on disk."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa

MEMORY_BYTES = 256 << 20


class Spool:
    """The file has no name, so only this process can read it, and it goes when the process does."""

    def __init__(self, batches: Iterable[pa.RecordBatch] = ()) -> None:
        self._held: list[pa.RecordBatch] = []
        self._bytes = 0
        self._file: IO[bytes] | None = None
        self._spilled: list[tuple[int, int, pa.Schema]] = []
        for batch in batches:
            self.add(batch)

    def add(self, batch: pa.RecordBatch) -> None:
        self._bytes += batch.nbytes
        if self._bytes <= MEMORY_BYTES:
            self._held.append(batch)
            return
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        start = self._file.tell()
        length = self._file.write(batch.serialize())
        self._file.write(bytes(-length % mmap.ALLOCATIONGRANULARITY))
        self._file.flush()
        self._spilled.append((start, length, batch.schema))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        yield from self._held
        for start, length, schema in self._spilled:
            assert self._file
            # A map for each batch reads only the columns that are used, and frees them after.
            pages = mmap.mmap(self._file.fileno(), length, access=mmap.ACCESS_READ, offset=start)
            yield pa.ipc.read_record_batch(pa.py_buffer(pages), schema)

    def __del__(self) -> None:
        if self._file:
            self._file.close()
