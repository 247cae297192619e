"""How every library is timed. It imports none of them, so that any Python can run it."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any


def median_seconds(
    call: Callable[..., Any],
    inputs: Sequence[Any],
    wait: Callable[[Any], object],
    batch_seconds: float = 0.04,
) -> float:
    """The median of five batches, each of which ends in a wait. A long call is timed twice."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            results = call(*inputs)
        wait(results)
        return (time.perf_counter() - start) / count

    once = min(batch(1), batch(1))
    if once > 10 * batch_seconds:
        return once
    count = 1 + int(batch_seconds / batch(1 + int(batch_seconds / 10 / once)))
    return statistics.median(batch(count) for _ in range(5))
