"""Holding a measurement to the figure that the Performance page publishes."""

import re
import sys
from pathlib import Path

# Timings move this much between runs and machines.
_SLOWER = 1.3
_PAGE = Path(__file__).parents[1] / "book/reference/performance.md"
_missed = []


def published(*words, cell=0):
    """Read a figure from the page, which is the one place where it is written.

    It is the first number after all the ``words``, of which the first stand on the page
    only once. In a table, it is ``cell`` cells further along the row.
    """
    text = _PAGE.read_text()
    if text.count(words[0]) != 1:
        raise LookupError(f"{words[0]!r} is on the page {text.count(words[0])} times.")
    for each in words:
        text = text[text.index(each) + len(each) :]
    place = text.partition("\n")[0].split("|")[cell]
    return float(re.search(r"\d[\d,]*(\.\d+)?", place)[0].replace(",", ""))


def published_row(label, n_cells=4):
    return [published(label, cell=cell) for cell in range(n_cells)]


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
