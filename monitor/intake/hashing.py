"""`rows.content_hashes`, without hashing any cell twice.

A row's hash is the sum of its cells' hashes. So a loan and its observation share the id's part,
and a column of few values needs only those hashed.
"""

import numpy as np
import pyarrow as pa

from monitor import rows
from monitor.intake.problems import Column
from monitor.rows import Hashes

_ROWS_IN_CACHE = 1 << 15


def of_columns(batch: pa.RecordBatch) -> Hashes:
    starts = range(0, batch.num_rows, _ROWS_IN_CACHE)
    return np.concatenate([rows.content_hashes(batch.slice(n, _ROWS_IN_CACHE)) for n in starts])


def of_rows(batch: pa.RecordBatch, id_part: Hashes, columns: dict[str, Column]) -> Hashes:
    total, varied = id_part.copy(), []
    for key in batch.schema.names[1:]:
        if key in columns and (encoded := columns[key].encoded) is not None:
            distinct = pa.record_batch({key: encoded.dictionary})
            total += rows.content_hashes(distinct).take(encoded.indices.to_numpy())
        elif batch[key].null_count == batch.num_rows:
            total += rows.content_hashes(batch.select([key]).slice(0, 1))
        else:
            varied.append(key)
    return total + of_columns(batch.select(varied)) if varied else total
