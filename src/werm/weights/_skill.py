"""Measuring each source's skill against out-of-fold predictions.

A source's weight is its *slope* over its *noise*. The slope says how strongly its
answers follow the predictions, and is 1 for an average source. Only numbers have noise.

Each pair of numbers below is the range of evidence over which a choice fades in.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import softmax

from werm._inputs.bins import weighted_quantile
from werm._inputs.fading import fade_in
from werm._inputs.outliers import capped_sizes
from werm._inputs.types import Array
from werm.weights._source_rows import SourceRows, means_by

# As a share of the mean squared residual. It keeps a flawless source's weight finite.
_FLOOR = 1e-6
# In standard errors: the sources differ in skill.
_UNEQUAL = 2, 4
# In standard errors: they differ in another way, such as the rows that they were dealt.
_UNLIKE = 3, 5
# In standard errors: the answers follow the model, so that it can judge them. Less is
# asked here, because a judge that knows a little does no harm.
_TELLING = 1, 3
# As a share of the variance of all predictions: a source's own span a range that is
# wide enough to tell its slope from its offset.
_WIDE = 0.15, 0.35
# A source is poor if it has this many times the usual noise.
_POOR = 2
_N_GRID = 150
_N_ROUNDS = 150
_Z = 1.96


@dataclass(frozen=True)
class Skill:
    """For each source: its weight, and the 95% limits that its own rows support."""

    weight: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class _Slopes:
    #: From each source's own rows, over the slope of all rows.
    raw: Array
    #: Infinite if the model has learned nothing, and so is no judge.
    error: Array
    #: Drawn towards the other sources', and never negative.
    shrunk: Array

    @property
    def low(self) -> Array:
        return self.raw - _Z * self.error

    @property
    def high(self) -> Array:
        return self.raw + _Z * self.error


def skill_at_labels(chances: Array, given: Array, rows: SourceRows) -> Skill:
    """``given`` marks each row's label, in the columns of ``chances``."""
    beyond = chances - chances.mean(axis=0)
    slopes = _slopes(beyond, given - given.mean(axis=0), rows)

    # That slope is fair to a source of hard rows, but not to one that was dealt a
    # class. Agreement, over the usual for the label given, is the other way round.
    label = given.argmax(axis=1)
    agreement = beyond[given]
    usual = means_by(agreement, label)
    evidence = usual * np.sqrt(np.bincount(label)) / (agreement.std() or 1)
    telling = fade_in(evidence, *_TELLING)[label, np.newaxis]
    relative = (agreement / np.where(usual > 0, usual, 1)[label])[:, np.newaxis]
    by_agreement = _slopes(telling, telling * relative, rows)
    # So a source that was dealt unusual rows gets whichever of the two is nearer to 1,
    # and gets 1 if they are on opposite sides of it.
    ones = np.ones(len(slopes.shrunk))
    milder = np.median([ones, slopes.shrunk, by_agreement.shrunk], axis=0)
    dealt = np.max([_stands_out(each, rows) for each in beyond.T], axis=0)
    weight = (1 - dealt) * slopes.shrunk + dealt * milder
    low = np.where(dealt > 0.5, np.fmin(slopes.low, by_agreement.low), slopes.low)
    high = np.where(dealt > 0.5, np.fmax(slopes.high, by_agreement.high), slopes.high)
    return Skill(weight, low.clip(0, weight), np.maximum(high, weight))


def skill_at_numbers(
    predictions: Array, y: Array, rows: SourceRows, trust: Array
) -> Skill:
    """``trust`` is each row's say, from 0 to 1, in what to expect of a prediction."""
    source = rows.codes
    expected = _smoothed(y, predictions, trust)
    precision, least, most = _precisions(_squares(y, expected, predictions), rows)

    # An offset is no lack of slope, but on a narrow range the two look alike. So a
    # source's own means are taken out only as far as its range is wide.
    x = expected - expected.mean()
    answer = y - y.mean()
    own_variance = rows.means((x - rows.means(x)[source]) ** 2)
    wide = fade_in(own_variance / (x.var() or 1), *_WIDE)
    x = x - (wide * rows.means(x))[source]
    answer = answer - (wide * rows.means(answer))[source]
    # Out of fold, a model that has learned nothing predicts against y, and is no judge.
    x = x * ((predictions - predictions.mean()) @ y > 0)
    # In units of each source's noise, so that a wild one does not set the usual slope.
    root = np.sqrt(precision)[source, np.newaxis]
    slopes = _slopes(root * x[:, np.newaxis], root * answer[:, np.newaxis], rows)
    # If the model has learned nothing, no slope enters the weights, or their doubt.
    margin = _Z * np.where(np.isinf(slopes.error), 0, slopes.error)

    skilled = 1 - _differ_only_in_y(predictions, y, rows)
    slope = 1 + skilled * (slopes.shrunk - 1)
    precision = precision**skilled
    weight = slope * precision
    # The two doubts are independent, so they add as squares.
    below = (slope - slopes.raw + margin) * precision, slope * (precision - least)
    above = (slopes.raw + margin - slope) * precision, slope * (most - precision)
    low, high = (np.hypot(*np.clip(each, 0, None)) for each in (below, above))
    return Skill(weight, (weight - low).clip(min=0), weight + high)


def noisier_than_most(predictions: Array, y: Array, rows: SourceRows) -> Array:
    """Mark the sources that are poor beside the median row's source."""
    squares = _squares(y, _smoothed(y, predictions), predictions)
    precision = _precisions(squares, rows)[0]
    return precision < np.median(precision[rows.codes]) / _POOR


def _squares(y: Array, expected: Array, predictions: Array) -> Array:
    """Return the squared residuals, over those of rows with like predictions."""
    # A source must not pay for the model's bias or noise where it was put to work.
    squares = np.square(capped_sizes(y - expected))
    exact = np.sqrt(squares.mean()) <= 1e-12 * np.abs(y).max()
    squares = np.ones(len(y)) if exact else squares / squares.mean() + _FLOOR
    band = np.searchsorted(_knots(predictions)[1:-1], predictions)
    return squares / means_by(squares, band)[band]


def _slopes(x: Array, answers: Array, rows: SourceRows) -> _Slopes:
    """Fit each source a line through 0."""
    size = np.square(x).sum(axis=1)
    product = (x * answers).sum(axis=1)
    n_rows = rows.n_rows
    if not (learned := _has_learned(product, rows)):
        ones = np.ones(len(n_rows))
        return _Slopes(ones, np.full(len(n_rows), np.inf), ones)
    pooled = product.sum() / size.sum()
    total = rows.sums(size).clip(min=1e-12 * size.mean())
    slopes = rows.sums(product) / total
    # A source's own scatter is topped up with two rows' worth of everyone's.
    own = rows.sums((product - slopes[rows.codes] * size) ** 2)
    surprises = product - pooled * size
    usual = np.sum(surprises**2) / size.sum()
    scatter = (own / total * n_rows + 2 * usual) / (n_rows + 1)
    effect = rows.design_effect(surprises)
    raw = slopes / pooled
    error = np.sqrt(effect * scatter / total) / pooled

    grid = np.linspace(-1, max(2, np.max(raw - error) + 1), _N_GRID)
    blurred = np.hypot(error, grid[1] - grid[0])[:, np.newaxis]
    likelihood = -0.5 * ((raw[:, np.newaxis] - grid) / blurred) ** 2
    belief, unequal = _beliefs(likelihood, n_rows / effect)
    shrunk = 1 + learned * unequal * (belief @ grid.clip(min=0) - 1)
    return _Slopes(raw, error, shrunk)


def _has_learned(product: Array, rows: SourceRows) -> float:
    """Say how surely answers follow the model: overall, or in most of the sources."""
    variances = (rows.sums(product**2) * rows.design_effect(product)).clip(min=1e-300)
    own = rows.sums(product) / np.sqrt(variances)
    overall = product.sum() / np.sqrt(variances.sum())
    # A few sources that reverse the scale can all but cancel the others' evidence.
    no_accident = _sureness(stats.chi2.sf(own @ own, len(own)))
    share_following = np.average(stats.norm.cdf(own), weights=rows.n_rows)
    in_most = (
        no_accident * fade_in(share_following, 0.5, 0.55) * fade_in(overall, 0, 0.5)
    )
    return max(fade_in(overall, *_TELLING), in_most)


def _stands_out(values: Array, rows: SourceRows) -> Array:
    """Say how surely each source's mean differs from that of the other rows."""
    variance = values.var() * (1 / rows.n_rows - 1 / len(values))
    error = np.sqrt(variance * rows.design_effect(values))
    distance = np.abs(rows.means(values) - values.mean())
    return fade_in(distance / np.where(error > 0, error, np.inf), *_UNLIKE)


def _precisions(squares: Array, rows: SourceRows) -> tuple[Array, Array, Array]:
    """Return one over each source's expected noise, and its limits."""
    means = rows.means(squares)
    relative = squares / means[rows.codes]
    n_independent = rows.n_rows / rows.design_effect(relative)
    # A mean of squares is near a gamma variable. For Gaussian noise, its shape is half
    # the number of rows, and heavier tails make that smaller.
    n_free = max(1, len(squares) - len(means))
    shapes = n_independent / max(2, np.sum((relative - 1) ** 2) / n_free)
    grid = np.geomspace(means.min() / 1.01, means.max() * 1.01, _N_GRID)
    likelihood = -shapes[:, np.newaxis] * (means[:, np.newaxis] / grid + np.log(grid))
    belief, unequal = _beliefs(likelihood, n_independent)
    least, most = stats.gamma.ppf([[0.025], [0.975]], shapes) / (shapes * means)
    return (belief @ grid) ** -unequal, least, most


def _beliefs(log_likelihood: Array, n_independent: Array) -> tuple[Array, float]:
    """Return each source's chances on a grid, and how surely the sources differ.

    The prior is free, and is learned from all sources by EM. A Gaussian one would
    erase a small group of bad sources.
    """
    likelihood = softmax(log_likelihood, axis=1).clip(min=1e-300)
    # With one row, a poor source and an unlucky one look the same.
    known = likelihood[n_independent > 1 + 1e-6]
    if len(known) < 2:
        return likelihood, 0.0
    prior = np.full(_N_GRID, 1 / _N_GRID)
    for _ in range(_N_ROUNDS):
        prior = prior * (1 / (known @ prior) @ known) / len(known) + 1e-12
    # Twice the log of a likelihood ratio is about a squared number of standard errors.
    gain = np.log(known @ prior).sum() - np.log(known).sum(axis=0).max()
    start, full = _UNEQUAL
    # Among many sources a few look unusual by chance, so more evidence is asked.
    full = max(full, start + np.log(len(known)))
    unequal = fade_in(np.sqrt(max(0, 2 * gain)), start, full)
    return likelihood * prior / (likelihood @ prior)[:, np.newaxis], unequal


def _differ_only_in_y(predictions: Array, y: Array, rows: SourceRows) -> float:
    """Say how surely sources were dealt different values, and are alike given those."""
    left = predictions - _smoothed(predictions, y)
    band = np.searchsorted(_knots(y)[1:-1], y)
    sizes = np.abs(left) - means_by(np.abs(left), band)[band]
    unlike = max(_differ(left, rows), _differ(sizes, rows))
    return _differ(predictions, rows) * (1 - unlike)


def _differ(values: Array, rows: SourceRows) -> float:
    """Say how surely the sources' means differ, by a one-way analysis of variance."""
    k = len(rows.n_rows)
    within = np.var(values - rows.means(values)[rows.codes])
    if not 1 < k < len(values) or within == 0:
        return 0.0
    ratio = (values.var() / within - 1) * (len(values) - k) / (k - 1)
    ratio /= rows.design_effect(values).mean()
    return _sureness(stats.f.sf(ratio, k - 1, len(values) - k))


def _sureness(p_value: float) -> float:
    return fade_in(stats.norm.isf(p_value / 2), *_UNLIKE)


def _smoothed(values: Array, x: Array, weights: Array | None = None) -> Array:
    """Return the least-squares fit of a line that bends at a few quantiles of x."""
    weights = np.ones(len(x)) if weights is None else weights
    knots = _knots(x, weights)
    tents = np.column_stack([np.interp(x, knots, each) for each in np.eye(len(knots))])
    root = np.sqrt(weights)
    return tents @ np.linalg.lstsq(tents * root[:, np.newaxis], values * root)[0]


def _knots(x: Array, weights: Array | None = None) -> Array:
    levels = np.linspace(0, 1, 2 + min(9, len(x) // 200))
    return np.unique(weighted_quantile(x, levels, weights))
