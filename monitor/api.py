"""The Python API: fit a baseline once, then evaluate any month against it, with no database."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self, get_args

import pyarrow as pa

from monitor import clock, intake, months, rows
from monitor.analysis import dependence, points, terrain
from monitor.analysis.evaluate import PARTS, Book, evaluate
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Loans, LocalLoans
from monitor.analysis.outcomes import Sightings, label_rows
from monitor.analysis.performance import choose_cohorts
from monitor.errors import InputError
from monitor.language import speaking
from monitor.output import write_file
from monitor.result import Evaluation
from monitor.result.checks import Status
from monitor.result.record import Data, SampleKind
from monitor.result.scorecard import ModelTerrain
from monitor.result.strategy import Strategy
from monitor.scorecard.estimators import Asker, Estimator
from monitor.spec import Spec
from monitor.spec.scorecard import fillable
from monitor.spool import Spool, View

Table = Any  # a pandas, Polars, Arrow or Spark table, or the path of a file


@dataclass(frozen=True, repr=False)
class Result:
    """One month's result. `evaluation` has every figure as a typed attribute."""

    evaluation: Evaluation

    @property
    def status(self) -> Status:
        return self.evaluation.status

    def to_dict(self) -> dict[str, Any]:
        return self.evaluation.to_dict()

    def to_pdf(self, path: str | Path) -> Path:
        from monitor.report import pdf

        return write_file(Path(path), pdf.render(self.evaluation))

    def rules(self, form: str = "sql") -> str:
        """The ridges and watched regions as review rules, in "sql", "pandas" or "json"."""
        from monitor.export import rules

        return rules.written(self.evaluation, form)

    def __repr__(self) -> str:
        return f"<Result of {self.evaluation.model} for {self.evaluation.month}: {self.status}>"

    def _repr_html_(self) -> str:
        from monitor.report import html

        return html.notebook(self.evaluation)


@dataclass(frozen=True, repr=False)
class Baseline:
    """The launch sample, frozen. Make one with `Baseline.fit`."""

    launch: Launch
    types: dict[str, Any] = field(default_factory=dict)  # of a pandas frame's columns
    on_spark: Loans | None = None  # the launch loans, if they are in a cluster

    @classmethod
    def fit(
        cls,
        spec: Spec,
        launch: Table,
        *,
        as_of: date | str | None = None,
        sample: SampleKind = "unknown",
    ) -> Self:
        """`sample` says whether the model was fitted on these loans ("development") or not."""
        if not isinstance(spec, Spec):
            raise InputError(
                'Give the model first, as in Baseline.fit(Spec.load("model.toml"), …).'
            )
        if sample not in get_args(SampleKind):
            raise InputError(f'sample must be "development" or "holdout", not {sample!r}.')
        today = clock.today(spec)
        if _is_spark(launch):
            from monitor.spark import book, reading, worker

            frame = book.frame_of(launch)
            held = reading.read(spec, frame, as_of=_day(as_of), today=today, baseline=True)
            there = held.loans([worker.BASELINE])
            fitted = Launch(spec, there, sample)
            fitted.refuse_if_unfit(held.receipts[0].name)
            return cls(fitted, on_spark=there)
        delivery = intake.read_loans(spec, launch, as_of=_day(as_of), today=today, baseline=True)
        sightings = Sightings(spec)
        loans = Spool(_loans_of(spec, delivery, sightings))
        keys = _keys(spec, delivery)
        fitted = Launch(spec, LocalLoans(spec, _labelled(loans, sightings), keys), sample)
        fitted.refuse_if_unfit(delivery.name)
        return cls(fitted, dict(launch.dtypes) if hasattr(launch, "iloc") else {})

    def evaluate(
        self,
        loans: Table,
        month: str | None = None,
        *,
        outcomes: Table | None = None,
        as_of: date | str | None = None,
        only: Collection[str] | None = None,
        model: Estimator | None = None,
    ) -> Result:
        """Evaluate `month`, by default the latest finished one that has loans.

        `loans` should also hold the earlier cohorts whose outcomes are due. `as_of` is the day on
        which the statuses were seen. `only` names the parts to compute. `model` is any object
        with `predict_proba`, from which to draw the model terrains.
        """
        parts = _parts(only)
        book = self._book(loans, month, outcomes, as_of, parts, by_name=only is not None)
        evaluation = evaluate(self.launch, book, parts)
        if model is not None and "terrains" in parts:
            found = (self._terrain(x, y, model, book.loans) for x, y in terrain.pairs(self.launch))
            evaluation = evaluation.model_copy(update={"model_terrains": list(filter(None, found))})
        return Result(evaluation)

    def model_terrain(self, x: str, y: str, model: Estimator | None = None) -> ModelTerrain:
        """Partial dependence over the launch loans: of `model`, or else of the points table."""
        spec = self.launch.spec
        known = [f.name for f in points.of_model(spec)] if model is None else spec.features.names
        if not known:
            raise InputError("Give a model that has predict_proba, or name a [scorecard] table.")
        if x == y or x not in known or y not in known:
            raise InputError(f"{x!r} and {y!r} must be two of the features {', '.join(known)}.")
        if found := self._terrain(x, y, model, self.launch.loans):
            return found
        raise InputError(f"The baseline has no loans from which to draw {x!r} and {y!r}.")

    def _terrain(
        self, x: str, y: str, model: Estimator | None, loans: Loans
    ) -> ModelTerrain | None:
        with speaking(self.launch.spec.language):
            if model is None:
                return dependence.of_table(self.launch.spec, x, y, loans)
            return Asker(model, self.launch, self.types).terrain(x, y, loans)

    def terrain(
        self,
        loans: Table,
        x: str,
        y: str,
        path: str | Path,
        month: str | None = None,
        *,
        outcomes: Table | None = None,
        as_of: date | str | None = None,
    ) -> Path:
        """Draw the maps of any two features as a PDF, with the cards of their ridges."""
        from monitor.pair_files import write_terrain

        return write_terrain(
            self.launch, self._book(loans, month, outcomes, as_of), x, y, Path(path)
        )

    def strategy(
        self,
        loans: Table,
        x: str,
        y: str,
        path: str | Path | None = None,
        month: str | None = None,
        *,
        outcomes: Table | None = None,
        as_of: date | str | None = None,
        target: float | None = None,
        tiers: Sequence[float] | None = None,
    ) -> Strategy:
        """Risk tiers, cut-offs for a `target` bad rate, and review zones. `path` is XLSX or CSV."""
        from monitor.pair_files import write_strategy

        book, paths = self._book(loans, month, outcomes, as_of), [Path(path)] if path else []
        return write_strategy(self.launch, book, x, y, paths, target, tiers)

    def _book(
        self,
        loans: Table,
        month: str | None,
        outcomes: Table | None,
        as_of: date | str | None,
        parts: Collection[str] = (),
        by_name: bool = False,
    ) -> Book:
        month = None if month is None else months.parse(str(month))
        if _is_spark(loans) or _is_spark(outcomes):
            found = self._spark_book(loans, month, outcomes, as_of)
        else:
            found = self._local_book(loans, month, outcomes, as_of, parts)
            if self.on_spark is None:
                return found
        from monitor.spark import book

        return book.limited(self.launch.spec, found, self.on_spark, parts if by_name else ())

    def _spark_book(
        self, loans: Table, month: str | None, outcomes: Table | None, as_of: date | str | None
    ) -> Book:
        from monitor.spark import book, reading

        spec, today = self.launch.spec, clock.today(self.launch.spec)
        frames = book.frame_of(loans), None if outcomes is None else book.frame_of(outcomes)
        wanted = None if month is None else spec.months_used(month)
        held = reading.read(spec, *frames, as_of=_day(as_of), today=today, kept=wanted)
        month = month or months.latest_finished(held.counts, today, held.receipts[0].name)
        return book.of_month(held, month, self.launch.months)

    def _local_book(
        self,
        loans: Table,
        month: str | None,
        outcomes: Table | None,
        as_of: date | str | None,
        parts: Collection[str],
    ) -> Book:
        spec, today = self.launch.spec, clock.today(self.launch.spec)
        wanted = None if month is None else spec.months_used(month)
        deliveries = [intake.read_loans(spec, loans, as_of=_day(as_of), today=today)]
        sightings, held, keys = Sightings(spec), Spool(), []
        counts: Counter[str] = Counter()
        for batch in _loans_of(spec, deliveries[0], sightings, outcomes is not None):
            if outcomes is not None:
                keys.append(rows.loan_keys(batch, spec.recurring))
            for scored_in, part in rows.by_month(batch):
                counts[scored_in] += part.num_rows
                if wanted is None or scored_in in wanted:
                    held.add(part)
        if outcomes is not None:
            deliveries.append(intake.read_outcomes(spec, outcomes, as_of=_day(as_of), today=today))
            for chunk in deliveries[1]:
                sightings.add(chunk.outcomes)

        month = month or months.latest_finished(counts, today, deliveries[0].name)
        cohorts = choose_cohorts(spec, month, counts, self.launch.months)
        fields = _keys(spec, deliveries[0])
        unmatched = 0 if outcomes is None else sightings.unmatched(keys)
        data = Data.of_input(counts, month, [each.receipt for each in deliveries], unmatched)
        recent = spec.recent(month) if {"early", "migration"}.intersection(parts) else []
        return Book(
            month,
            LocalLoans(spec, _scored_in([month], held), fields),
            cohorts,
            LocalLoans(spec, _labelled(_scored_in(cohorts, held), sightings), fields),
            data,
            recent=LocalLoans(spec, _labelled(_scored_in(recent, held), sightings), fields),
        )

    def __repr__(self) -> str:
        return f"<Baseline of {self.launch.spec.name}: {self.launch.size.rows:,} loans>"


def _is_spark(table: Table) -> bool:
    return type(table).__module__.partition(".")[0] == "pyspark"


def _keys(spec: Spec, delivery: intake.Delivery) -> frozenset[str]:
    return frozenset(found.key for found in delivery.fields).union(fillable(spec))


def _loans_of(
    spec: Spec, delivery: intake.Delivery, sightings: Sightings, more_outcomes: bool = False
) -> Iterator[pa.RecordBatch]:
    """The delivery's loans. Its outcomes go to `sightings`, unless they settle them at once."""
    settles = not (more_outcomes or delivery.has_snapshots)
    for chunk in delivery:
        loans, seen = chunk.loans, chunk.outcomes
        loans = None if loans is None else points.fill(spec, loans)
        if settles and loans is not None and seen is not None and len(seen) == len(loans):
            loans = label_rows(spec, loans, seen)
        elif seen is not None:
            sightings.add(seen)
        if loans is not None:
            yield loans


def _scored_in(chosen: Collection[str], held: Spool) -> View:
    return View(lambda: (part for part in held if months.of(part["date"][0].as_py()) in chosen))


def _labelled(loans: Spool | View, sightings: Sightings) -> Spool | View:
    if all("outcome" in part.schema.names for part in loans):
        return loans
    return Spool(map(sightings.label, loans))


def _parts(only: Collection[str] | None) -> Collection[str]:
    parts = PARTS if only is None else [only] if isinstance(only, str) else list(only)
    if not parts or not set(parts) <= set(PARTS):
        raise InputError(f"only={only!r}: choose one or more of {', '.join(PARTS)}.")
    return parts


def _day(day: date | str | None) -> date | None:
    if isinstance(day, datetime):
        day = day.date()
    return None if day is None else months.parse_day(str(day))
