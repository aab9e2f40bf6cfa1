"""Erases months of a model's rows: the one exception to append-only."""

from collections.abc import Collection

from monitor.store import integrity, row_tables
from monitor.store.database import Session
from monitor.store.ledger import Ledger, Purged, Remainder, Side, dates, integers
from monitor.store.models import Model


def _doomed(model: Model, ledger: Ledger, months: Collection[str]) -> dict[Side, str]:
    """Queries for the `load` and `row` of each row that is to go.

    No subquery stands under an OR: PostgreSQL would run it once for each row, and not as a join.
    """
    loans = row_tables.table(model, "loans")
    chosen = dates(months)
    launches = integers([load.number for load in ledger.loads if load.kind == "baseline"])
    same = row_tables.same_loan(model, "l", "t")
    live = f"SELECT FROM {loans} l WHERE {same} AND l.load <> ALL({launches})"
    # A loan that a correction moved to or from a month that stays is kept whole. Otherwise its
    # earlier row would stand again, or its outcomes would be lost to the month that stays.
    may_go = f"t.load <> ALL({launches}) AND NOT EXISTS ({live} AND l.month <> ALL({chosen}))"
    of_a_launch = f"""SELECT FROM {loans} l WHERE {same} AND l.load = ANY({launches})
        AND (t.month IS NULL OR t.month = l.month)"""
    outcomes = f"""SELECT t.load, t.row FROM {row_tables.table(model, "outcomes")} t
        WHERE {may_go} AND NOT EXISTS ({of_a_launch})"""
    filed = f"t.month = ANY({chosen})"
    return {
        "outcomes": f"""{outcomes} AND {filed} UNION ALL {outcomes} AND ({filed}) IS NOT TRUE
            AND EXISTS ({live} AND l.month = ANY({chosen}))""",
        "loans": f"SELECT t.load, t.row FROM {loans} t WHERE {filed} AND {may_go}",
    }


def _among(query: str) -> str:
    return f"EXISTS (SELECT FROM ({query}) gone WHERE gone.load = t.load AND gone.row = t.row)"


def plan(session: Session, model: Model, ledger: Ledger, months: Collection[str]) -> Purged:
    """What `erase` would leave. The caller holds the model's lock, and has verified the rows."""
    left = []
    for side, goes in _doomed(model, ledger, months).items():
        staying = integrity.digests(session, model, side, f"NOT {_among(goes)}")
        for (load, month), stored in ledger.units(side).items():
            rest = staying.get((load, month))
            if erased := stored.rows - (rest.rows if rest else 0):
                left.append(Remainder(side=side, load=load, month=month, erased=erased, rest=rest))
    return Purged(months=sorted(months), units=left)


def erase(session: Session, model: Model, ledger: Ledger, months: Collection[str]) -> None:
    """No other transaction ever sees the guard off. Outcomes go first: loans identify them."""
    for side, goes in _doomed(model, ledger, months).items():
        table = row_tables.table(model, side)
        session.driver.execute(f"""
            {row_tables.JOIN_BY_HASH};
            ALTER TABLE {table} DISABLE TRIGGER append_only;
            DELETE FROM {table} t WHERE {_among(goes)};
            ALTER TABLE {table} ENABLE TRIGGER append_only
        """)
