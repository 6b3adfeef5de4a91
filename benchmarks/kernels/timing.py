"""Times a launch."""

import statistics
import time

ROUND_SECONDS = 0.15
REST_SECONDS = 0.05  # For the last runtime's threads to stop spinning.


def one_round(launch):
    time.sleep(REST_SECONDS)
    times = []
    while sum(times) < ROUND_SECONDS or len(times) < 3:
        start = time.perf_counter()
        launch()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
