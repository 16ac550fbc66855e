"""Timing two pieces of work against each other, and reporting against a target."""

import time


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_times(*works, repeats=3):
    """Take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[timed(work)[0] for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def report(name, value, *, at_most=None, at_least=None):
    met = value <= at_most if at_least is None else value >= at_least
    target = f"at most {at_most}" if at_least is None else f"at least {at_least}"
    print(f"{name}: {value:.3f} ({target}: {'met' if met else 'MISSED'})", flush=True)
