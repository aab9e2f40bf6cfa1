"""Describes whatever tables and views the database has, well enough to make them again."""

from graphlib import TopologicalSorter

from psycopg import sql

from monitor.result.part import Part
from monitor.store.database import Session

# What an extension installed is not ours.
_OURS = """c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')"""


class Table(Part):
    name: str
    columns: list[str]
    definition: str
    finish: list[str]  # statements for its constraints, indexes and triggers
    rows: int = 0


def names(session: Session) -> dict[str, int]:
    """Each table's name and oid, with those that others refer to first."""
    query = f"""SELECT c.relname, c.oid, array(
            SELECT p.relname::text FROM pg_constraint JOIN pg_class p ON p.oid = confrelid
            WHERE conrelid = c.oid AND confrelid <> c.oid
        ) FROM pg_class c
        WHERE {_OURS} AND c.relkind = 'r' AND c.relname <> 'alembic_version' ORDER BY 1"""
    found = session.driver.execute(query).fetchall()
    oids = {name: oid for name, oid, _parents in found}
    order = TopologicalSorter({name: parents for name, _oid, parents in found}).static_order()
    return {name: oids[name] for name in order if name in oids}


def tables(session: Session) -> list[Table]:
    return [_table(session, name, oid) for name, oid in names(session).items()]


def _table(session: Session, name: str, oid: int) -> Table:
    columns = session.driver.execute(f"""
        SELECT attname, concat_ws(' ',
            quote_ident(attname), format_type(atttypid, atttypmod),
            'COLLATE ' || quote_ident(nullif(collname, 'default')),
            'DEFAULT ' || pg_get_expr(adbin, adrelid),
            CASE WHEN attnotnull THEN 'NOT NULL' END
        ) FROM pg_attribute
        LEFT JOIN pg_collation ON pg_collation.oid = attcollation
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        ORDER BY attnum
    """).fetchall()
    finish = session.driver.execute(f"""
        SELECT 'ALTER TABLE ' || conrelid::regclass || ' ADD ' || pg_get_constraintdef(oid, true)
        FROM pg_constraint WHERE conrelid = {oid} AND contype IN ('p', 'u', 'c', 'f')
        UNION ALL SELECT pg_get_indexdef(indexrelid, 0, true) FROM pg_index WHERE indrelid = {oid}
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
        UNION ALL SELECT pg_get_triggerdef(oid, true) FROM pg_trigger
        WHERE tgrelid = {oid} AND NOT tgisinternal
    """).fetchall()
    return Table(
        name=name,
        columns=[column for column, _definition in columns],
        definition=", ".join(definition for _column, definition in columns),
        finish=[statement for (statement,) in finish],
    )


def views(session: Session) -> dict[str, str]:
    """Oldest first, since one may read another."""
    query = f"""SELECT c.relname, pg_get_viewdef(c.oid) FROM pg_class c
        WHERE {_OURS} AND c.relkind = 'v' ORDER BY c.oid"""
    return dict(session.driver.execute(query).fetchall())


def advance_sequences(session: Session) -> None:
    """So that new rows are numbered after those that were copied in."""
    query = f"""SELECT c.relname, attname, pg_get_serial_sequence(c.oid::regclass::text, attname)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        WHERE {_OURS} AND c.relkind = 'r'"""
    for table, column, sequence in session.driver.execute(query).fetchall():
        if sequence:
            statement = sql.SQL("SELECT setval({}, max({})) FROM {}")
            session.driver.execute(
                statement.format(sequence, sql.Identifier(column), sql.Identifier(table))
            )
