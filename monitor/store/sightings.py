"""Tells which sightings of outcomes are news, so that a daily pull does not store them all."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor import rows
from monitor.spec.outcome import Meaning, Outcome
from monitor.store import bulk, row_tables
from monitor.store.database import Session
from monitor.store.ledger import Ledger, integers
from monitor.store.matching import Incoming
from monitor.store.models import Model

_AGEING = (Meaning.GOOD, Meaning.INDETERMINATE)  # count only if seen once the window has closed


def ages(outcome: Outcome) -> set[int]:
    """The months on book after which an unchanged status says something new."""
    early = (early.window_months for early in outcome.early if not early.flag)
    return {outcome.window_months, *early, *range(1, outcome.vintage_months + 1)}


def are_news(
    session: Session, model: Model, outcome: Outcome, ledger: Ledger, seen: pa.RecordBatch
) -> NDArray[np.bool_]:
    """All but those that repeat a loan's last sighting, with no window closing in between."""
    news, incoming = np.ones(seen.num_rows, bool), Incoming(session, model, ledger, seen)
    if not incoming.needs_search():
        return news
    session.driver.execute(f"""
        {row_tables.JOIN_BY_HASH};
        CREATE TEMPORARY TABLE IF NOT EXISTS sighted (
            position bigint, id text COLLATE "C", date date, status text, as_of date, bad_date date
        ) ON COMMIT DROP;
        TRUNCATE sighted
    """)
    positions = rows.column(np.arange(seen.num_rows))
    bulk.copy_in(session, "sighted", seen.append_column("position", positions))
    session.driver.execute("SET LOCAL default_statistics_target = 10; ANALYZE sighted")
    closes = "(l.date + make_interval(months => months))::date"
    # Where the loan has not come yet, its window may have closed in any month.
    query = f"""
        WITH last AS (
            SELECT DISTINCT ON (s.position) s.*, o.as_of AS seen,
                (o.status, o.bad_date) IS NOT DISTINCT FROM (s.status, s.bad_date) AS unchanged,
                max(o.as_of) OVER (PARTITION BY s.position) AS latest
            FROM sighted s JOIN {row_tables.table(model, "outcomes")} o
            ON o.id = s.id AND {row_tables.same_month(model, "o", "s")}
            WHERE {ledger.stands("outcomes", "o")} AND {incoming.within("outcomes", "o")}
            ORDER BY s.position, o.load DESC, o.as_of DESC
        ), windows AS MATERIALIZED (
            SELECT s.position, bool_or({closes} > s.seen AND {closes} <= s.as_of) AS closed
            FROM last s JOIN {row_tables.table(model, "loans")} l
            ON {row_tables.same_loan(model, "l", "s")}, unnest({integers(ages(outcome))}) months
            WHERE {incoming.within("loans", "l")}
            GROUP BY s.position
        )
        SELECT string_agg(int8send(position), '') FROM last LEFT JOIN windows USING (position)
        WHERE unchanged AND seen = latest AND seen < as_of AND NOT (
            status IS NOT NULL AND status = ANY(%(ageing)s::text[])
            AND coalesce(closed, date_trunc('month', seen) < date_trunc('month', as_of))
        )
    """
    statuses = rows.spellings(seen["status"])[0] if outcome.window_months else []
    ageing = [status for status in statuses if outcome.meaning(status) in _AGEING]
    values = incoming.bounds | {"ageing": ageing}
    ((stale,),) = session.driver.execute(query, values, binary=True, prepare=False).fetchall()
    news[np.frombuffer(stale or b"", ">i8")] = False
    return news
