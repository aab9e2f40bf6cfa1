"""Stores what a pull brought, less the sightings of outcomes that say nothing new."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from monitor import clock, intake
from monitor.errors import InputError
from monitor.jobs import loading
from monitor.jobs.loading import Loaded
from monitor.store import sightings
from monitor.store.database import Session
from monitor.store.ledger import Ledger, Side
from monitor.store.models import Model


def store(
    session: Session, model: Model, side: Side, source: intake.Source, as_of: date, name: str
) -> Loaded:
    spec, outcome, ledger = model.spec, model.spec.outcome, Ledger.read(session, model)
    if side == "outcomes" and outcome is None:
        raise InputError(f"{model.name} has [source.outcomes] but no [outcome]. Add one.")

    def only_news(chunk: intake.Chunk) -> intake.Chunk:
        seen, hashes = chunk.outcomes, chunk.outcome_hashes
        # A source that dates its own sightings may give several of a loan, in any order.
        if seen is None or hashes is None or outcome is None or outcome.as_of:
            return chunk
        news = sightings.are_news(session, model, outcome, ledger, seen)
        kept = seen.filter(news) if news.any() else None
        return replace(chunk, outcomes=kept, outcome_hashes=hashes[news])

    read = intake.read_loans if side == "loans" else intake.read_outcomes
    delivery = read(spec, source, as_of=as_of, today=clock.today(spec, session.now), name=name)
    return loading.store(session, model, side, delivery, None, only_news)


def summary(loaded: Sequence[Loaded]) -> str:
    read = sum(each.contents.receipt.rows for each in loaded if each.contents.receipt)
    loans, outcomes = (
        sum(tally.new + tally.corrected for tally in tallies)
        for tallies in (
            [each.contents.loans for each in loaded],
            [each.contents.outcomes for each in loaded],
        )
    )
    return f"Read {read:,} rows; stored {loans:,} of loans and {outcomes:,} of outcomes."
