"""Each model's two tables of rows, and the view through which people read its loans.

Their names and columns are generated, so the SQL on them holds none of the user's text.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from psycopg import sql

from monitor.store.database import Session
from monitor.store.ledger import Ledger, Side
from monitor.store.models import Model

if TYPE_CHECKING:
    from monitor.spec import Field

_LONGEST_NAME = 63  # bytes; PostgreSQL cuts a longer one

# With no B-tree to look rows up in, a nested loop that a poor estimate chose would take for ever.
JOIN_BY_HASH = "SET LOCAL enable_nestloop = off"

_COMMON = """
    hash bigint NOT NULL, load integer NOT NULL, row integer NOT NULL, month date, date date
"""


def table(model: Model, side: Side) -> str:
    return f"{side}_{model.id}"


def columns_for(fields: Iterable["Field"], before: Mapping[str, str]) -> dict[str, str]:
    """The column of every field that the model has ever had."""
    columns = dict(before)
    for field in fields:
        columns.setdefault(field.key, f"c{len(columns) + 1}" if ":" in field.key else field.key)
    return columns


def create(session: Session, model: Model) -> None:
    loans, outcomes = table(model, "loans"), table(model, "outcomes")
    session.driver.execute(f"""
        CREATE TABLE {loans} ({_COMMON}, replaces_month date, id text COLLATE "C" NOT NULL);
        CREATE INDEX ON {loans} (id) WHERE replaces_month IS NOT NULL;
        CREATE TABLE {outcomes} (
            {_COMMON}, as_of date, bad_date date, id text COLLATE "C" NOT NULL, status text
        )
    """)
    # Rows lie in the order of their loads and months, so an index of ranges finds them. B-trees
    # would more than double the time of a load.
    for name in (loans, outcomes):
        session.driver.execute(f"""
            CREATE INDEX {name}_ranges ON {name} USING brin (load, month, id)
                WITH (pages_per_range = 32);
            CALL make_append_only('{name}')
        """)


def index_new_rows(session: Session, model: Model, side: Side) -> None:
    """Until then, every search has to read them."""
    session.driver.execute(f"SELECT brin_summarize_new_values('{table(model, side)}_ranges')")


def analyse(session: Session, model: Model, side: Side) -> None:
    """Autovacuum would do this, but the embedded server seldom runs for long enough."""
    name, corrections = table(model, side), ", replaces_month" if side == "loans" else ""
    session.driver.execute(f"""
        SET LOCAL default_statistics_target = 20;
        ANALYZE {name} (id, load, month{corrections})
    """)


def add_columns(session: Session, model: Model, keys: Iterable[str]) -> None:
    added = [
        f"ADD {model.row_columns[key]} {'text' if key.startswith('text:') else 'float8'}"
        for key in keys
    ]
    if added:
        session.driver.execute(f"ALTER TABLE {table(model, 'loans')} {', '.join(added)}")


def same_loan(model: Model, loan: str, other: str) -> str:
    """SQL that holds when the row `other`, of either table, is about the loan in row `loan`."""
    same = f"{other}.id = {loan}.id"
    if model.spec.recurring:
        same += f" AND date_trunc('month', {other}.date::timestamp)::date = {loan}.month"
    return same


def same_month(model: Model, one: str, other: str) -> str:
    """SQL that tells apart two observations of one account, where accounts recur."""
    if not model.spec.recurring:
        return "true"
    return " = ".join(f"date_trunc('month', {alias}.date::timestamp)" for alias in (one, other))


def any_row(source: str) -> str:
    """A query that has a row if `source` does. A bare LIMIT would pass the index by."""
    return f"WITH found AS MATERIALIZED (SELECT FROM {source}) SELECT FROM found LIMIT 1"


def is_current(model: Model, ledger: Ledger, alias: str, *, pinned: bool = True) -> str:
    """SQL that holds for a loan's standing row that no later standing row corrects."""
    return f"""{ledger.stands("loans", alias)} AND NOT EXISTS (
        SELECT FROM {table(model, "loans")} later
        WHERE later.replaces_month IS NOT NULL AND {same_loan(model, alias, "later")}
        AND later.load > {alias}.load AND {ledger.stands("loans", "later")}
        {f"AND later.load <= {ledger.last}" if pinned else ""}
    )"""


def refresh_view(session: Session, model: Model) -> None:
    """`NAME_loans` has each loan as it now stands, under the user's own column names."""
    spec = model.spec
    shown = {spec.columns.id: "id", spec.columns.date: "date"}
    for field in spec.fields:
        shown.setdefault(field.column, model.row_columns[field.key])
    shown.setdefault("monitor_load", "load")
    selected = [
        sql.SQL("l.{} AS {}").format(
            sql.Identifier(column),
            sql.Identifier(
                name if len(name.encode()) <= _LONGEST_NAME else f"{name[:12]}…{column}"
            ),
        )
        for name, column in shown.items()
    ]
    current = is_current(model, Ledger.read(session, model), "l", pinned=False)
    session.driver.execute(
        sql.SQL(
            "DROP VIEW IF EXISTS {0}; CREATE VIEW {0} AS SELECT {1} FROM {2} l WHERE {3}"
        ).format(
            sql.Identifier(f"{model.name}_loans"),
            sql.SQL(", ").join(selected),
            sql.Identifier(table(model, "loans")),
            sql.SQL(current),
        )
    )
