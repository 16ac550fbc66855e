"""Holding a measurement to the figure that the Performance page publishes."""

import sys

# Timings move this much between runs and machines.
_SLOWER = 1.3
_missed = []


def hold(name, value, published, within=0.02):
    """An error or a share must stay near its figure, on both sides."""
    _report(name, value, f"{published} ± {within}", abs(value - published) <= within)


def hold_cost(name, value, published):
    """A ratio of times, or a size, may fall but must not grow."""
    _report(name, value, f"about {published} at most", value <= _SLOWER * published)


def hold_speed_up(name, value, published):
    _report(name, value, f"about {published} at least", value >= published / _SLOWER)


def hold_limit(name, value, limit):
    _report(name, value, f"at most {limit}", value <= limit)


def fail_on_a_miss():
    if _missed:
        sys.exit(f"These published figures do not hold: {_missed}")


def _report(name, value, claim, holds):
    print(
        f"{name}: {value:.4g} ({claim}: {'holds' if holds else 'MISSED'})", flush=True
    )
    if not holds:
        _missed.append(name)
