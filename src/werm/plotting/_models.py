"""Plots of a fitted trainer."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from werm._fitting.losses import prediction_losses
from werm._inputs.arguments import check_count
from werm._inputs.bins import band_edges
from werm._inputs.types import ArrayLike, Estimator, Table
from werm.plotting._style import COLORS, axes


def plot_weights(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """Plot a histogram of a fitted trainer's positive training weights.

    Parameters
    ----------
    model : trainer
        A fitted trainer.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on. The title gives the effective sample size.

    See Also
    --------
    werm.plotting.plot_variance_calibration : Checks the std.
    """
    _require(model, "sample_weight_", "a werm trainer")
    weights = model.sample_weight_[model.sample_weight_ > 0]
    ax = axes(ax)
    edges = np.geomspace(weights.min() / 1.1, weights.max() * 1.1, 31)
    ax.hist(weights, edges.tolist(), color=COLORS["weighted ERM"])
    ax.set(xscale="log", xlabel="training weight", ylabel="rows")
    size = model.effective_sample_size_
    n_rows = len(model.sample_weight_)
    ax.set_title(f"effective size {size:,.0f} of {n_rows:,}")
    return ax


def plot_variance_calibration(
    model: Estimator,
    X: Table,
    y: ArrayLike,
    *,
    n_bins: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Plot the squared error against the variance predicted for it.

    The variance is the square of the std from ``predict(X, return_std=True)``.

    Parameters
    ----------
    model : trainer
        A fitted regression trainer.
    X, y : array-like
        Rows that the model was not trained on.
    n_bins : int, default=10
        Groups of about equal size, by predicted variance. Bars are 95% intervals.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on. A calibrated model follows the diagonal.

    See Also
    --------
    werm.InverseVariance : The weight model that predicts the variance.
    """
    check_count(n_bins, "n_bins")
    _require(model, "erm_estimator_", "a werm trainer")
    if is_classifier(model):
        raise TypeError(f"This plot needs a regressor; got {type(model).__name__}.")
    prediction, std = model.predict(X, return_std=True)
    predicted = pd.Series(std**2)
    errors = pd.Series(prediction_losses("squared_error", y, prediction))
    bins = band_edges(predicted.to_numpy(), n_bins, None).searchsorted(predicted)
    centres = predicted.groupby(bins).mean()
    observed = errors.groupby(bins)
    ax = axes(ax)
    ax.errorbar(
        centres, observed.mean(), 1.96 * observed.sem(), fmt="o", color=COLORS["ERM"]
    )
    ax.plot(centres, centres, color="grey", linewidth=0.8)
    ax.set(xlabel="predicted variance", ylabel="mean squared residual")
    ax.set(xscale="log", yscale="log")
    ax.tick_params(axis="x", which="both", labelrotation=45)
    return ax


def plot_blend(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """Plot the shares of the plain and the weighted fits, against the confidence.

    Parameters
    ----------
    model : BlendedERMRegressor or StackedERMRegressor
        A blend gets a bar for each band. A stack gets an area for each fit, blue if it
        is plain and orange if it is weighted.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    werm.BlendedERMRegressor : The trainer that chooses the shares.
    """
    if hasattr(model, "mix_"):
        return _plot_mix(model.mix_, axes(ax))
    _require(model, "lambdas_", "a BlendedERMRegressor or a StackedERMRegressor")
    ax = axes(ax)
    bands = np.arange(1, len(model.lambdas_) + 1)
    ax.bar_label(ax.bar(bands, model.lambdas_, color=COLORS["blended"]), fmt="%.2f")
    ax.set(xticks=bands, ylim=(0, 1.1))
    ax.set(xlabel="band, least to most confident", ylabel="λ, share of weighted fit")
    return ax


def _plot_mix(mix: pd.DataFrame, ax: Axes) -> Axes:
    quantiles = np.union1d(mix.index, [0, 1])
    shares = [np.interp(quantiles, mix.index, column) for _, column in mix.items()]
    colors = [
        shade
        for method in ("ERM", "weighted ERM")
        for shade in sns.light_palette(COLORS[method], len(shares) // 2 + 1)[:0:-1]
    ]
    ax.stackplot(quantiles, shares, labels=mix.columns, colors=colors)
    ax.set(xlabel="quantile of confidence", ylabel="share", xlim=(0, 1), ylim=(0, 1))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True)
    return ax


def _require(model: Estimator, attribute: str, expected: str) -> None:
    check_is_fitted(model)
    if not hasattr(model, attribute):
        raise TypeError(f"This plot needs {expected}; got {type(model).__name__}.")
