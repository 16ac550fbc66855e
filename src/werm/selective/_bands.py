"""Conformal quantiles of scores, in bands of confidence."""

import math

import numpy as np
import pandas as pd

from werm._inputs.bins import weighted_quantile
from werm._inputs.fading import fade_in
from werm._inputs.sample import Sample
from werm._inputs.types import Array
from werm.selective._counting import Counting, countings_of, name_of_draws

# Where to cut for each number of bands. Narrow ends let the level hold on the rows
# that are acted on, and on those that are passed over.
_CUTS = {2: [0.5], 3: [0.3, 0.7]}
# A band with only the least number of rows would rest on its two most extreme ones.
_ROWS_OVER_LEAST = 5
# Within this share of one band's rows from a change in the number of bands, the limits
# of both numbers count.
_HANDOVER = 0.5


def rows_needed(level: float) -> int:
    """Return the fewest rows from which both tails get a finite limit."""
    return math.ceil(round(2 / (1 - level), 9)) - 1


def check_enough(sample: Sample, level: float) -> None:
    counting = countings_of(sample)[0]
    draws = name_of_draws(sample)
    if counting.size < rows_needed(level):
        raise ValueError(
            f"level={level:g} needs at least {rows_needed(level)} calibration {draws}; "
            f"got {counting.size:.0f} (n_samples={len(counting.draws)}). Lower the "
            "level or supply more data."
        )


def calibrate_bands(
    scores: Array,
    confidence: Array,
    weights: Array,
    countings: list[Counting],
    level: float,
) -> tuple[Array, Array]:
    """Return the edges between the bands, and each band's two limits.

    More rows get more bands. So that one row cannot change every interval, the limits
    first widen to take in those of the next number of bands, and then narrow to those.
    All along they hold one valid set of limits, which keeps the guarantee.
    """
    draws = countings[0].draws
    least = rows_needed(level)
    room = (draws.max() + 1) / (_ROWS_OVER_LEAST * least)

    def cut_into(n_bands: int) -> tuple[Array, Array]:
        edges = _edges(confidence, draws, least, n_bands)
        return edges, _band_limits(scores, confidence, weights, countings, level, edges)

    edges, limits = cut_into(min(int(room), max(_CUTS)))
    change = round(room)
    nearness = 1 - fade_in(abs(room - change), 0, _HANDOVER)
    if change not in _CUTS or not nearness:
        return edges, limits
    other_edges, other = cut_into(change if room < change else change - 1)
    all_edges = np.union1d(edges, other_edges)
    tops = np.append(all_edges, np.inf)
    own = limits[edges.searchsorted(tops)]
    other = other[other_edges.searchsorted(tops)]
    widening = (other - own).clip([-np.inf, 0], [0, np.inf])
    return all_edges, own + nearness * widening


def _band_limits(
    scores: Array,
    confidence: Array,
    weights: Array,
    countings: list[Counting],
    level: float,
    edges: Array,
) -> Array:
    band = edges.searchsorted(confidence)
    limits = []
    for number, top in enumerate([*edges, np.inf]):
        # Had the new row helped to place the edges, the row on this band's top edge
        # might have fallen in the next. Covering both cases keeps the guarantee exact.
        cases = [band == number]
        if len(set(countings[0].draws[confidence == top])) == 1:
            cases.append(cases[0] & (confidence < top))
        ends = [limits_of(scores, weights, countings, rows, level) for rows in cases]
        limits.append([np.min(ends), np.max(ends)])
    return np.array(limits)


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


def _edges(confidence: Array, draws: Array, least: int, n_bands: int) -> Array:
    """Cut into this many bands, or fewer if ties leave one too few draws."""
    for count in range(n_bands, 1, -1):
        edges = np.unique(weighted_quantile(confidence, _CUTS[count], None))
        edges = edges[edges < confidence.max()]
        by_band = pd.Series(draws).groupby(edges.searchsorted(confidence))
        if by_band.nunique().min() > least:
            return edges
    return np.array([])


def limits_of(
    scores: Array, weights: Array, countings: list[Counting], rows: Array, level: float
) -> tuple[float, float]:
    """Return the limits of these rows' scores that are wide enough for every counting.

    Each tail leaves room for one more draw, which could be the most extreme of all.
    For groups this is the hierarchical conformal method of Lee, Barber and Willett.
    """
    ends = []
    for counting in (each.take(rows) for each in countings):
        share = min(1, (1 + 1 / counting.size) * (1 + level) / 2) - 1e-10
        own = scores[rows]
        mass = weights[rows] * counting.weights
        ends += [sign * weighted_quantile(sign * own, share, mass) for sign in (-1, 1)]
    return float(np.min(ends)), float(np.max(ends))
