"""Inputs whose columns have types: Parquet, SAS, data frames and streams of Arrow batches."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from monitor.intake.problems import Problems
from monitor.intake.table import Raw, Table, batch_rows, mixed, raw

_ONE_TYPE = ("string", "bytes", "date", "floating", "integer", "boolean")


def _numbered(batches: Iterable[Sequence[pa.Array]]) -> Iterator[Raw]:
    done = 0
    for columns in batches:
        yield raw(columns, np.arange(done + 1, done + len(columns[0]) + 1))
        done += len(columns[0])


def open_parquet(path: Path, problems: Problems) -> Table:
    import pyarrow.parquet

    schema = pyarrow.parquet.read_schema(path)
    header = schema.names
    texts = {field.name for field in schema if field.type in (pa.string(), pa.large_string())}

    def read(places: list[int]) -> Iterator[Raw]:
        names = [header[place] for place in places]
        # Without these settings Arrow holds a whole row group, or every one that it has read,
        # and each of its threads keeps memory of its own.
        with pyarrow.parquet.ParquetFile(
            path, pre_buffer=False, buffer_size=1 << 20, read_dictionary=set(names[1:]) & texts
        ) as file:
            batches = file.iter_batches(batch_rows(len(names)), columns=names, use_threads=False)
            yield from _numbered(batch.select(names).columns for batch in batches)

    return Table(header, read, problems)


def open_sas(path: Path, encoding: str | None, problems: Problems) -> Table:
    import pandas

    @contextmanager
    def opened() -> Iterator[Any]:
        try:
            with pandas.read_sas(
                path, format="sas7bdat", encoding=encoding or "infer", iterator=True
            ) as file:
                yield file
        except (AttributeError, LookupError, AssertionError, struct.error) as error:
            raise ValueError("part of it is missing") from error  # pandas has no error for this

    with opened() as file:
        header, promised = list(map(str, file.column_names)), file.row_count

    def read(places: list[int]) -> Iterator[Raw]:
        found = 0
        with opened() as file:
            while len(frame := file.read(batch_rows(len(header)))):
                lines = np.arange(found + 1, found + len(frame) + 1)
                yield raw([_from_pandas(frame.iloc[:, place]) for place in places], lines)
                found += len(frame)
        if found < promised:
            problems.add("the file is cut off. Export or copy it again.", found + 1)

    return Table(header, read, problems)


def open_frame(source: Any, problems: Problems) -> Table:
    library = type(source).__module__.partition(".")[0]
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _open_pandas(source, problems)
    if library == "polars" and hasattr(source, "collect_schema"):
        header = source.collect_schema().names()

        def read(places: list[int]) -> Iterator[Raw]:
            frame = source.lazy().select([header[place] for place in places]).collect()
            parts = frame.iter_slices(batch_rows(len(places)))
            return _numbered(part.to_arrow().columns for part in parts)

        return Table(header, read, problems)
    if hasattr(source, "__arrow_c_stream__") and not isinstance(source, pa.RecordBatchReader):
        source = pa.RecordBatchReader.from_stream(source)
    return _open_batches(source, problems)


def _open_batches(source: Any, problems: Problems) -> Table:
    batches = iter(source) if isinstance(source, Iterable) else iter([source])
    if isinstance(source, pa.RecordBatchReader):
        header = source.schema.names
    else:
        first = next(batches, None)
        if not isinstance(first, pa.RecordBatch):
            raise problems.fatal(
                "this is no table. Give a path, a pandas or Polars frame, an Arrow table, "
                "or at least one Arrow batch."
            )
        header, batches = first.schema.names, chain([first], batches)

    def columns(batch: pa.RecordBatch, places: list[int]) -> Sequence[pa.Array]:
        if batch.schema.names != header:
            raise problems.fatal("its batches must all have the same columns, in the same order.")
        return [batch.column(place) for place in places]

    return Table(header, lambda places: _numbered(columns(b, places) for b in batches), problems)


def _open_pandas(frame: Any, problems: Problems) -> Table:
    # An id is often the index.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame

    def read(places: list[int]) -> Iterator[Raw]:
        size, columns = batch_rows(len(places)), [frame.iloc[:, place] for place in places]
        return _numbered(
            [_from_pandas(column.iloc[start : start + size]) for column in columns]
            for start in range(0, len(frame), size)
        )

    return Table(list(map(str, frame.columns)), read, problems)


def _from_pandas(series: Any) -> pa.Array:
    import pandas

    if isinstance(series.dtype, pandas.PeriodDtype):
        series = series.dt.start_time
    elif isinstance(series.dtype, pandas.CategoricalDtype):
        codes = pa.array(series.cat.codes, mask=series.isna().to_numpy())
        return _from_pandas(series.cat.categories.to_series()).take(codes)
    kind = pandas.api.types.infer_dtype(series)
    # Arrow would force objects of several types, or times in several zones, into one.
    if kind != "interval" and (series.dtype != object or kind in _ONE_TYPE):
        with suppress(
            pa.ArrowException, TypeError, OverflowError
        ):  # a type that Arrow lacks, such as sparse
            values = series.to_numpy() if isinstance(series.dtype, np.dtype) else series
            return pa.array(values, from_pandas=True)
    return mixed(series.astype(object).where(series.notna(), None).tolist())
