"""Weights from who labelled a row, or what measured it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from werm._fitting.cross_fit import cross_fit
from werm._fitting.estimators import (
    check_clonable,
    is_estimator,
    probabilities,
    tags_of,
)
from werm._fitting.first_step import check_sample
from werm._fitting.folds import split_sample
from werm._fitting.losses import one_hot
from werm._fitting.parallel import Steps
from werm._inputs.arguments import draw_seed, seeded_clone
from werm._inputs.fading import fade_in
from werm._inputs.outliers import capped_values
from werm._inputs.sample import Sample, clipped, source_codes
from werm._inputs.types import Array, ArrayLike, Estimator, Fold, Seed, Table
from werm._inputs.warning import each_warning_once
from werm.weights._skill import (
    noisier_than_most,
    skill_at_labels,
    skill_at_numbers,
)
from werm.weights._source_rows import SourceRows

# A judge that was fitted without the noisiest sources fades in as it divides the error
# on the others by these factors.
_BETTER_JUDGE = 1.5, 2.5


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
    cross-fits ``estimator``, and judges each source against those predictions::

        w(source) = max(slope, 0) / noise

    The slope says how strongly the source's answers follow the predictions. It is 1
    for an average source, 0 for one that guesses or always says the same, and negative
    for one that reverses the scale. The noise is its mean squared residual, over that
    of rows with like predictions; for labels it is 1. The chapter :doc:`/book/sources`
    derives both. A trainer's ``fit`` takes ``sources`` too.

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
        Rows of one group stay in one fold. None means that rows with the same features
        do, if they are copies, or answers by different sources about one item.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Returns
    -------
    ndarray of shape (n_samples,)
        The weights, equal within a source. Pass them to a learner's ``fit``.

    See Also
    --------
    werm.weights.describe_sources : The same, by source and with intervals.
    werm.weights.learn_weights : For noise that depends on X.

    Notes
    -----
    Each source is drawn towards the others, the more so if it has few rows. Sources
    that differ no more than chance would make them, or that have one row each, all get
    weight 1, and the weights part gradually as the evidence grows. Rows of one group
    count as less evidence, as far as they are alike. For numbers, the estimator is
    fitted again without the sources that are far noisier than most, and that fit takes
    over as the judge if it errs much less on the others. An error that all sources
    share goes unseen.

    A source that was dealt mostly one class has labels that hardly vary, so its slope
    says little. It is also judged by how much the model agrees with each of its labels,
    relative to other labels of the same class. That is unfair to a source that was
    dealt hard rows, so the weight is the more cautious of the two measures: from 0.2
    and 0.7 it is 0.7, and from 0.2 and 1.3 it is 1.

    References
    ----------
    Kiefer and Wolfowitz, "Consistency of the Maximum Likelihood Estimator in the
    Presence of Infinitely Many Incidental Parameters", Annals of Mathematical
    Statistics 27, 1956.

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
    table = describe_sources(
        estimator, X, y, sources, cv=cv, groups=groups, random_state=random_state
    )
    return table["weight"].to_numpy()[source_codes(sources, table["rows"].sum())[0]]


@each_warning_once()
def describe_sources(
    estimator: Estimator,
    X: Table,
    y: ArrayLike,
    sources: ArrayLike,
    *,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Tell which sources are poor, and how sure that is.

    The parameters are those of :func:`weights_by_source`, whose weights these are.

    Returns
    -------
    DataFrame
        A row for each source, indexed by its name, in the order of first appearance.
        ``rows`` counts its rows, and ``weight`` is its weight, which is 1 on average
        over all rows. ``low`` and ``high`` are a 95% interval from the source's own
        rows, stretched if need be to hold the weight. A source is surely below average
        if ``high`` is below 1, though among 40 equal sources one may be so by chance.

    See Also
    --------
    werm.plotting.plot_sources : Draws the result.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from werm.weights import describe_sources
    >>> rng = np.random.default_rng(0)
    >>> X, scales = rng.normal(size=(400, 1)), np.array(["new", "old"] * 200)
    >>> y = X[:, 0] + np.where(scales == "old", 3, 1) * rng.normal(size=400)
    >>> table = describe_sources(Ridge(), X, y, scales, random_state=0)
    >>> table.query("high < 1").index.tolist()
    ['old']
    """
    kind = is_estimator(estimator) and tags_of(estimator).estimator_type
    if kind not in ("classifier", "regressor"):
        raise TypeError(
            f"estimator must be a classifier or a regressor; got {estimator!r}."
        )
    check_clonable(estimator, "estimator")
    target = "labels" if kind == "classifier" else "numbers"
    seed = draw_seed(random_state)
    sample = check_sample(X, y, None, groups, target=target, learners=[estimator])
    codes, names = source_codes(sources, len(sample.y))
    sample, folds = split_sample(cv, replace(sample, sources=codes), seed)
    table = _judge_sources(seeded_clone(estimator, seed), sample, folds, Steps())
    return table.set_axis(pd.Index(list(names), name="source", tupleize_cols=False))


@dataclass(frozen=True)
class SourceWeights:
    """A sample whose sources have been judged. With no sources, nothing is weighted."""

    #: The rows without their sources.
    plain: Sample
    #: Each row's source, and that source's weight. The weights have mean 1.
    codes: Array | None = None
    weights: Any = None

    @property
    def weighted(self) -> Sample:
        if self.codes is None:
            return self.plain
        return self.plain.reweighted(self.weights, None)

    def beside(self, learned: Array, clip: float | None) -> Sample:
        """Return the rows weighted by source, for these learned weights to multiply.

        If a column reveals the source, the learned weights already rate it, and their
        product would count its noise twice. So where both put a source on the same side
        of the average, the milder of the two ratings is divided out.
        """
        if self.codes is None or not learned.any():
            return self.weighted
        learned = clipped(learned, clip, self.plain.weights)
        rating = SourceRows(self.codes).means(learned)[self.codes] / learned.mean()
        milder = np.median([np.ones(len(rating)), self.weights, rating], axis=0)
        return self.plain.reweighted(self.weights / np.where(milder, milder, 1), None)


def weigh_sources(
    learner: Estimator, sample: Sample, folds: list[Fold], steps: Steps
) -> SourceWeights:
    if sample.sources is None:
        return SourceWeights(sample)
    table = _judge_sources(learner, sample, folds, steps.start("sources"))
    weights = table["weight"].to_numpy()[sample.sources]
    return SourceWeights(replace(sample, sources=None), sample.sources, weights)


def _judge_sources(
    learner: Estimator, sample: Sample, folds: list[Fold], steps: Steps
) -> pd.DataFrame:
    """Return the table of :func:`describe_sources`, in the order of their codes."""
    assert sample.sources is not None
    codes = sample.sources
    sample = replace(sample, sources=None)
    if sample.classes is None:
        # The judge alone sees a wild value cut down, or it would mispredict every row.
        sample = replace(sample, y=capped_values(sample.y))
    soft = sample.classes is not None and hasattr(learner, "predict_proba")
    fit = cross_fit(learner, sample, folds, _chances if soft else None, steps=steps)

    y = sample.y[fit.held_out]
    predictions = fit.predictions[fit.held_out]
    judged, source = np.unique(codes[fit.held_out], return_inverse=True)
    units = sample.fold_units
    rows = SourceRows(source, None if units is None else units[fit.held_out])
    if sample.classes is None:
        predictions = predictions.astype(np.float64)
        # A source that is far out, such as one in other units, leads the judge astray.
        usable = ~np.isin(codes, judged[noisier_than_most(predictions, y, rows)])
        trust = np.ones(len(y))
        if not usable.all() and all(usable[train].sum() > 1 for train, _ in folds):
            again = cross_fit(learner, sample, folds, usable=usable, steps=steps)
            second = again.predictions[fit.held_out]
            others = usable[fit.held_out]
            before, after = np.mean((y - [predictions, second])[:, others] ** 2, axis=1)
            share = fade_in(before / after if after else np.inf, *_BETTER_JUDGE)
            predictions = (1 - share) * predictions + share * second
            trust = np.where(others, 1, 1 - share)
        skill = skill_at_numbers(predictions, y, rows, trust)
    else:
        chances = predictions if soft else 1.0 * one_hot(predictions, sample.classes)
        skill = skill_at_labels(chances, one_hot(y, sample.classes), rows)
    table = pd.DataFrame(vars(skill), judged) / skill.weight[source].mean()
    # Forward folds never hold out the earliest rows, so a source may go unjudged.
    table = table.reindex(range(codes.max() + 1))
    table = table.fillna({"weight": 1.0, "low": 0.0, "high": np.inf})
    table /= table["weight"].to_numpy()[codes].mean()
    table.insert(0, "rows", np.bincount(codes))
    return table


def _chances(model: Estimator, rows: Sample) -> Array:
    assert rows.classes is not None
    return probabilities(model, rows.X, rows.classes)
