"""The method of timing that the Python peers share."""

import statistics
import time
from collections.abc import Callable

WARM_UP_SECONDS = 0.4
MAX_REPETITIONS = 50
# Long cases get fewer repetitions, so that a sample takes about this long at most.
SAMPLE_SECONDS = 0.5
THROUGHPUT_SAMPLES = 5
# A latency case has one run to a sample, so it takes more samples.
LATENCY_SAMPLES = 31


def median_time(sample: Callable[[int], float], latency_samples: int, burst: int = 3) -> dict[str, float]:
    """`sample` times so many runs and gives the seconds of one. The warm-up takes `burst` at a time.

    A throughput case has no `latency_samples`.
    """
    warm = time.perf_counter() + WARM_UP_SECONDS
    estimate = sample(burst)
    while time.perf_counter() < warm:
        estimate = sample(burst)
    repetitions = 1 if latency_samples else max(1, min(MAX_REPETITIONS, int(SAMPLE_SECONDS / estimate)))
    seconds = statistics.median(sample(repetitions) for _ in range(latency_samples or THROUGHPUT_SAMPLES))
    return {"seconds": seconds, "repetitions": repetitions}
