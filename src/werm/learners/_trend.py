"""A straight line along the columns that drift in a series."""

import numpy as np

from werm._inputs.types import Array

# A column joins the line if its slope is this many standard errors from 0.
_SURE = 6
_MOST_TERMS = 20
# A column drifts if this share of the rows, and this many, leave the earlier range.
_DRIFTING_SHARE = 0.03
_DRIFTING_ROWS = 25


def drifting(codes: Array) -> Array:
    """Mark the columns in which later rows keep leaving the range of earlier ones.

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
    return n_outside > max(_DRIFTING_SHARE * len(codes), least_rows)


def sure_slopes(columns: Array, y: Array, weights: Array) -> Array:
    """Return least-squares slopes, which are 0 for columns that y may well ignore.

    The columns join one at a time, for as long as the best of the rest is sure.
    """
    root = np.sqrt(weights)[:, np.newaxis]
    both = np.column_stack([columns, y])
    centred = (both - np.average(both, axis=0, weights=weights)) * root
    left = centred.copy()
    chosen = []
    least = 1e-10 * np.square(centred).sum(axis=0)
    for n_free in range(len(y) - 2, max(0, len(y) - 2 - _MOST_TERMS), -1):
        sizes = np.square(left).sum(axis=0)
        gains = (left[:, -1] @ left) ** 2 / np.where(sizes > least, sizes, np.inf)
        best = gains[:-1].argmax()
        noise = max(sizes[-1] - gains[best], least[-1]) / n_free
        if gains[best] <= _SURE**2 * noise:
            break
        chosen.append(best)
        left -= np.outer(left[:, best], left[:, best] @ left / sizes[best])
    slopes = np.zeros(columns.shape[1])
    slopes[chosen] = np.linalg.lstsq(centred[:, chosen], centred[:, -1])[0]
    return slopes
