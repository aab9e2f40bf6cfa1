"""A SQL query as a source: how far back to ask, and how far it has been read."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import categories, clock, months
from monitor.intake import layout
from monitor.intake.dates import Dates
from monitor.intake.problems import Column, Problems
from monitor.intake.table import plain
from monitor.jobs.loading import Loaded
from monitor.jobs.pulling import storing, warehouse
from monitor.spec import Spec
from monitor.spec.operations import Source
from monitor.spec.outcome import Meaning
from monitor.store import pulls, sightings
from monitor.store.database import Session
from monitor.store.ledger import Side
from monitor.store.models import Model

BEGINNING = date(1900, 1, 1)
_NAME = "query"


@dataclass
class Query:
    side: Side
    source: Source
    _newest: date | None = None
    _has_statuses: bool = False

    def pull(self, session: Session, model: Model) -> Loaded:
        spec, source = model.spec, self.source
        assert source.url_env and source.query
        today, stamp = clock.today(spec, session.now), self._stamp(spec)
        last = pulls.marks(session, model, self.side).get(_NAME)
        last = last if last and last.stamp == stamp else None
        self._newest, self._has_statuses = last.watermark if last else None, False
        name = f"{self.side} query of {today}"
        since = self._since(spec, last, today)
        with closing(warehouse.read(source.url_env, source.query, since)) as batches:
            watched = self._watch(spec, batches, name, today)
            loaded = storing.store(session, model, self.side, watched, today, name)
        swept = months.of(today) if self._has_statuses else None
        mark = pulls.Mark(_NAME, stamp, self._newest and min(self._newest, today), swept)
        if mark != last or loaded.number:
            pulls.record(session, model, self.side, mark, loaded.number)
        return loaded

    def _stamp(self, spec: Spec) -> str:
        """Another query, column or window needs the whole source again."""
        source, ages = self.source, spec.outcome and sorted(sightings.ages(spec.outcome))
        columns = [field.key for field in spec.fields]
        settings = source.url_env, source.query, source.updated_column, ages, columns
        return hashlib.sha256(repr(settings).encode()).hexdigest()

    def _since(self, spec: Spec, last: pulls.Mark | None, today: date) -> date:
        if last is None or last.watermark is None:
            return BEGINNING
        since, outcome = last.watermark, spec.outcome
        by_score_date = categories.key(self._column(spec)) == categories.key(spec.columns.date)
        # The score date does not show when a loan's early flag was filled in.
        for early in outcome.early if outcome and by_score_date and self.side == "loans" else ():
            if early.flag:
                pooled = early.cohorts(months.shift(months.of(last.watermark), -1))
                since = min(since, months.first_day(pooled[0]))
        # Statuses that come with loans are left to the outcomes' own source, or may be final.
        followed = self.side == "outcomes" or (
            outcome and outcome.window_months and not spec.source.outcomes
        )
        if outcome and last.swept and followed:
            back = outcome.window_months + 1
            if by_score_date:
                # The score date says nothing of when a status changed.
                if not outcome.window_months:
                    return BEGINNING
                back += outcome.pool_months
                since = min(since, months.first_day(months.shift(last.swept, -back)))
            elif (
                last.swept < months.of(today)
                and outcome.window_months
                and {Meaning.GOOD, Meaning.INDETERMINATE} & set(outcome.meanings.values())
            ):
                # A loan that stays "Current" is never updated, yet must be seen once its window
                # has closed. Runs are monthly, so the month's first pull goes back for those.
                since = min(since, months.first_day(months.shift(last.swept, -back)))
        # At least a day, since the source's days may begin in another time zone.
        return max(since - timedelta(max(self.source.overlap_days, 1)), BEGINNING)

    def _column(self, spec: Spec) -> str:
        return self.source.updated_column or spec.columns.date

    def _watch(
        self, spec: Spec, batches: Iterator[pa.RecordBatch], name: str, today: date
    ) -> Iterator[pa.RecordBatch]:
        """Pass the batches on, noting the newest day in the watermark's column."""
        problems, done = Problems(name, "row"), 0
        days = Dates(spec.input.date_format, spec.timezone, today, [])
        for batch in batches:
            header, named = batch.schema.names, self.source.updated_column is not None
            if spec.outcome:
                status = layout.match(header, spec.outcome.column, problems, False)
                self._has_statuses = status is not None
            place = layout.match(header, self._column(spec), problems, named)
            problems.check()
            yield batch
            if place is not None and batch.num_rows:
                lines = np.arange(batch.num_rows) + done + 1
                # A score date that cannot be read is reported by the load, with the other faults.
                faults = problems if named else Problems(name)
                cells = Column(
                    header[place], plain(pa.chunked_array([batch[place]])), lines, faults
                )
                found = [pc.max(days(cells)).as_py(), self._newest]
                problems.check()
                self._newest = max(filter(None, found), default=None)
            done += batch.num_rows
