"""Calibrating the std: from weights in any units to held-out squared errors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar

from werm._fitting.cross_fit import OutOfFold
from werm._inputs.fading import fade_in
from werm._inputs.outliers import capped_sizes
from werm._inputs.sample import Sample
from werm._inputs.types import Array
from werm.weights._contract import weights_of

# The curve may bend at these quantiles of the weights.
_BENDS = [1 / 3, 2 / 3]
# Prior standard deviations: of the overall slope, and of each piece's around that.
_SLOPE_PRIOR = 1.0
_BEND_PRIOR = 0.25
# As a share of the mean error. It keeps rows that never err from having a std of 0.
_ERROR_FLOOR = 1e-3
# A weight of 0 is read as this share of the least positive one.
_ZERO_WEIGHT = 0.01
# It keeps the variance finite and positive, however far a weight model extrapolates.
_LONGEST_LOG = 100
# The shared variance is sought among these logs of its ratio to the mean of the rest.
_SHARED_LOGS = np.arange(-18.0, 10.0, 2.0)
# An error of over this many stds is a shock. As shocks make up these shares of the sum
# of (error / std)², up to _MOST_SPREAD of the variance is spread evenly over all rows.
_SHOCK = 6
_SHOCKS_DOMINATE = 0.4, 0.7
_MOST_SPREAD = 0.9


@dataclass(frozen=True)
class VarianceCurve:
    """The variance as a falling function of the weight, in three pieces on log axes.

    An exact inverse variance gets the slopes 1, and an exact inverse scale 2. A weight
    model that has fitted noise gets slopes near 0, and so nearly one std for all rows.
    """

    #: The weight that stands in for 0.
    least_weight: float
    #: Where the pieces meet, as minus the log of the weight.
    knots: Array
    slopes: Array
    #: A variance that every row has, beside the pieces' 1 at the first knot.
    shared: float = 0.0
    #: It multiplies both.
    level: float = 1.0

    def __call__(self, weights: Array) -> Array:
        logs = self.pieces(weights) @ self.slopes
        varying = np.exp(logs.clip(-_LONGEST_LOG, _LONGEST_LOG))
        return self.level * (varying + self.shared)

    def pieces(self, weights: Array) -> Array:
        """Return how far each row lies along each piece, from the first knot."""
        x = -np.log(np.where(weights > 0, weights, self.least_weight))
        starts = np.append(-np.inf, self.knots)
        ends = np.append(self.knots, np.inf)
        origins = np.append(self.knots[0], self.knots)
        return x[:, np.newaxis].clip(starts, ends) - origins

    def levelled(self, errors: Sample, weights: Array) -> Self:
        """Set the level so that these errors have a mean ``(error / std)**2`` of 1."""
        shape = replace(self, level=1.0)
        squares = _standardised_squares(errors.y, shape(weights))
        return replace(self, level=np.average(squares, weights=errors.weights))


def calibrate(errors: Sample, fit: OutOfFold) -> tuple[Array, VarianceCurve]:
    """Return each row's variance out of fold, and the curve for new rows.

    ``errors.y`` holds the served fit's errors. ``fit`` is a weight model's cross-fit.
    """
    rows = np.flatnonzero(fit.held_out)
    # The curve needs no features, so X is not copied.
    held_out = replace(errors, X=fit.predictions, table=None).take(rows)
    curve = _fit_curve(held_out, fit.predictions[rows])
    variances = curve(fit.predictions)
    if errors.ordered:
        # In a series, the early folds' weight models overstate later errors. That makes
        # the level too low for their refit, so it gets its own, if that is higher.
        weights = weights_of(fit.models[0], errors.X, errors.table)
        served = rows >= errors.window_start
        own = curve.levelled(held_out.take(served.nonzero()[0]), weights[rows[served]])
        curve = replace(curve, level=max(curve.level, own.level))
    return variances, curve


def _fit_curve(errors: Sample, weights: Array) -> VarianceCurve:
    """Squares are dominated by a few rows, so absolute errors choose a slope first.

    The squares then bend that line, as far as their own standard error allows. A rare
    error among very quiet rows escapes both steps, so a shared variance comes last.
    """
    least = _ZERO_WEIGHT * weights[weights > 0].min() if weights.any() else 1.0
    x = -np.log(np.where(weights > 0, weights, least))
    knots = np.quantile(x, _BENDS)
    sizes = capped_sizes(errors.y)
    (slope,) = _gamma_slopes(x[:, np.newaxis] / 2, sizes, errors, _SLOPE_PRIOR, 0.0)
    line = VarianceCurve(least, knots, np.full(len(knots) + 1, slope))

    squares = _standardised_squares(errors.y, line(weights))
    bends = _gamma_slopes(line.pieces(weights), squares, errors, _BEND_PRIOR, -slope)
    bent = replace(line, slopes=slope + bends)
    curve = replace(bent, shared=_shared_variance(errors, bent(weights)))
    return _with_shocks_spread(curve, errors, weights).levelled(errors, weights)


def _with_shocks_spread(
    curve: VarianceCurve, errors: Sample, weights: Array
) -> VarianceCurve:
    """Flatten the curve if rare shocks, such as claims, make most of the error.

    The other folds' models have learned from a held-out shock, and so err on the rows
    around it. A weight model learns those errors, and seems to foresee the shock.
    """
    variances = curve(weights)
    squares = _standardised_squares(errors.y, variances)
    mean = np.average(squares, weights=errors.weights)
    # Fading in each row's status keeps one row from making a jump.
    is_shock = fade_in(np.sqrt(squares / mean), _SHOCK - 1, _SHOCK + 1)
    share = np.average(is_shock, weights=errors.weights * squares)
    spread = _MOST_SPREAD * fade_in(share, *_SHOCKS_DOMINATE)
    even = np.average(variances, weights=errors.weights) * spread / (1 - spread)
    return replace(curve, shared=curve.shared + even)


def _shared_variance(errors: Sample, variances: Array) -> float:
    """Return the constant whose addition gives the best Gaussian likelihood."""
    shares = errors.weights / errors.weights.sum()
    squares = _standardised_squares(errors.y, variances) * variances
    unit = shares @ variances

    def deviance(log_shared: float) -> float:
        total = variances + unit * np.exp(log_shared)
        return np.log(shares @ (squares / total)) + shares @ np.log(total)

    rough = min(_SHARED_LOGS, key=deviance)
    best = minimize_scalar(
        deviance, bounds=(rough - 2, rough + 2), options={"xatol": 1e-3}
    )
    return unit * np.exp(best.x)


def _standardised_squares(errors: Array, variances: Array) -> Array:
    """Return (error / std)². A mistyped value gets no more than the other rows have."""
    sizes = capped_sizes(errors)
    is_capped = sizes < np.abs(errors)
    floor = max(_ERROR_FLOOR * sizes.mean(), 1e-50)
    scores = sizes.clip(min=floor) / np.sqrt(variances)
    # A value that is only partly capped keeps the rest of its excess.
    excess = (sizes / max(sizes[~is_capped].max(), floor)).clip(min=1)
    return np.minimum(scores, excess * scores[~is_capped].max()) ** 2


def _gamma_slopes(
    design: Array, values: Array, rows: Sample, prior_std: float, least: float
) -> Array:
    """Return the slopes of a gamma regression with a log link, shrunk towards 0.

    None is below ``least``, a bound that scikit-learn's ``GammaRegressor`` lacks.
    """
    shares = rows.weights / rows.weights.sum()
    if not shares @ values:
        return np.zeros(design.shape[1])
    design = design - shares @ design
    masses = shares * values / (shares @ values)
    # The penalty grows with the variance of the mean, of which each group is one draw.
    surprises = masses - shares
    if rows.units is not None:
        surprises = np.bincount(pd.factorize(rows.units)[0], surprises)
    penalty = (surprises @ surprises + shares @ shares) / prior_std**2

    def deviance(slopes: Array) -> tuple[float, Array]:
        """The best intercept has a closed form, which is already put in."""
        logs = -design @ slopes
        terms = masses * np.exp(logs - logs.max()) + 1e-300
        value = logs.max() + np.log(terms.sum()) + penalty * slopes @ slopes / 2
        return value, penalty * slopes - terms @ design / terms.sum()

    start = np.zeros(design.shape[1])
    bounds = [(least, None)] * len(start)
    return minimize(deviance, start, jac=True, bounds=bounds, tol=1e-10).x
