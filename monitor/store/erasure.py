"""Erases months of a model's rows: the one exception to append-only."""

from collections.abc import Collection

from monitor.store import integrity, row_tables
from monitor.store.database import Session
from monitor.store.ledger import Ledger, Purged, Remainder, Side, dates, integers
from monitor.store.models import Model


def _conditions(model: Model, ledger: Ledger, months: Collection[str]) -> dict[Side, str]:
    """SQL that holds for each row `t` that is to go."""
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
    return {
        "outcomes": f"""{may_go} AND NOT EXISTS ({of_a_launch})
            AND (t.month = ANY({chosen}) OR EXISTS ({live}))""",
        "loans": f"t.month = ANY({chosen}) AND {may_go}",
    }


def plan(session: Session, model: Model, ledger: Ledger, months: Collection[str]) -> Purged:
    """What `erase` would leave. The caller holds the model's lock, and has verified the rows."""
    left = []
    for side, goes in _conditions(model, ledger, months).items():
        staying = integrity.digests(session, model, side, f"({goes}) IS NOT TRUE")
        for (load, month), stored in ledger.units(side).items():
            rest = staying.get((load, month))
            if erased := stored.rows - (rest.rows if rest else 0):
                left.append(Remainder(side=side, load=load, month=month, erased=erased, rest=rest))
    return Purged(months=sorted(months), units=left)


def erase(session: Session, model: Model, ledger: Ledger, months: Collection[str]) -> None:
    """No other transaction ever sees the guard off. Outcomes go first: loans identify them."""
    for side, goes in _conditions(model, ledger, months).items():
        table = row_tables.table(model, side)
        session.driver.execute(f"""
            ALTER TABLE {table} DISABLE TRIGGER append_only;
            DELETE FROM {table} t WHERE {goes};
            ALTER TABLE {table} ENABLE TRIGGER append_only
        """)
