"""Opens the database, and hands out transactions."""

import getpass
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from pathlib import Path
from typing import Any, cast

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine, func, select
from sqlalchemy.exc import DBAPIError

from monitor import clock
from monitor.errors import InputError, MonitorError
from monitor.store import embedded, schema

# Failures of the server or its set-up, as against faults in our own SQL.
_SERVER_FAILURES = (
    psycopg.OperationalError,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,
)


class Lock(IntEnum):
    """Advisory locks. To rule out deadlock, take them in this order."""

    SCHEDULE = 1
    MODELS = 2
    MODEL = 3
    REPORT = 4
    CHAIN = 5


@dataclass(frozen=True)
class Session:
    """One transaction, and who is acting in it and when."""

    connection: Connection
    uri: str
    actor: str
    now: datetime

    @property
    def driver(self) -> psycopg.Connection[Any]:
        """The same transaction through psycopg, for bulk copy and generated SQL."""
        return cast(psycopg.Connection[Any], self.connection.connection.driver_connection)

    def lock(self, lock: Lock, number: int = 0) -> None:
        """Wait for a lock, and hold it until the transaction ends."""
        self.connection.execute(select(func.pg_advisory_xact_lock(lock.value, number)))


class Database:
    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            isolation_level="READ COMMITTED",  # so that whoever waited for a lock sees its work
            pool_pre_ping=True,
            hide_parameters=True,
        )

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(self.uri, client_encoding="UTF8")
        connection.execute("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET jit = off")
        connection.commit()
        return connection

    @contextmanager
    def session(self, actor: str | None = None, now: datetime | None = None) -> Iterator[Session]:
        """A transaction: all of it is stored, or none of it."""
        try:
            with self.engine.begin() as connection:
                yield Session(connection, self.uri, actor or _account(), now or clock.now())
        except (DBAPIError, psycopg.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if not isinstance(cause, _SERVER_FAILURES):
                raise
            raise MonitorError(f"The database failed: {str(cause).strip()}") from error


@contextmanager
def connect(
    url: str | None = None, home: Path | None = None, *, upgrade: bool = True
) -> Iterator[Database]:
    """The server at `url`, or the embedded one in `home`; with neither, the user's own."""
    with ExitStack() as stack:
        if url is None and home is None:
            url = os.environ.get("MONITOR_DATABASE_URL")
        uri = _libpq_uri(url) if url else None
        database = Database(
            uri or stack.enter_context(embedded.running(home or embedded.default_home()))
        )
        stack.callback(database.engine.dispose)
        with database.session() as session:
            _refuse_if_unfit(session)
            if upgrade:
                schema.upgrade(session.connection)
        yield database


def _libpq_uri(url: str) -> str:
    """SQLAlchemy's spelling, `postgresql+driver://`, is accepted too."""
    uri, found = re.subn(r"^postgres(ql)?(\+\w+)?://", "postgresql://", url.strip())
    try:
        settings = conninfo_to_dict(uri) if found else None
    except psycopg.ProgrammingError:
        settings = None  # libpq's own message would quote the password
    # A bare @ or / in a password turns the rest of it into a host or port, which errors then show.
    if settings is None or not re.fullmatch(
        r"[^@]* [0-9,]*", f"{settings.get('host', '')} {settings.get('port', '')}"
    ):
        raise InputError(
            "MONITOR_DATABASE_URL must look like postgresql://user:password@host/database, with "
            "special characters in the password percent-encoded."
        )
    return uri


def _refuse_if_unfit(session: Session) -> None:
    server = session.driver.info
    if server.server_version < 15_00_00:
        raise MonitorError("The database must be PostgreSQL 15 or later.")
    if server.parameter_status("server_encoding") != "UTF8":
        raise MonitorError("The database must be created with ENCODING 'UTF8'.")


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # containers may run under an id that has no name
        return f"uid {os.getuid()}"
