"""Holds rows for scanning again: in memory while they are few, and then on disk."""

import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa

from monitor.errors import MonitorError

MEMORY_BYTES = 24 << 20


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
        self._held.append(batch)
        while self._bytes > MEMORY_BYTES and self._held:
            self._spill(self._held.pop(0))

    def _spill(self, batch: pa.RecordBatch) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            start = self._file.tell()
            length = self._file.write(batch.serialize())
            self._file.write(bytes(-length % mmap.PAGESIZE))
            self._file.flush()
        except OSError as error:
            raise MonitorError(
                f"Cannot hold the loans in the temporary folder: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder."
            ) from error
        self._spilled.append((start, length, batch.schema))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        yield from self._held
        if self._file is None:
            return
        # A map reads only the columns that are used. Each one holds a file open, so one serves all.
        pages = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        for start, length, schema in self._spilled:
            part = np.frombuffer(pages, np.uint8, length, start)
            weakref.finalize(part, pages.madvise, mmap.MADV_DONTNEED, start, length)
            yield pa.ipc.read_record_batch(pa.py_buffer(part), schema)

    def __del__(self) -> None:
        if self._file:
            self._file.close()


@dataclass(frozen=True)
class View:
    """Rows that are held elsewhere, picked afresh for each scan instead of being copied."""

    scan: Callable[[], Iterator[pa.RecordBatch]]

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return self.scan()
