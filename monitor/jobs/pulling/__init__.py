"""Reads what is new in a model's sources."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from monitor.errors import InputError, MonitorError
from monitor.jobs.loading import Loaded
from monitor.jobs.pulling import files, query, storing
from monitor.jobs.pulling.warehouse import SourceFailed
from monitor.jobs.spark_source import SparkSource
from monitor.store import attempts, models, pulls
from monitor.store.database import Database, Session
from monitor.store.ledger import SIDES, Side
from monitor.store.models import Model


@dataclass(frozen=True)
class Problem:
    summary: str  # quotes nothing of the input
    error: MonitorError


@dataclass
class Pulled:
    loaded: list[Loaded] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)  # files that may still be being written
    in_spark: str | None = None  # what a Spark source holds. It is checked, and nothing is stored
    first_month: str | None = None  # of those loans


def has_sources(model: Model) -> bool:
    return bool(model.spec.source.loans or model.spec.source.outcomes)


def unread_files(session: Session, model: Model) -> list[files.Dropped]:
    return [file for side in SIDES for file in files.unread(session, model, side)]


def pull(
    database: Database,
    name: str,
    *,
    now: datetime | None = None,
    actor: str | None = None,
    full: bool = False,
    queries: bool = True,
    spark: SparkSource | None = None,
) -> Pulled:
    """Each file or query is a transaction of its own, so one that is bad stops no other.

    The caller holds the model's turn, and records the attempt.
    """
    with database.session(actor, now) as session:
        model, now = models.get(session, name), session.now
        if not has_sources(model):
            raise InputError(f"{name} has no source. Add [source.loans] to its model file.")
        sides = [side for side in SIDES if getattr(model.spec.source, side)]
        for side in sides if full else ():
            pulls.forget(session, model, side)
        spark = spark or SparkSource.of(session, model)
    if spark:
        return _check(spark, model)
    pulled = Pulled()

    def attempt(what: str, read: Callable[[Session, Model], Loaded | None]) -> None:
        try:
            with database.session(actor, now) as session:
                loaded = read(session, models.hold(session, name))
        except (InputError, SourceFailed) as error:
            pulled.problems.append(Problem(f"{what} could not be read.", error))
        else:
            pulled.loaded += [loaded] if loaded else []

    def read_side(side: Side) -> None:
        source = getattr(model.spec.source, side)
        if source.query:
            if queries:
                attempt(f"The query for {side}", query.Query(side, source).pull)
            return
        if missing := files.missing_folder(model, source.files):
            cure = f"{missing} is not a folder. Create or mount it, or correct source.{side}.files."
            pulled.problems.append(Problem(f"The folder of {side} is missing.", InputError(cure)))
        with database.session(actor, now) as session:
            dropped = files.unread(session, model, side)
        for file in dropped:
            if file.is_settled(now):
                attempt(f"The file {file.name}", file.pull)
            else:
                pulled.unsettled.append(file.name)

    for side in sides:
        read_side(side)
    return pulled


def _check(spark: SparkSource, model: Model) -> Pulled:
    try:
        first = min(spark.months(model.spec), default=None)
    except MonitorError as error:
        return Pulled(problems=[Problem("The Spark source could not be read.", error)])
    return Pulled(in_spark=spark.summary(model.spec), first_month=first)


def record(session: Session, model: Model, pulled: Pulled) -> str:
    """Enter the pull among the attempts, and return its summary."""
    if not pulled.problems:
        said = pulled.in_spark or storing.summary(pulled.loaded)
        attempts.record(session, model, "pull", "done", said, month=pulled.first_month)
        return said
    summaries = [problem.summary for problem in pulled.problems]
    more = f" Nor could {len(summaries) - 5} more." if len(summaries) > 5 else ""
    for_a_person = any(isinstance(problem.error, InputError) for problem in pulled.problems)
    outcome: attempts.Outcome = "rejected" if for_a_person else "failed"
    said = " ".join(summaries[:5]) + more
    detail = "\n".join(str(problem.error) for problem in pulled.problems[:5])
    attempts.record(session, model, "pull", outcome, said, detail=detail)
    return said
