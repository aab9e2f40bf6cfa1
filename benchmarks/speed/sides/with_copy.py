"""The floor: a file into a table with no index, by binary COPY. Arguments: the file, and a URI."""

import sys

import psycopg
import pyarrow.parquet
from pgpq import ArrowToPostgresBinaryEncoder

file = pyarrow.parquet.ParquetFile(sys.argv[1])
encoder = ArrowToPostgresBinaryEncoder(file.schema_arrow)
columns = ", ".join(
    f"{column.name} {column.data_type.ddl()}" for column in encoder.schema().columns
)
with psycopg.connect(sys.argv[2]) as connection, connection.cursor() as cursor:
    cursor.execute(f"DROP TABLE IF EXISTS plain; CREATE TABLE plain ({columns})")
    connection.commit()  # or the copy would skip the write-ahead log, as no real load can
    with cursor.copy("COPY plain FROM STDIN (FORMAT binary)") as copy:
        copy.write(encoder.write_header())
        for batch in file.iter_batches(8192):
            copy.write(encoder.write_batch(batch))
        copy.write(encoder.finish())
