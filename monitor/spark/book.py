"""A month's `Book` from loans in the cluster, and what its result must say about that."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from monitor.analysis.evaluate import Book
from monitor.analysis.loans import Loans
from monitor.analysis.performance import choose_cohorts
from monitor.errors import InputError
from monitor.language import _
from monitor.result.record import Data
from monitor.spark.cluster import Frame
from monitor.spark.loans import SparkLoans
from monitor.spark.reading import Held
from monitor.spec import Spec


def frame_of(table: Any) -> Frame:
    if not type(table).__module__.startswith("pyspark"):
        raise InputError("Give the loans and the outcomes both as Spark frames, or neither.")
    frame = table.to_spark() if "pyspark.pandas" in type(table).__module__ else table
    if not hasattr(type(frame), "mapInArrow") or frame.isStreaming:
        raise InputError("Give a Spark DataFrame that is no stream, such as spark.table(name).")
    return frame


def of_month(held: Held, month: str, in_baseline: Collection[str]) -> Book:
    cohorts = choose_cohorts(held.spec, month, held.counts, in_baseline)
    loans = held.loans([month])
    matured = loans if cohorts == [month] else held.loans(cohorts)
    data = Data.of_input(held.counts, month, held.receipts, held.unmatched)
    return Book(month, loans, cohorts, matured, data, recent=held.loans(held.spec.recent(month)))


def limited(
    spec: Spec, book: Book, launch: Loans | None = None, asked: Collection[str] = ()
) -> Book:
    """Without the parts that would bring accounts to the driver, and with notes on what differs.

    `launch` is the baseline's loans if they are in the cluster; `asked`, parts wanted by name.
    """
    early = spec.outcome and spec.outcome.early
    if spec.recurring and (early or {"early", "migration"}.intersection(asked)):
        raise InputError(
            f"Early warnings and grade migration follow single accounts of a {spec.kind} model, "
            "which Spark does not send back. Remove them from only= and [[outcome.early]], or "
            "give these loans as a file."
        )

    def notes() -> Iterator[str]:
        if spec.recurring:
            yield _(
                "Early warnings and migration between grades were not computed, because they "
                "follow single accounts, which stay in the Spark cluster."
            )
        used = launch, book.loans, book.matured, book.recent
        if moved := max((each.moved for each in used if isinstance(each, SparkLoans)), default=0):
            # Each figure compares two distributions, and both may have moved.
            yield _(
                "On Spark, columns with very many distinct values were rounded. Each AUC and KS "
                "is within {bound} of its exact value, and each Gini within twice that."
            ).format(bound=_rounded_up(2 * moved))

    return replace(book, recent=None if spec.recurring else book.recent, notes=notes)


def _rounded_up(bound: float) -> str:
    places = 1 - math.floor(math.log10(bound))
    return f"{math.ceil(bound * 10**places) / 10**places:.{places}f}"
