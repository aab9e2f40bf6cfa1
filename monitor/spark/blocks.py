"""How typed loans lie in the cluster: as Arrow blocks, one for each part and month.

A loan's part follows from its id, so a part has all the rows and outcomes of its accounts. Spark
sees only bytes, and so converts no row when a count scans them.
"""

import math
from collections.abc import Iterable

import pyarrow as pa

from monitor.spec import Spec

SCHEMA = "part int, month string, block binary"
PART_CELLS = 8_000_000


def parts_for(spec: Spec, loans: int) -> int:
    """A power of two, so that fewer parts are made by joining whole ones.

    The cluster's size plays no role: the same loans give the same result on any cluster.
    """
    needed = math.ceil(loans * (len(spec.fields) + 2) / PART_CELLS)
    return 1 << max(needed - 1, 0).bit_length()


def table(part: int, blocks: dict[str, bytes]) -> pa.Table:
    schema = pa.schema({"part": pa.int32(), "month": pa.string(), "block": pa.binary()})
    return pa.table([[part] * len(blocks), list(blocks), list(blocks.values())], schema=schema)


def of(loans: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, loans.schema) as stream:
        stream.write_batch(loans)
    return bytes(sink.getvalue())


def joined(batches: Iterable[pa.RecordBatch]) -> pa.RecordBatch | None:
    """The loans of these blocks, in an order that does not depend on how they arrived."""
    found = {
        (month.as_py(), part.as_py()): pa.ipc.open_stream(block.as_buffer()).read_next_batch()
        for batch in batches
        for part, month, block in zip(*batch.columns, strict=True)
    }
    return pa.concat_batches([found[key] for key in sorted(found)]) if found else None
