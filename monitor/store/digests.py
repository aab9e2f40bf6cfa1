"""SHA-256 of stored rows, in a form that does not depend on how they are split into batches."""

import hashlib
from collections import defaultdict

import pyarrow as pa

from monitor import rows
from monitor.store.ledger import Stored


class RowDigest:
    """Add the rows of one load and month in the order of `row`. This form must not change.

    A column with no value in these rows is left out, as if the load had not had it.
    """

    def __init__(self) -> None:
        self._rows = 0
        self._filled: set[str] = set()
        self._streams: defaultdict[tuple[str, str], hashlib._Hash] = defaultdict(hashlib.sha256)

    def add(self, batch: pa.RecordBatch) -> None:
        self._rows += batch.num_rows
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            self._streams[name, "nulls"].update(column.is_null().to_numpy(zero_copy_only=False))
            present = column.drop_null()
            if not len(present):
                continue
            self._filled.add(name)
            if pa.types.is_string(column.type):
                lengths, letters = rows.text_bytes(present)
                self._streams[name, "lengths"].update(lengths.data)
                values = letters.data
            elif pa.types.is_date(column.type):
                values = rows.days(present).data
            else:
                values = present.to_numpy(zero_copy_only=False).data
            self._streams[name, "values"].update(values)

    def result(self) -> Stored:
        lines = (
            f"{name} {part} {stream.hexdigest()}\n"
            for (name, part), stream in sorted(self._streams.items())
            if name in self._filled
        )
        return Stored(rows=self._rows, sha256=hashlib.sha256("".join(lines).encode()).hexdigest())
