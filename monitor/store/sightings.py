"""Tells which sightings of outcomes are news, so that a daily pull does not store them all."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor import rows
from monitor.spec.outcome import Meaning, Outcome
from monitor.store import bulk, row_tables
from monitor.store.database import Session
from monitor.store.ledger import Ledger, integers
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
    news = np.ones(seen.num_rows, bool)
    if not any(load.contents.outcomes.months for load in ledger.deliveries):
        return news
    session.driver.execute("""
        CREATE TEMPORARY TABLE IF NOT EXISTS sighted (
            position bigint, id text COLLATE "C", date date, status text, as_of date, bad_date date
        ) ON COMMIT DROP;
        TRUNCATE sighted
    """)
    positions = rows.column(np.arange(seen.num_rows))
    bulk.copy_in(session, "sighted", seen.append_column("position", positions))
    same = "o.id = s.id"
    if model.spec.recurring:
        same += " AND date_trunc('month', o.date) = date_trunc('month', s.date)"
    closes = "(l.date + make_interval(months => months))::date"
    # Where the loan has not come yet, its window may have closed in any month.
    query = f"""
        SELECT string_agg(int8send(s.position), '') FROM sighted s, LATERAL (
            SELECT o.status, o.bad_date, o.as_of, max(o.as_of) OVER () AS latest
            FROM {row_tables.table(model, "outcomes")} o
            WHERE {same} AND {ledger.stands("outcomes", "o")}
            ORDER BY o.load DESC, o.as_of DESC LIMIT 1
        ) last
        WHERE last.as_of = last.latest AND last.as_of < s.as_of
        AND (last.status, last.bad_date) IS NOT DISTINCT FROM (s.status, s.bad_date)
        AND NOT (s.status IS NOT NULL AND s.status = ANY(%s::text[]) AND coalesce(
            (
                SELECT bool_or({closes} > last.as_of AND {closes} <= s.as_of)
                FROM {row_tables.table(model, "loans")} l, unnest({integers(ages(outcome))}) months
                WHERE {row_tables.same_loan(model, "l", "s")}
            ),
            date_trunc('month', last.as_of) < date_trunc('month', s.as_of)
        ))
    """
    statuses = rows.spellings(seen["status"])[0] if outcome.window_months else []
    ageing = [status for status in statuses if outcome.meaning(status) in _AGEING]
    ((stale,),) = session.driver.execute(query, [ageing], binary=True, prepare=False).fetchall()
    news[np.frombuffer(stale or b"", ">i8")] = False
    return news
