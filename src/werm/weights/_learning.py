"""Learning each row's weight without that row."""

from typing import Any

from werm._fitting.cross_fit import as_weights, cross_fit
from werm._fitting.first_step import check_sample
from werm._fitting.folds import split_sample
from werm._inputs.arguments import draw_seed, seeded_clone
from werm._inputs.sample import check_column, check_numbers
from werm._inputs.tables import as_table
from werm._inputs.types import Array, ArrayLike, Estimator, Seed, Table
from werm._inputs.warning import each_warning_once
from werm.weights._contract import check_weight_model, clip_for, fitted_on


@each_warning_once()
def learn_weights(
    weight_model: Estimator,
    X: Table,
    target: ArrayLike,
    *,
    cv: Any = 5,
    clip: float | None = 10.0,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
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
        Keep the positive weights within this factor of their median, unless they are a
        :class:`~werm.KnownWeight`.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one fold.
    time : array-like of shape (n_samples,), default=None
        Each row's date or number, as in :meth:`werm.WeightedERMRegressor.fit`.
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
    X = as_table(X)
    kind = fitted_on(weight_model)
    clip = clip_for(weight_model, clip)
    check_weight_model(weight_model, classify=kind == "labels")
    check = check_numbers if kind == "residuals" else check_column
    target = check(target, "target", X.shape[0])
    kind = "labels" if kind == "labels" else None
    seed = draw_seed(random_state)
    data = X, target, None, groups, None, time
    sample = check_sample(*data, target=kind, learners=[weight_model])
    sample, folds = split_sample(cv, sample, seed)
    model = seeded_clone(weight_model, seed)
    learned = as_weights(cross_fit(model, sample, folds), sample)
    return sample.in_given_order(sample.reweighted(learned.predictions, clip).weights)
