"""A model whose loans stay in Spark. No row is stored: a run records the source and its digests."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING

from monitor import clock, months
from monitor.errors import MonitorError
from monitor.result.record import SparkFacts
from monitor.spec import Spec
from monitor.store.database import Session
from monitor.store.models import Model

if TYPE_CHECKING:
    from monitor.analysis.evaluate import Book
    from monitor.result.checks import Summary
    from monitor.spark.reading import Held


@dataclass
class SparkSource:
    """It is read once for each model file, however many months are then taken from it."""

    loans: str  # as a query
    outcomes: str | None
    today: date
    _held: dict[object, "Held"] = field(default_factory=dict)

    @classmethod
    def of(
        cls, session: Session, model: Model, recorded: SparkFacts | None = None
    ) -> "SparkSource | None":
        today = clock.today(model.spec, session.now)
        if recorded:
            return cls(recorded.loans, recorded.outcomes, today)
        loans, outcomes = model.spec.source.loans, model.spec.source.outcomes
        if not (loans and loans.spark_sql):
            return None
        return cls(loans.spark_sql, outcomes.spark_sql if outcomes else None, today)

    def read(self, spec: Spec) -> "Held":
        from monitor.spark import reading, session

        if (terms := (spec.fingerprint, spec.input.model_dump_json())) not in self._held:
            frames = session.frames(list(filter(None, [self.loans, self.outcomes])))
            self._held[terms] = reading.read(spec, *frames, today=self.today)
        return self._held[terms]

    def read_discreetly(self, spec: Spec, instead: str) -> None:
        """For errors that reach an email or a report, which must not quote an id or a cell."""
        try:
            self.read(spec)
        except MonitorError as error:
            raise type(error)(instead) from error

    def months(self, spec: Spec) -> list[str]:
        return sorted(self.read(spec).counts)

    def facts(self, spec: Spec, month: str) -> SparkFacts:
        used = [each for each in self.months(spec) if each in spec.months_used(month)]
        return SparkFacts(loans=self.loans, outcomes=self.outcomes, months=used)

    def summary(self, spec: Spec) -> str:
        if not (counts := self.read(spec).counts):
            return "Spark has no loans."
        return f"Checked {counts.total():,} loans of {months.span(sorted(counts))} in Spark."

    def gather(
        self, spec: Spec, month: str, in_baseline: Sequence[str], earlier: Sequence["Summary"]
    ) -> tuple["Book", str, str]:
        """The book, and the digests of the month's loans and of all else that it uses."""
        from monitor.analysis import recent
        from monitor.spark import book

        held = self.read(spec)
        found = book.limited(
            spec, replace(book.of_month(held, month, in_baseline), earlier=earlier)
        )
        young = recent.digest(spec, month, found.recent) if found.recent else ""
        cohorts = held.fingerprint(found.cohorts, labelled=True) + young
        return found, held.fingerprint([month], labelled=False), cohorts
