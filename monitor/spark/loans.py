"""`Loans` whose counts are Spark jobs."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa

from monitor.analysis.loans import Batch, LocalLoans
from monitor.spark import blocks, bounds, cluster
from monitor.spark.cluster import Frame
from monitor.spec import Spec

T = TypeVar("T")


@dataclass
class SparkLoans:
    spec: Spec
    keys: frozenset[str]
    parts: int
    gather: Callable[[], Frame]  # their blocks, a part to a partition; called at the first count
    moved: float = field(default=0.0, init=False)  # the most that rounding has moved a share

    @cached_property
    def _frame(self) -> Frame:
        with cluster.plain_errors():
            return self.gather()

    def map(self, count: Callable[[Batch], T]) -> Iterable[T]:
        spec, steps = self.spec, bounds.steps_for(self.parts)
        kept = {0.0}.union(*spec.features.special.values())

        def work(batches: Iterable[pa.RecordBatch]) -> tuple[bytes, float] | None:
            loans = blocks.joined(batches)
            return None if loans is None else bounds.packed(count(Batch(spec, loans)), steps, kept)

        counts: list[T] = []
        categories: set[str] = set()
        for packed, moved in filter(None, cluster.each_partition(self._frame, work)):
            self.moved = max(self.moved, moved)
            counts.append(counted := pickle.loads(packed))
            if isinstance(counted, Counter):
                categories.update(counted)
                bounds.refuse_many_categories(categories)
        return counts

    def __reduce__(self) -> tuple[Any, ...]:
        """A count may ask its loans for their `keys`. A Spark frame cannot travel with it."""
        return LocalLoans, (self.spec, None, self.keys)
