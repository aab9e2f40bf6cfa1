"""Evaluates a month from the store, and keeps the result unless its inputs are as they were."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from monitor import clock, months
from monitor.analysis import recent
from monitor.analysis.evaluate import PARTS, TREND_MONTHS, evaluate
from monitor.analysis.launch import Launch
from monitor.errors import InputError
from monitor.jobs import baseline as baseline_jobs
from monitor.jobs.book import gather
from monitor.jobs.governance.disclosure import disclose
from monitor.jobs.restatement import reasons
from monitor.jobs.spark_source import SparkSource
from monitor.language import _, speaking
from monitor.result import Evaluation
from monitor.result.checks import Summary
from monitor.result.record import Record, SparkFacts
from monitor.store import history, models, runs, tables
from monitor.store.baselines import StoredBaseline
from monitor.store.database import Session
from monitor.store.ledger import Ledger
from monitor.store.models import Model
from monitor.store.reader import Reader
from monitor.store.runs import Run

log = logging.getLogger(__name__)

_OPEN_BASELINES = 3  # the one in force, the one before a change, and the original
_LIT_PARTS = [part for part in PARTS if part != "terrains"]


@dataclass(frozen=True)
class Ran:
    run: Run  # the month's newest version
    added: bool
    purged: bool = False  # rows that it used are gone, so it can have no further version


def months_to_run(session: Session, name: str, runner: "Runner | None" = None) -> list[str]:
    """From the first month that has loans to the latest finished one, gaps included."""
    model = models.get(session, name)
    if spark := (runner or Runner()).spark(session, model):
        with_loans = spark.months(model.spec)
    else:
        ledger = Ledger.read(session, model)
        reader = Reader(session, model, ledger)
        with_loans = [month for month in ledger.months if reader.has_loans(month)]
    last = months.latest_finished(with_loans, clock.today(model.spec, session.now), name)
    return months.between(with_loans[0], last)


def refuse_unless_begun(session: Session, model: Model, month: str) -> None:
    if month > months.of(clock.today(model.spec, session.now)):
        raise InputError(f"{month} has not begun, so there is nothing to evaluate.")


class Runner:
    """Keeps baselines and Spark sources open, so that a series of months reads them once."""

    def __init__(self) -> None:
        self._opened: dict[object, Launch] = {}
        self._sources: dict[object, SparkSource] = {}

    def spark(
        self, session: Session, model: Model, recorded: SparkFacts | None = None
    ) -> SparkSource | None:
        """The model's source, if it is in Spark; or the one that a run `recorded`."""
        found = SparkSource.of(session, model, recorded)
        return found and self._sources.setdefault((found.loans, found.outcomes), found)

    def launch(self, session: Session, model: Model, baseline: StoredBaseline) -> Launch:
        identity = model.id, model.version, baseline.version, baseline.created_at
        launch = self._opened.pop(identity, None)
        self._opened = dict(list(self._opened.items())[1 - _OPEN_BASELINES :])
        self._opened[identity] = launch or baseline_jobs.open_launch(session, model, baseline)
        return self._opened[identity]

    def run(self, session: Session, name: str, month: str) -> Ran:
        """Under the model's newest model file and baseline."""
        model = models.hold(session, name)
        refuse_unless_begun(session, model, month)
        baseline = baseline_jobs.current(session, model)
        unfinished = baseline.facts.outcomes in baseline_jobs.UNFINISHED
        if unfinished or baseline.model_version != model.version:
            launch = self.launch(session, model, baseline)
            baseline = baseline_jobs.completed(session, model, baseline, launch)
        return self.run_under(session, model, baseline, month)

    def run_under(
        self,
        session: Session,
        model: Model,
        baseline: StoredBaseline,
        month: str,
        *,
        for_early_inputs: bool = True,
    ) -> Ran:
        """The caller holds the model's lock.

        Without `for_early_inputs`, only the month's loans or matured cohorts call for a version.
        """
        ledger, versions = Ledger.read(session, model), runs.every(session, model, month)
        before = versions[-1].record if versions else None
        same_terms = before is not None and (before.model_sha256, before.baseline_version) == (
            model.spec.fingerprint,
            baseline.version,
        )
        used, spark = model.spec.months_used(month), self.spark(session, model)
        facts = spark.facts(model.spec, month) if spark else None
        # A month that has left a Spark source altogether has been purged there.
        had = before.spark.months if before and before.spark else []
        gone = sorted((set(had) - set(facts.months) if facts else ledger.purged) & set(used))
        stored = before and not (spark or before.spark)
        if before and stored and same_terms and not ledger.changes(used, before.last_load):
            return Ran(versions[-1], added=False, purged=bool(gone))
        if before and gone:
            said = "%s: %s is not restated, since the rows of %s were purged."
            log.warning(said, model.name, month, months.span(gone))
            return Ran(versions[-1], added=False, purged=True)
        if month in gone:
            raise InputError(f"The rows of {month} were purged, so it cannot be evaluated.")

        earlier = runs.before(session, model, month, TREND_MONTHS)
        gathered = gather(session, model, baseline, ledger, month, earlier, spark)
        digests = gathered.loans_digest, gathered.cohorts_digest
        if before and same_terms and before.loans_digest == gathered.loans_digest:
            both = before.cohorts_digest, gathered.cohorts_digest
            was, now = both if for_early_inputs else map(recent.without_digest, both)
            if was == now:
                return Ran(versions[-1], added=False)

        record = _record(session, model, baseline, ledger, digests, earlier, facts)
        if before:
            with speaking(model.spec.language):
                changes = reasons(session, model, baseline, ledger, month, before, record)
            record = record.model_copy(update={"changes": changes})
        evaluation = evaluate(self.launch(session, model, baseline), gathered.book)

        def under(other: Model, other_baseline: StoredBaseline) -> Summary:
            if spark:
                with speaking(model.spec.language):
                    unread = _("The Spark source cannot be read under that model file.")
                spark.read_discreetly(other.spec, unread)
            book = gather(session, other, other_baseline, ledger, month, earlier, spark).book
            return evaluate(self.launch(session, other, other_baseline), book, _LIT_PARTS).summary

        governance = disclose(session, model, baseline, evaluation, under)
        head = "{}:{}".format(*history.head(session))
        record = record.model_copy(update={"governance": governance, "chain_head": head})
        stamped = evaluation.model_copy(update={"version": len(versions) + 1, "record": record})
        _append(session, model, stamped)
        return Ran(runs.get(session, model, month), added=True)


def _record(
    session: Session,
    model: Model,
    baseline: StoredBaseline,
    ledger: Ledger,
    digests: tuple[str, str],
    earlier: Sequence[Run],
    spark: SparkFacts | None,
) -> Record:
    return Record(
        created_at=session.now,
        created_by=session.actor,
        model_version=model.version,
        model_sha256=model.spec.fingerprint,
        baseline_version=baseline.version,
        last_load=ledger.last,
        loans_digest=digests[0],
        cohorts_digest=digests[1],
        earlier_runs={run.month: run.version for run in earlier},
        changes=[],
        spark=spark,
    )


def _append(session: Session, model: Model, evaluation: Evaluation) -> None:
    result = evaluation.to_dict()
    history.append(
        session,
        tables.runs,
        f"Ran {evaluation.month}, version {evaluation.version}: {evaluation.status}",
        model_id=model.id,
        month=evaluation.month,
        version=evaluation.version,
        status=evaluation.status,
        record=result["record"],
        summary=evaluation.summary.model_dump(mode="json"),
        result=result,
    )
