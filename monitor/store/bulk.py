"""Moves Arrow batches into and out of PostgreSQL in its binary copy format."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import pyarrow as pa

from monitor.errors import MonitorError
from monitor.store.database import Session
from monitor.threads import ahead

_SENT_CELLS = 1 << 15  # few enough that the server stores one part while the next is encoded
_READ_BYTES = 32 << 20
_IN_STORED_ORDER = """SELECT set_config('max_parallel_workers_per_gather', '0', false),
    set_config('synchronize_seqscans', 'off', false), set_config('jit', 'off', false),
    set_config('enable_nestloop', 'off', false)"""


def copy_in(session: Session, table: str, batch: pa.RecordBatch) -> None:
    from pgpq import ArrowToPostgresBinaryEncoder

    encoder = ArrowToPostgresBinaryEncoder(batch.schema)
    statement = f"COPY {table} ({', '.join(batch.schema.names)}) FROM STDIN (FORMAT binary)"
    with session.driver.cursor() as cursor, cursor.copy(statement) as copy:
        copy.write(encoder.write_header())
        step = _SENT_CELLS // batch.num_columns
        for start in range(0, batch.num_rows, step):
            copy.write(encoder.write_batch(batch.slice(start, step)))
        copy.write(encoder.finish())


def copy_out(session: Session, query: str) -> Iterator[pa.RecordBatch]:
    """Stream a query's rows. It has a connection of its own, so it sees only what is committed."""
    return ahead(_batches(session.uri, query))


def _batches(uri: str, query: str) -> Iterator[pa.RecordBatch]:
    import adbc_driver_manager as adbc
    from adbc_driver_postgresql import StatementOptions

    try:
        with (
            adbc.AdbcConnection(_driver(uri)) as connection,
            adbc.AdbcStatement(connection) as statement,
        ):
            statement.set_options(
                **{StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(_READ_BYTES)}
            )
            statement.set_sql_query(_IN_STORED_ORDER)
            statement.execute_update()
            statement.set_sql_query(query)
            stream, _rows = statement.execute_query()
            with pa.RecordBatchReader.from_stream(stream) as batches:
                yield from batches
    except (adbc.Error, OSError) as error:
        raise MonitorError(f"The database failed: {error}") from error


@lru_cache(maxsize=4)
def _driver(uri: str) -> Any:
    """It holds no connection, only the server's list of types, which is slow to read."""
    import adbc_driver_postgresql

    return adbc_driver_postgresql.connect(uri)
