"""Measuring each source's skill against out-of-fold predictions.

A source's weight is its *slope* over its *noise*. The slope says how strongly its
answers follow the predictions, and is 1 for an average source. Only numbers have noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import softmax

from werm._inputs.sample import capped_sizes
from werm._inputs.types import Array

# As a share of the mean squared residual. It keeps a flawless source's weight finite.
_FLOOR = 1e-6
# Sources are taken to differ, in any respect, if they do by this many standard errors.
# Sources that are alike get that far in about one table of a hundred.
_SURE = 3
_BY_CHANCE = 2 * stats.norm.sf(_SURE)
# The model can judge answers if they follow it by this many standard errors. Less is
# asked here, because a judge that knows a little does no harm.
_TELLING = 2
#: A source is poor if it has this many times the usual noise.
POOR = 2
# A source whose predictions have less than this share of the variance of all has too
# narrow a range for a slope of its own.
_NARROW = 0.25
_N_GRID = 150
_N_ROUNDS = 150
_Z = 1.96
_ALL = slice(None)


@dataclass(frozen=True)
class Skill:
    """For each source: its weight, and the 95% limits that its own rows support."""

    weight: Array
    low: Array
    high: Array


def skill_at_labels(chances: Array, given: Array, source: Array) -> Skill:
    """``given`` marks each row's label, in the columns of ``chances``."""
    beyond = chances - chances.mean(axis=0)
    slope, error = _slopes(beyond, given - given.mean(axis=0), source)
    weight, low, high = _drawn_in(slope, error, source), *_limits(slope, error)

    # That slope is fair to a source of hard rows, but not to one that was dealt a
    # class. Agreement, over the usual for the label given, is the other way round.
    label = given.argmax(axis=1)
    agreement = beyond[given]
    usual = _means(agreement, label)
    telling = (usual * np.bincount(label) ** 0.5 > _TELLING * agreement.std())[label]
    relative = np.where(telling, agreement, 0) / np.where(telling, usual[label], 1)
    slope, error = _slopes(1.0 * telling[:, None], relative[:, None], source)
    # So a source that was dealt unusual rows leaves 1 only as far as both say.
    by_agreement = _drawn_in(slope, error, source)
    agreed = np.median([np.ones_like(weight), weight, by_agreement], axis=0)
    dealt = np.any([_stands_out(each, source) for each in beyond.T], axis=0)
    weight = np.where(dealt, agreed, weight)
    least, most = _limits(slope, error)
    low, high = np.where(dealt, [np.fmin(low, least), np.fmax(high, most)], [low, high])
    return Skill(weight, low.clip(0, weight), np.maximum(high, weight))


def skill_at_numbers(
    predictions: Array, y: Array, source: Array, reliable: Array
) -> Skill:
    """Only the ``reliable`` rows say what to expect of a prediction."""
    expected = _smoothed(y, predictions, reliable)
    precision, least, most = _precisions(_squares(y, expected, predictions), source)

    # An offset is no lack of slope, but on a narrow range the two look alike.
    x = expected - expected.mean()
    answer = y - y.mean()
    within = x - _means(x, source)[source]
    spans = (_means(within**2, source) > _NARROW * x.var())[source]
    x, answer = np.where(spans, [within, y - _means(y, source)[source]], [x, answer])
    # In units of each source's noise, so that a wild one does not set the usual slope.
    root = np.sqrt(precision)[source, np.newaxis]
    # Out of fold, a model that has learned nothing predicts against y, and is no judge.
    x = x * ((predictions - predictions.mean()) @ y > 0)
    raw, error = _slopes(root * x[:, np.newaxis], root * answer[:, np.newaxis], source)
    slope = _drawn_in(raw, error, source)
    # If the model has learned nothing, no slope enters the weights, or their doubt.
    error = np.where(np.isinf(error), 0, error)

    weight = slope * precision
    if _differ_only_in_y(predictions, y, source):
        weight = slope = precision = np.ones(len(weight))
    # The two doubts are independent, so they add as squares.
    below = (slope - raw + _Z * error) * precision, slope * (precision - least)
    above = (raw + _Z * error - slope) * precision, slope * (most - precision)
    low, high = (np.hypot(*np.clip(each, 0, None)) for each in (below, above))
    return Skill(weight, (weight - low).clip(min=0), weight + high)


def noisier_than_most(predictions: Array, y: Array, source: Array) -> Array:
    """Mark the sources that are poor beside the median row's source."""
    squares = _squares(y, _smoothed(y, predictions), predictions)
    precision = _precisions(squares, source)[0]
    return precision < np.median(precision[source]) / POOR


def _squares(y: Array, expected: Array, predictions: Array) -> Array:
    """Return the squared residuals, over those of rows with like predictions."""
    # A source must not pay for the model's bias or noise where it was put to work.
    squares = np.square(capped_sizes(y - expected))
    exact = np.sqrt(squares.mean()) <= 1e-12 * np.abs(y).max()
    squares = np.ones(len(y)) if exact else squares / squares.mean() + _FLOOR
    band = np.searchsorted(_knots(predictions)[1:-1], predictions)
    return squares / _means(squares, band)[band]


def _slopes(x: Array, answers: Array, source: Array) -> tuple[Array, Array]:
    """Return each source's slope through 0 over that of all, and its standard error."""
    size = np.square(x).sum(axis=1)
    product = (x * answers).sum(axis=1)
    total = np.bincount(source, size)
    n_rows = np.bincount(source)
    pooled = product.sum() / (size.sum() or 1)
    if not _has_learned(product, source):
        return np.ones(len(total)), np.full(len(total), np.inf)
    total = total.clip(min=1e-12 * size.mean())
    slopes = np.bincount(source, product) / total
    # A source's own scatter is topped up with two rows' worth of everyone's.
    own = np.bincount(source, (product - slopes[source] * size) ** 2)
    usual = np.sum((product - pooled * size) ** 2) / size.sum()
    scatter = (own / total * n_rows + 2 * usual) / (n_rows + 1)
    return slopes / pooled, np.sqrt(scatter / total) / pooled


def _has_learned(product: Array, source: Array) -> bool:
    """Tell whether answers follow the model: overall, or in most of the sources."""
    own = np.bincount(source, product)
    squares = np.bincount(source, product**2)
    evidence = np.sum(own**2 / squares.clip(min=1e-300))
    is_no_accident = stats.chi2.sf(evidence, len(own)) < _BY_CHANCE
    most = is_no_accident and np.mean(own[source] > 0) > 0.5
    return bool(product.sum() > (0 if most else _TELLING * np.linalg.norm(product)))


def _limits(slopes: Array, errors: Array) -> tuple[Array, Array]:
    return slopes - _Z * errors, slopes + _Z * errors


def _stands_out(values: Array, source: Array) -> Array:
    """Mark the sources whose mean is far from that of the other rows."""
    n_rows = np.bincount(source)
    variance = values.var() * (1 / n_rows - 1 / len(source))
    return (_means(values, source) - values.mean()) ** 2 > _SURE**2 * variance


def _drawn_in(slopes: Array, errors: Array, source: Array) -> Array:
    """Return each true slope's expected value, counting a negative one as 0."""
    if np.isinf(errors).all():
        return slopes
    grid = np.linspace(-1, max(2, np.max(slopes - errors) + 1), _N_GRID)
    errors = np.hypot(errors, grid[1] - grid[0])[:, np.newaxis]
    belief = _beliefs(-0.5 * ((slopes[:, np.newaxis] - grid) / errors) ** 2, source)
    return np.ones(len(slopes)) if belief is None else belief @ grid.clip(min=0)


def _precisions(squares: Array, source: Array) -> tuple[Array, Array, Array]:
    """Return one over each source's expected noise, and its limits."""
    n_rows = np.bincount(source)
    means = _means(squares, source)
    # A mean of squares is near a gamma variable. For Gaussian noise, its shape is half
    # the number of rows, and heavier tails make that smaller.
    n_free = max(1, len(source) - len(means))
    spread = np.sum((squares / means[source] - 1) ** 2) / n_free
    shapes = n_rows / max(2, spread)
    grid = np.geomspace(means.min() / 1.01, means.max() * 1.01, _N_GRID)
    likelihood = -shapes[:, np.newaxis] * (means[:, np.newaxis] / grid + np.log(grid))
    belief = _beliefs(likelihood, source)
    least, most = stats.gamma.ppf([[0.025], [0.975]], shapes) / (shapes * means)
    return np.ones(len(means)) if belief is None else 1 / (belief @ grid), least, most


def _beliefs(log_likelihood: Array, source: Array) -> Array | None:
    """Return each source's chances on a grid, or None if the sources look alike.

    The prior is free, and is learned from all sources by EM. A Gaussian one would
    erase a small group of bad sources.
    """
    # With one row, a poor source and an unlucky one look the same.
    likelihood = softmax(log_likelihood, axis=1).clip(min=1e-300)
    known = likelihood[np.bincount(source) > 1]
    prior = np.full(_N_GRID, 1 / _N_GRID)
    if len(known) < 2:
        return None
    for _ in range(_N_ROUNDS):
        prior = prior * (1 / (known @ prior) @ known) / len(known) + 1e-12
    if np.log(known @ prior).sum() - np.log(known).sum(axis=0).max() < _SURE**2 / 2:
        return None
    return likelihood * prior / (likelihood @ prior)[:, np.newaxis]


def _differ_only_in_y(predictions: Array, y: Array, source: Array) -> bool:
    """Tell whether sources were dealt different values, and are alike given those."""
    left = predictions - _smoothed(predictions, y)
    band = np.searchsorted(_knots(y)[1:-1], y)
    sizes = np.abs(left) - _means(np.abs(left), band)[band]
    dealt, *unlike = (_differ(each, source) for each in (predictions, left, sizes))
    return dealt and not any(unlike)


def _differ(values: Array, source: Array) -> bool:
    """Tell whether the sources' means differ, by a one-way analysis of variance."""
    k = source.max() + 1
    within = np.var(values - _means(values, source)[source])
    if not 1 < k < len(values) or within == 0:
        return False
    ratio = (values.var() / within - 1) * (len(values) - k) / (k - 1)
    return bool(stats.f.sf(ratio, k - 1, len(values) - k) < _BY_CHANCE)


def _smoothed(values: Array, x: Array, rows: Array | slice = _ALL) -> Array:
    """Return the least-squares fit of a line that bends at a few quantiles of x."""
    knots = _knots(x[rows])
    tents = np.column_stack([np.interp(x, knots, each) for each in np.eye(len(knots))])
    return tents @ np.linalg.lstsq(tents[rows], values[rows])[0]


def _knots(x: Array) -> Array:
    return np.unique(np.quantile(x, np.linspace(0, 1, 2 + min(9, len(x) // 200))))


def _means(values: Array, codes: Array) -> Array:
    return np.bincount(codes, values) / np.bincount(codes).clip(min=1)
