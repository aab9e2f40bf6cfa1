"""Streams a query from the user's own database, read-only, and keeps its credentials to itself."""

import os
import re
from collections.abc import Generator, Sequence
from datetime import date
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from monitor.errors import InputError, MonitorError
from monitor.intake.table import mixed

_FETCHED_ROWS = 20_000
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    **dict.fromkeys(("postgresql", "mysql", "mariadb", "oracle"), "SET TRANSACTION READ ONLY"),
}


class SourceFailed(MonitorError):
    """The user's database did not answer the query."""


def read(variable: str, query: str, since: date) -> Generator[pa.RecordBatch, None, None]:
    """At least one batch. Nothing is ever committed."""
    written = os.environ.get(variable, "").strip()
    url = _url(variable, written)
    try:
        with create_engine(url, poolclass=NullPool).connect() as connection:
            yield from _batches(connection, query, since)
    except Exception as error:  # noqa: BLE001 (a driver's error, of any type, may quote the URL)
        cause = error.orig if isinstance(error, DBAPIError) else error
        said = _without_credentials(f"{type(cause).__name__}: {cause}".strip(), written)
        cure = " Install its driver." if isinstance(error, ImportError) else ""
        raise SourceFailed(f"The query on {variable} failed. {said}{cure}") from None


def _url(variable: str, written: str) -> URL:
    if not written:
        raise InputError(f"The environment variable {variable} is not set. Set it to the URL.")
    try:
        url = make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", written))
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise InputError(
            f"{variable} must look like postgresql://user:password@host/database or "
            "sqlite:///file, with special characters in the password percent-encoded."
        )
    is_file = url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query
    if is_file and not Path(str(url.database)).is_file():  # connecting would create it
        raise InputError(f"The SQLite file that {variable} names does not exist.")
    return url


def _batches(
    connection: Connection, query: str, since: date
) -> Generator[pa.RecordBatch, None, None]:
    dialect = connection.dialect.name
    if dialect in _READ_ONLY:
        connection.exec_driver_sql(_READ_ONLY[dialect])
    # As text it compares with dates, timestamps and ISO text alike, where the database allows.
    bound = since.isoformat() if dialect in ("postgresql", "sqlite") else since
    statement = text(query.strip().rstrip(";").replace(":since::", ":since ::"))
    streamed = connection.execution_options(stream_results=True)
    result = streamed.execute(statement, {"since": bound})
    names, empty = list(result.keys()), True
    for part in result.partitions(_FETCHED_ROWS):
        empty = False
        yield pa.RecordBatch.from_arrays(list(map(_column, zip(*part, strict=True))), names)
    if empty:
        yield pa.RecordBatch.from_arrays([pa.array([], pa.string()) for _name in names], names)


def _column(cells: Sequence[object]) -> pa.Array:
    try:
        return pa.array(cells)
    except (pa.ArrowException, TypeError, OverflowError):  # SQLite has types by cell
        return mixed(cells)


def _without_credentials(message: str, url: str) -> str:
    """Hides the login and the value of each setting, however the URL was split."""
    rest = url.partition("://")[2]
    login, settings = rest.rpartition("@")[0], rest.partition("?")[2]
    parts = [login, *login.split(":", 1), *re.split(r"[:@/?#]", login)]
    parts += re.findall(r"=([^&;]+)", settings) + re.findall(r"=([^&;]+)", unquote(settings))
    for secret in sorted({url, *parts, *map(unquote, parts)} - {""}, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", message)
    return message
