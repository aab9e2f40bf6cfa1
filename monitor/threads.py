"""Keeps a second core busy. Arrow, numpy and the database's drivers all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

WORKERS = min(os.cpu_count() or 1, 4)  # each holds a batch, so memory grows with them


def ahead(items: Iterator[T]) -> Iterator[T]:
    """The same items, none of which is None. They are made in another thread, one ahead."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


@contextmanager
def meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Do `work` in another thread while the block runs."""
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(work)
        yield
        done.result()


def in_parallel(
    work: Callable[[T], R], items: Iterable[T], is_large: Callable[[T], bool]
) -> Iterator[R]:
    """`map`, in threads from the first large item on. Results keep their order."""
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        for item in items:
            if not pending and not is_large(item):
                yield work(item)
                continue
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
