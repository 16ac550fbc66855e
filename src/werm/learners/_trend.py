"""A straight line along the columns that drift in a series."""

import numpy as np

from werm._inputs.fading import fade_in
from werm._inputs.types import Array

# A column joins the line as its slope grows between these numbers of standard errors.
_SURE = 4, 8
_MOST_TERMS = 20
# A column drifts if this share of the rows, and this many, leave the earlier range.
_DRIFTING_SHARE = 0.03
_DRIFTING_ROWS = 25
# That verdict fades in between these multiples of the number that is needed.
_DRIFTING = 0.6, 1.4


def drifting(codes: Array) -> Array:
    """Say for each column how surely later rows keep leaving the earlier range.

    In ten runs of shuffled rows, about six rows would do so by chance.
    """
    first, *runs = np.array_split(codes, min(10, len(codes)))
    low = np.fmin.reduce(first)
    high = np.fmax.reduce(first)
    n_outside = np.zeros(codes.shape[1])
    for run in runs:
        n_outside += ((run < low) | (run > high)).sum(axis=0)
        low = np.fmin(low, np.fmin.reduce(run))
        high = np.fmax(high, np.fmax.reduce(run))
    least_rows = min(_DRIFTING_ROWS, len(codes) / 2)
    needed = max(_DRIFTING_SHARE * len(codes), least_rows)
    return fade_in(n_outside / needed, *_DRIFTING)


def sure_slopes(columns: Array, y: Array, weights: Array) -> Array:
    """Return least-squares slopes, which are 0 for columns that y may well ignore.

    The columns join one at a time. Each moves the slopes towards the least-squares fit
    that includes it, as far as it and all before it are sure.
    """
    root = np.sqrt(weights)[:, np.newaxis]
    both = np.column_stack([columns, y])
    centred = (both - np.average(both, axis=0, weights=weights)) * root
    left = centred.copy()
    chosen = []
    slopes = np.zeros(columns.shape[1])
    fitted = np.zeros(columns.shape[1])
    sureness = 1.0
    least = 1e-10 * np.square(centred).sum(axis=0)
    for n_free in range(len(y) - 2, max(0, len(y) - 2 - _MOST_TERMS), -1):
        sizes = np.square(left).sum(axis=0)
        gains = (left[:, -1] @ left) ** 2 / np.where(sizes > least, sizes, np.inf)
        best = gains[:-1].argmax()
        noise = max(sizes[-1] - gains[best], least[-1]) / n_free
        evidence = np.sqrt(gains[best] / noise) if noise else 0.0
        sureness = min(sureness, fade_in(evidence, *_SURE))
        if not sureness:
            break
        chosen.append(best)
        left -= np.outer(left[:, best], left[:, best] @ left / sizes[best])
        before = fitted.copy()
        fitted[chosen] = np.linalg.lstsq(centred[:, chosen], centred[:, -1])[0]
        slopes += sureness * (fitted - before)
    return slopes
