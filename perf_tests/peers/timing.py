# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The method of perf_tests/harness/harness.cpp."""

import math
import statistics
import time
from collections.abc import Callable

SHORTEST_SAMPLE = 1e-3
MOST_SAMPLES = 15

Action = Callable[[], object]


def median_seconds(call: Action, fence: Action, budget_ms: int) -> float:
    """Seconds a call: the median over batches that are long enough to hide the fence."""

    def time_batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        fence()
        return time.perf_counter() - start

    fence()
    calls = 1
    while (sample := time_batch(calls)) < SHORTEST_SAMPLE:
        calls = math.ceil(calls * min(1.2 * SHORTEST_SAMPLE / sample, 100))
    count = int(min(1e-3 * budget_ms / sample, MOST_SAMPLES)) | 1
    return statistics.median([sample] + [time_batch(calls) for _ in range(count - 1)]) / calls


def net_seconds(call: Action, restore: Action, fence: Action, budget_ms: int) -> float:
    """For a call that gets cheaper on its own output, so that `restore` must come before it."""
    both = median_seconds(lambda: (restore(), call()), fence, budget_ms)
    restoring = median_seconds(restore, fence, budget_ms)
    return both - restoring if restoring < both else both
