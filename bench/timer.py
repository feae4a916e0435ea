"""How Python's calls are timed, as support/timer.hpp times those of C++."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

clock = time.perf_counter  # On one thread of a busy machine, time.process_time is steadier.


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
        start = clock()
        result = call()
        seconds.append(clock() - start)
        inspect(result)
        if len(seconds) > repeats:
            return best_after_warm_up(seconds), result
        del result


def time_in_turns(calls: Sequence[Callable[[], object]], rounds: int, batch: int = 1) -> list[float]:
    """Each call's best seconds. They take turns, so that a slow spell hits all. Brief ones go in batches."""

    def mean_of_batch(call: Callable[[], object]) -> float:
        start = clock()
        for _ in range(batch):
            call()
        return (clock() - start) / batch

    seconds = [[mean_of_batch(call) for call in calls] for _ in range(rounds)]
    return [min(own) for own in zip(*seconds, strict=True)]
