"""Timing pieces of work against each other."""

import time


def timed(work, clock=time.perf_counter):
    start = clock()
    result = work()
    return clock() - start, result


def best_times(*works, repeats=3, clock=time.perf_counter):
    """Take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[timed(work, clock)[0] for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]
