"""A backup is a zip of each table's rows, in PostgreSQL's text format, and a manifest.

`pg_dump` is not used: its files do not load into an older server, and a client may not have it.
"""

import os
import tempfile
import zipfile
import zlib
from datetime import datetime
from io import BufferedWriter
from pathlib import Path

import psycopg
from psycopg import sql
from pydantic import ValidationError
from sqlalchemy import text

from monitor.errors import InputError, MonitorError
from monitor.result.part import Part
from monitor.store import catalogue, history, schema
from monitor.store.database import Database, Lock, Session

_MANIFEST = "manifest.json"
_BLOCK_BYTES = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValidationError, psycopg.DataError)


class Manifest(Part):
    created_at: datetime
    revision: str
    head: tuple[int, str]
    tables: list[catalogue.Table]
    views: dict[str, str]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)


def write(database: Database, path: Path) -> Manifest:
    """One moment of the database. The file appears only once it is whole."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists. Name a new file, so that no backup is overwritten.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as private:
            draft = Path(private, "draft")
            draft.touch(0o600)
            with draft.open("wb") as file:
                with (
                    database.session() as session,
                    zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                ):
                    manifest = _dump(session, archive)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    except OSError as error:
        raise MonitorError(f"Cannot write {path}: {error.strerror}.") from error
    return manifest


def _dump(session: Session, archive: zipfile.ZipFile) -> Manifest:
    session.connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
    session.driver.execute("SET LOCAL extra_float_digits = 3; SET LOCAL statement_timeout = 0")
    revision = schema.revision(session.connection)
    if revision is None:
        raise InputError("The database is empty. Check MONITOR_HOME or MONITOR_DATABASE_URL.")
    views, tables = catalogue.views(session), []
    for table in catalogue.tables(session):
        with (
            BufferedWriter(
                archive.open(_member(table), "w", force_zip64=True), _BLOCK_BYTES
            ) as out,
            session.driver.cursor() as cursor,
        ):
            with cursor.copy(_copy(table, "TO STDOUT")) as copy:
                out.writelines(copy)
            tables.append(table.model_copy(update={"rows": cursor.rowcount}))
    manifest = Manifest(
        created_at=session.now,
        revision=revision,
        head=history.head(session),
        tables=tables,
        views=views,
    )
    archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def restore(database: Database, path: Path) -> Manifest:
    """All of it or nothing, and then up to this code's revision."""
    try:
        with zipfile.ZipFile(path) as archive, database.session() as session:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            _prepare(session, manifest.revision)
            _fill(session, archive, manifest)
            schema.upgrade(session.connection)
    except _DAMAGE as error:
        raise InputError(f"{path} is not a backup, or is damaged. Nothing was restored.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return manifest


def _prepare(session: Session, revision: str) -> None:
    if revision not in schema.revisions():
        raise MonitorError("The backup is from a newer version. Upgrade scorecard-monitor.")
    found = schema.revision(session.connection)
    session.lock(Lock.MODELS)
    rows = sql.SQL("SELECT FROM {} LIMIT 1")
    if any(
        session.driver.execute(rows.format(sql.Identifier(name))).fetchall()
        for name in catalogue.names(session)
    ):
        raise InputError(
            "The database is not empty, and a restore overwrites nothing. Point MONITOR_HOME at a "
            "new folder, or MONITOR_DATABASE_URL at a new database."
        )
    if found is not None and found > revision:
        raise InputError(
            "The backup is from an older version, so it needs a database that no command has "
            "used yet. Create a new one, and restore into it first."
        )
    schema.upgrade(session.connection, revision)


def _fill(session: Session, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    """Migrations have made their own tables. The others are made as the backup describes them."""
    driver, made = session.driver, catalogue.names(session)
    driver.execute("SET LOCAL statement_timeout = 0")
    for table in manifest.tables:
        name = sql.Identifier(table.name)
        if table.name not in made:
            driver.execute(sql.SQL("CREATE TABLE {} ({})").format(name, sql.SQL(table.definition)))
        with archive.open(_member(table)) as rows, driver.cursor() as cursor:
            with cursor.copy(_copy(table, "FROM STDIN")) as copy:
                while block := rows.read(_BLOCK_BYTES):
                    copy.write(block)
            if cursor.rowcount != table.rows:
                raise zipfile.BadZipFile(f"{table.name} is short")
        for statement in table.finish if table.name not in made else ():
            driver.execute(statement)
        driver.execute(sql.SQL("ANALYZE {}").format(name))
    present = catalogue.views(session)
    for view, query in manifest.views.items():
        if view not in present:
            driver.execute(
                sql.SQL("CREATE VIEW {} AS {}").format(sql.Identifier(view), sql.SQL(query))
            )
    catalogue.advance_sequences(session)
    if history.head(session) != manifest.head:
        raise zipfile.BadZipFile("the history does not end where the manifest says")


def _member(table: catalogue.Table) -> str:
    return f"tables/{table.name}.tsv"


def _copy(table: catalogue.Table, direction: str) -> sql.Composed:
    columns = sql.SQL(", ").join(map(sql.Identifier, table.columns))
    return sql.SQL("COPY {} ({}) {}").format(
        sql.Identifier(table.name), columns, sql.SQL(direction)
    )
