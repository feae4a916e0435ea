"""How Python's calls are timed, as support/timer.hpp times those of C++."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def best_after_warm_up(seconds: list[float]) -> float:
    """With no repeats, that is the warm-up's time."""
    return min(seconds[1:] or seconds)


def time_calls(
    repeats: int, call: Callable[[], T], inspect: Callable[[T], object] = lambda result: None
) -> tuple[float, T]:
    """The best seconds, and the last result.

    `call` must wait for its work. What it returns is inspected and freed off the clock, before the next call.
    """
    seconds: list[float] = []
    while True:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
        inspect(result)
        if len(seconds) > repeats:
            return best_after_warm_up(seconds), result
        del result
