"""Learning each row's weight without that row."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from werm._fitting.cross_fit import CrossFit, cross_fit
from werm._fitting.folds import honest_folds
from werm._fitting.sample import Sample, check_sample, read_once
from werm._fitting.statistics import capped_sizes, weighted_quantile
from werm._inputs.arguments import check_clip
from werm._inputs.seeds import draw_seed, seeded_clone
from werm._inputs.tables import as_table
from werm._inputs.targets import check_column, check_numbers, check_weights
from werm._inputs.types import Array, Estimator, Fold, Seed, Table
from werm._inputs.warning import warn
from werm.weights._contract import check_weight_model, error_power, fitted_on
from werm.weights._scaling import training_weights, warn_if_degenerate

_TOLERATED_EXCESS = 5


def learn_weights(
    weight_model: Estimator,
    X: Table,
    target: ArrayLike,
    *,
    cv: Any = 5,
    clip: float | None = 10.0,
    groups: ArrayLike | None = None,
    random_state: Seed = None,
) -> Array:
    """Return training weights of mean 1, for a training loop of your own.

    Each row's weight comes from a clone of ``weight_model`` that was fitted without
    the row's fold. For the confidence in new rows, fit ``weight_model`` yourself.

    Parameters
    ----------
    weight_model : estimator
        Such as :class:`~werm.InverseVariance` or :class:`~werm.Margin`.
    X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        Features.
    target : array-like of shape (n_samples,)
        A first fit's residuals, or class labels. Take the residuals out of fold if
        that fit can memorise its rows.
    cv : int, splitter or list of splits, default=5
        As in :class:`~werm.WeightedERMRegressor`. With forward folds, the rows that
        are never held out get the median weight.
    clip : float or None, default=10.0
        Keep the positive weights within this factor of their median.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one fold.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Returns
    -------
    ndarray of shape (n_samples,)
        The weights. Multiply each row's loss by its own, and then take the mean.

    See Also
    --------
    werm.WeightedERMRegressor : Both steps, for a scikit-learn learner.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm import InverseVariance
    >>> from werm.dgp import SineRegression
    >>> from werm.weights import learn_weights
    >>> process = SineRegression()
    >>> X, y = process.sample(1000, random_state=0)
    >>> weights = learn_weights(InverseVariance(), X, y - process.bayes(X))
    >>> bool(weights[X[:, 0] < 2].mean() > 1 > weights[X[:, 0] > 8].mean())
    True
    """
    check_clip(clip)
    X, kind = as_table(X), fitted_on(weight_model)
    check_weight_model(weight_model, classify=kind == "labels")
    check = check_numbers if kind == "residuals" else check_column
    target = check(target, "target", X.shape[0])
    kind = "labels" if kind == "labels" else None
    sample, seed = (
        check_sample(X, target, None, groups, target=kind),
        draw_seed(random_state),
    )
    folds = honest_folds(cv, sample, seed)
    sample, model = read_once(sample, weight_model), seeded_clone(weight_model, seed)
    learned = cross_fit_weights(model, sample, folds, n_jobs=None).predictions
    weights = training_weights(learned, None, clip)
    warn_if_degenerate(weights, sample.y if kind else None)
    return weights


def cross_fit_weights(
    weight_model: Estimator,
    target: Sample,
    folds: list[Fold],
    n_jobs: int | None,
    *,
    keep_models: bool = False,
    progress: str | None = None,
) -> CrossFit:
    """Predict the learned weights. ``target`` holds residuals or labels as its y."""
    fit = cross_fit(
        weight_model,
        target,
        folds,
        keep_models=keep_models,
        n_jobs=n_jobs,
        progress=progress,
    )
    rows = np.flatnonzero(fit.held_out)
    weights = check_weights(fit.predictions[rows], len(rows))
    _warn_if_overconfident(weight_model, target.y[rows], weights, target.counts[rows])
    # Forward folds leave the earliest rows without a weight.
    filled = np.full(len(target), weighted_quantile(weights, 0.5, target.counts[rows]))
    filled[rows] = weights
    return replace(fit, predictions=filled)


def _warn_if_overconfident(
    weight_model: Estimator, residuals: Array, weights: Array, counts: Array
) -> None:
    """A sound spread, out of fold, is on average as large as the residual."""
    if fitted_on(weight_model) != "residuals":
        return
    power = error_power(weight_model)
    spread = capped_sizes(residuals) ** power
    excess = np.average(weights * spread, weights=counts)
    if excess > _TOLERATED_EXCESS:
        warn(
            f"The weight model is overconfident: out of fold, the "
            f"{'squared' if power == 2 else 'absolute'} residuals are on average "
            f"{excess:.3g} times what it predicts. Unless the noise has changed "
            "between periods or groups, the model has overfitted. Give it fewer or "
            "smaller trees or a stronger penalty, or tune it with VFoldSearchCV."
        )
