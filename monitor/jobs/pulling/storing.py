"""Stores what a pull brought, less the sightings of outcomes that say nothing new."""

from collections.abc import Iterator, Sequence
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


class _News(intake.Delivery):
    def __init__(
        self,
        session: Session,
        model: Model,
        side: Side,
        source: intake.Source,
        as_of: date,
        name: str,
    ) -> None:
        today = clock.today(model.spec, session.now)
        super().__init__(
            model.spec, source, as_of, today, name, loans=side == "loans", baseline=False
        )
        self._session, self._model = session, model

    def __iter__(self) -> Iterator[intake.Chunk]:
        session, model, outcome = self._session, self._model, self._model.spec.outcome
        ledger = Ledger.read(session, model)
        for chunk in super().__iter__():
            seen, hashes = chunk.outcomes, chunk.outcome_hashes
            # A source that dates its own sightings may give several of a loan, in any order.
            if seen is None or hashes is None or outcome is None or outcome.as_of:
                yield chunk
                continue
            news = sightings.are_news(session, model, outcome, ledger, seen)
            kept = seen.filter(news) if news.any() else None
            yield replace(chunk, outcomes=kept, outcome_hashes=hashes[news])


def store(
    session: Session, model: Model, side: Side, source: intake.Source, as_of: date, name: str
) -> Loaded:
    if side == "outcomes" and model.spec.outcome is None:
        raise InputError(f"{model.name} has [source.outcomes] but no [outcome]. Add one.")
    return loading.store(
        session, model, side, _News(session, model, side, source, as_of, name), None
    )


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
