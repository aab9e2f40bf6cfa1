"""Stores loans and outcomes, and withdraws a mistaken load."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from monitor import clock, intake
from monitor.errors import InputError
from monitor.jobs.registry import required_reason
from monitor.store import history, models, row_tables, tables
from monitor.store.database import Session
from monitor.store.ledger import Contents, Kind, Ledger, Load
from monitor.store.models import Model
from monitor.store.writer import LoadWriter

Progress = Callable[[int], object]  # is told how many more rows are done

SEARCHED_BYTES, SEARCHED_ROWS = 160 << 20, 15 << 16  # how much may join a search's first chunk


@dataclass(frozen=True)
class Loaded:
    number: int | None  # None when it had all been loaded before
    contents: Contents


def load(
    session: Session,
    name: str,
    source: intake.Source,
    *,
    outcomes: bool = False,
    as_of: date | None = None,
    source_name: str | None = None,
    progress: Progress | None = None,
) -> Loaded:
    model = models.hold(session, name)
    if model.spec.source.on_spark:
        raise InputError(
            f"{name} is evaluated in Spark, so rows stored here would never be used. "
            "Add them to its Spark source."
        )
    read = intake.read_outcomes if outcomes else intake.read_loans
    today = clock.today(model.spec, session.now)
    delivery = read(model.spec, source, as_of=as_of, today=today, name=source_name)
    return store(session, model, "outcomes" if outcomes else "loans", delivery, progress)


def store(
    session: Session,
    model: Model,
    kind: Kind,
    delivery: intake.Delivery,
    progress: Progress | None,
    through: Callable[[intake.Chunk], intake.Chunk] = lambda chunk: chunk,
) -> Loaded:
    """Write a delivery as the model's next load, passing each chunk `through` on the way."""
    writer = LoadWriter(session, model, kind)
    for chunk in map(through, _gathered(iter(delivery), writer)):
        if chunk.loans is not None and chunk.loan_hashes is not None:
            writer.add_loans(chunk.loans, chunk.loan_hashes)
        if chunk.outcomes is not None and chunk.outcome_hashes is not None:
            writer.add_outcomes(chunk.outcomes, chunk.outcome_hashes, chunk.loans)
        if progress:
            progress(len(chunk.loans or chunk.outcomes or ()))
    receipt = delivery.receipt
    contents = writer.contents(receipt, [field.key for field in delivery.fields])
    description = f"Load {writer.number}: {receipt.rows:,} rows of {kind} from {receipt.name}"
    return Loaded(writer.number if writer.finish(contents, description) else None, contents)


def _gathered(chunks: Iterator[intake.Chunk], writer: LoadWriter) -> Iterator[intake.Chunk]:
    """Ids in no order make each search a scan of the history, so many chunks then share one."""
    for chunk in chunks:
        first = chunk.loans or chunk.outcomes
        if first is not None and writer.needs_search(first):
            chunk = chunk.joined(_enough_for_a_search(chunks))
        yield chunk


def _enough_for_a_search(chunks: Iterator[intake.Chunk]) -> Iterator[intake.Chunk]:
    count = size = 0
    while count < SEARCHED_ROWS and size < SEARCHED_BYTES and (chunk := next(chunks, None)):
        sides = [side for side in (chunk.loans, chunk.outcomes) if side is not None]
        count, size = count + max(map(len, sides)), size + sides[0].nbytes
        yield chunk


def void(session: Session, name: str, number: int, reason: str | None) -> Load:
    """Withdraw a load. Its rows stay stored, and those that it corrected stand again."""
    model = models.hold(session, name)
    ledger = Ledger.read(session, model)
    withdrawn = next((load for load in ledger.standing if load.number == number), None)
    if withdrawn is None:
        problem = (
            "is already withdrawn"
            if number in ledger.withdrawn
            else "is not a load of loans or outcomes"
        )
        raise InputError(f"Load {number} of {name} {problem}. See: monitor model show {name}")
    reason = required_reason(reason, "Withdrawing a load")
    history.append(
        session,
        tables.loads,
        f"Withdrew load {number}: {reason}",
        model_id=model.id,
        number=ledger.last + 1,
        kind="void",
        contents={},
        repeats={},
        voids=number,
        reason=reason,
    )
    row_tables.refresh_view(session, model)
    return withdrawn
