"""Runs a function on each partition of a Spark DataFrame, and brings back what it returns."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import pyarrow as pa

from monitor.errors import InputError, MonitorError

T = TypeVar("T")
Frame: TypeAlias = Any  # a Spark DataFrame, classic or Connect


def each_partition(frame: Frame, work: Callable[[Iterable[pa.RecordBatch]], T]) -> list[T]:
    """One Spark job. The answers come in the order of the partitions."""

    def answer(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        found: T | MonitorError
        try:
            found = work(batches)
        except MonitorError as error:  # raised here, it would be retried, and lose its type
            found = error
        yield pa.record_batch({"answer": pa.array([pickle.dumps(found)], pa.binary())})

    with plain_errors():
        return answers(frame.mapInArrow(answer, "answer binary"))


def answers(frame: Frame) -> list[Any]:
    """The pickles in a frame's one column. The first that is an error is raised."""
    found = [pickle.loads(row[0]) for row in frame.collect()]
    for answer in found:
        if isinstance(answer, MonitorError):
            raise answer
    return found


@contextmanager
def plain_errors() -> Iterator[None]:
    from py4j.protocol import Py4JError, Py4JJavaError
    from pyspark.errors import AnalysisException, PySparkException, PythonException

    try:
        yield
    except AnalysisException as error:
        raise InputError(f"Spark cannot read the source: {_lines(error)[0]}") from error
    except PythonException as error:
        raise MonitorError(
            f"A Spark worker failed: {_lines(error)[-1]}. Check that every worker has this "
            "version of scorecard-monitor."
        ) from error
    except (PySparkException, Py4JError, ConnectionError) as error:
        cause = error.java_exception.toString() if isinstance(error, Py4JJavaError) else error
        raise MonitorError(f"Spark failed: {_lines(cause)[0]}") from error


def _lines(error: object) -> list[str]:
    return str(error).strip().splitlines() or [type(error).__name__]
