"""Weights from who labelled a row, or what measured it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import digamma, polygamma

from werm._fitting.cross_fit import cross_fit
from werm._fitting.estimators import (
    check_clonable,
    is_estimator,
    probabilities,
    tags_of,
    takes_read_table,
)
from werm._fitting.folds import group_copies, make_folds
from werm._fitting.losses import one_hot
from werm._inputs.arguments import draw_seed, seeded_clone
from werm._inputs.sample import capped_sizes, check_sample
from werm._inputs.types import Array, Estimator, Seed, Table
from werm._inputs.warning import warn

# As a share of the mean squared residual. It keeps a flawless source's weight finite.
_FLOOR = 1e-6


def weights_by_source(
    estimator: Estimator,
    X: Table,
    y: ArrayLike,
    sources: ArrayLike,
    *,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    random_state: Seed = None,
) -> Array:
    """Return training weights of mean 1, from who or what supplied each y.

    The source is known in training only, so no weight model on X can see it. This
    cross-fits ``estimator``, and judges each source against those predictions. For a
    classifier, the weight is how far the source's agreement with them exceeds chance,
    or 0. For a regressor it is one over the source's mean squared residual.

    Parameters
    ----------
    estimator : classifier or regressor
        It is fitted without weights. If it has ``predict_proba``, a label's agreement
        is the probability that it is given.
    X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        Features. An item with several labels has a row for each.
    y : array-like of shape (n_samples,)
        The labels or measurements.
    sources : array-like of shape (n_samples,)
        Text or numbers, matched by position. Missing values count as one more source.
    cv : int, splitter or list of splits, default=5
        As in :class:`~werm.WeightedERMRegressor`. With forward folds, a source is
        judged on all its rows that are held out.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one fold. Give each item's identifier, if an item
        can have several rows.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Returns
    -------
    ndarray of shape (n_samples,)
        The weights, equal within a source. Pass them as ``sample_weight``.

    See Also
    --------
    werm.weights.learn_weights : For noise that depends on X.

    Notes
    -----
    Each source's score is drawn towards the average, the more so if it has few rows,
    or if the sources differ little beyond chance. So sources that are alike, or that
    have one row each, get weights near 1. A source that had only hard rows looks poor,
    and an error that all sources share goes unseen.

    References
    ----------
    DerSimonian and Laird, "Meta-analysis in clinical trials", Controlled Clinical
    Trials 7, 1986.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from werm.weights import weights_by_source
    >>> rng = np.random.default_rng(0)
    >>> X, scales = rng.normal(size=(400, 1)), np.array(["new", "old"] * 200)
    >>> y = X[:, 0] + np.where(scales == "old", 3, 1) * rng.normal(size=400)
    >>> weights = weights_by_source(Ridge(), X, y, scales, random_state=0)
    >>> weights[:2].round(1)
    array([1.8, 0.2])
    """
    kind = is_estimator(estimator) and tags_of(estimator).estimator_type
    if kind not in ("classifier", "regressor"):
        raise TypeError(
            f"estimator must be a classifier or a regressor; got {estimator!r}."
        )
    check_clonable(estimator, "estimator")
    target = "labels" if kind == "classifier" else "numbers"
    parse_text, seed = takes_read_table(estimator), draw_seed(random_state)
    sample = check_sample(X, y, None, groups, target=target, parse_text=parse_text)
    sample, codes = group_copies(sample), _source_codes(sources, len(sample.y))
    soft = kind == "classifier" and hasattr(estimator, "predict_proba")
    fit = cross_fit(
        seeded_clone(estimator, seed),
        sample,
        make_folds(cv, sample, seed),
        (lambda m, rows: probabilities(m, rows.X, rows.classes)) if soft else None,
    )

    y, predictions = sample.y[fit.held_out], fit.predictions[fit.held_out]
    judged, source = np.unique(codes[fit.held_out], return_inverse=True)
    if sample.classes is None:
        scores = _precisions(fit.residuals(sample.y)[fit.held_out], source)
    else:
        chances = predictions if soft else one_hot(predictions, sample.classes)
        beyond = (chances - chances.mean(axis=0))[one_hot(y, sample.classes)]
        scores = _reliabilities(beyond, source)
    # Forward folds never hold out the earliest rows, so a source may go unjudged.
    by_source = np.full(codes.max() + 1, scores[source].mean())
    by_source[judged] = scores
    return sample.reweighted(by_source[codes], None).counts


def _source_codes(sources: Any, n_rows: int) -> Array:
    values = np.asarray(sources, dtype=object)
    if values.shape not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"sources must have one value for each of the {n_rows} rows, such as "
            f"table['annotator']; got shape {values.shape}."
        )
    return pd.factorize(values.ravel(), use_na_sentinel=False)[0]


def _reliabilities(beyond_chance: Array, source: Array) -> Array:
    sizes, means = _sizes_and_means(beyond_chance, source)
    # A row that is alone in its source says nothing of the spread within one.
    spread = np.sum((beyond_chance - means[source]) ** 2) / max(1, np.sum(sizes - 1))
    scores = _drawn_in(means, (spread + 1e-12) / sizes, sizes)[0].clip(min=0)
    if scores.max() > 1e-9:
        return scores
    warn(
        "No source agrees with the predictions more than by chance, so all get the "
        "same weight. The estimator may have learned nothing from X."
    )
    return np.ones(len(sizes))


def _precisions(residuals: Array, source: Array) -> Array:
    squares = capped_sizes(residuals) ** 2
    squares = squares / (squares.mean() or 1) + _FLOOR
    sizes, means = _sizes_and_means(squares, source)
    # A mean of squares is near a gamma variable. For Gaussian noise, its shape is half
    # the number of rows, and heavier tails make that smaller.
    spread = np.sum((squares / means[source] - 1) ** 2) / max(1, np.sum(sizes - 1))
    shapes = sizes / max(2, spread)
    logs = np.log(means * shapes) - digamma(shapes)
    expected, doubt = _drawn_in(logs, polygamma(1, shapes), sizes)
    return np.exp(-expected - doubt / 2)  # one over the expected variance


def _sizes_and_means(values: Array, source: Array) -> tuple[Array, Array]:
    sizes = np.bincount(source)
    return sizes, np.bincount(source, values) / sizes


def _drawn_in(scores: Array, variances: Array, sizes: Array) -> tuple[Array, Array]:
    """Return each true score's mean and variance, if true scores are Gaussian."""
    # With one row, a poor source and an unlucky one look the same.
    known, precision, between = scores[sizes > 1], 1 / variances[sizes > 1], 0.0
    if len(known) > 1:
        scatter = precision @ (known - np.average(known, weights=precision)) ** 2
        scale = precision.sum() - precision @ precision / precision.sum()
        between = max(0, (scatter - (len(known) - 1)) / scale)
    average = np.average(scores, weights=1 / (between + variances))
    kept = between / (between + variances)
    return average + kept * (scores - average), kept * variances
