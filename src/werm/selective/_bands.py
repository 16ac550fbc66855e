"""Conformal quantiles of scores, in bands of confidence."""

import math

import numpy as np

from werm._fitting.confidence import weighted_quantile
from werm._inputs.types import Array

# Where to cut for each number of bands. Narrow ends let the level hold on the rows
# that are acted on, and on those that are passed over.
_CUTS = {2: [0.5], 3: [0.3, 0.7]}
# A band with only the least number of rows would rest on its two most extreme ones.
_ROWS_OVER_LEAST = 5


def rows_needed(level: float) -> int:
    """Return the fewest rows from which both tails get a finite limit."""
    return math.ceil(round(2 / (1 - level), 9)) - 1


def check_enough_rows(n_rows: int, level: float) -> None:
    if n_rows < rows_needed(level):
        raise ValueError(
            f"level={level:g} needs at least {rows_needed(level)} calibration rows; "
            f"got n_samples={n_rows}. Lower the level or supply more data."
        )


def calibrate_bands(
    scores: Array, confidence: Array, counts: Array, level: float
) -> tuple[Array, Array]:
    """Return the edges between the bands, and each band's two limits."""
    n_rows = len(scores)
    check_enough_rows(n_rows, level)
    n_bands = min(max(_CUTS), n_rows // (_ROWS_OVER_LEAST * rows_needed(level)))
    edges = _edges(confidence, n_bands, rows_needed(level))
    band, limits = edges.searchsorted(confidence), []
    for number, top in enumerate([*edges, np.inf]):
        # Had the new row helped to place the edges, the row on this band's top edge
        # might have fallen in the next. Covering both cases keeps the guarantee exact.
        cases = [band == number]
        if np.count_nonzero(confidence == top) == 1:
            cases.append(cases[0] & (confidence < top))
        low, high = np.transpose(
            [limits_of(scores[c], counts[c], level) for c in cases]
        )
        limits.append([low.min(), high.max()])
    return edges, np.array(limits)


def cover_common_value(
    limits: Array, band: Array, scores: Array, y: Array, level: float
) -> Array:
    """Widen each band in which one value of y, such as 0, reaches the level alone.

    A limit that cuts through those rows has many of them just inside it. They would
    all fall outside together if the final model differed a little from its folds'.
    """
    limits = limits.copy()
    for number in np.unique(band):
        inside = band == number
        common = inside & (y == np.median(y[inside]))
        if common.sum() >= level * inside.sum():
            covered = np.append(limits[number], scores[common])
            limits[number] = covered.min(), covered.max()
    return limits


def _edges(confidence: Array, n_bands: int, least: int) -> Array:
    """Cut into bands, or fewer if ties would leave one with too few rows."""
    for count in range(n_bands, 1, -1):
        edges = np.unique(weighted_quantile(confidence, _CUTS[count], None))
        edges = edges[edges < confidence.max()]
        if np.bincount(edges.searchsorted(confidence)).min() > least:
            return edges
    return np.array([])


def limits_of(scores: Array, counts: Array, level: float) -> tuple[float, float]:
    n_rows = len(scores)
    rank = math.ceil(round((n_rows + 1) * (1 + level) / 2, 9))
    share = (rank - 0.5) / n_rows
    low, high = (weighted_quantile(sign * scores, share, counts) for sign in (-1, 1))
    return -float(low), float(high)
