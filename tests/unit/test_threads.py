import threading
import time

import pytest

from monitor import threads
from monitor.language import _, speaking


def always(_item):
    return True


def test_results_keep_their_order_and_few_items_are_held():
    taken = []

    def items():
        for number in range(30):
            taken.append(number)
            yield number

    def slow_when_even(number):
        time.sleep(0.002 * (number % 2 == 0))
        return number

    for place, result in enumerate(threads.in_parallel(slow_when_even, items(), always)):
        assert result == place >= len(taken) - threads.WORKERS - 1
    assert place == 29


def test_small_items_need_no_thread():
    found = threads.in_parallel(lambda _n: threading.get_ident(), [1, 9, 1], lambda n: n > 5)
    assert [ident == threading.get_ident() for ident in found] == [True, False, False]


def test_a_thread_speaks_the_callers_language():
    with speaking("zh"):
        assert list(threads.in_parallel(_, ["missing"], always)) == [_("missing")] != ["missing"]


def test_errors_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(threads.in_parallel(lambda n: 1 / n, [1, 0], always))
    with pytest.raises(ZeroDivisionError), threads.meanwhile(lambda: 1 / 0):
        pass
