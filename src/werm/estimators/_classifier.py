"""Weighted ERM for classification."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from werm._fitting.cross_fit import as_weights, fit_clone
from werm._fitting.estimators import inner_has, output
from werm._fitting.parallel import Steps
from werm._fitting.rollback import all_or_nothing
from werm._fitting.serving import cross_fit_and_refit
from werm._fitting.unwrapping import unwrapped
from werm._inputs.arguments import draw_seed
from werm._inputs.tables import predict_table
from werm._inputs.types import Array, ArrayLike, Estimator, Seed, Table
from werm.estimators._base import Trainer
from werm.estimators._fold_plan import plan_folds
from werm.estimators._guard import learn_guard_of_classes
from werm.estimators._parts import checked_parts, checked_sample
from werm.tables._reader import read_table
from werm.weights import Margin
from werm.weights._contract import weights_of
from werm.weights._sources import weigh_sources


class WeightedERMClassifier(ClassifierMixin, Trainer):
    """Learn where the labels are clear, and fit a classifier with those weights.

    The weighted fit minimises::

        sum_i w(x_i) * loss(y_i, f(x_i)),    with w(x) = abs(2 * eta(x) - 1),

    where ``eta(x)`` is a learned chance of the second class. The chapter
    :doc:`/book/classification` derives it.

    Parameters
    ----------
    estimator : classifier, default=None
        Any learner that takes sample weights, or a ``Pipeline`` that ends in one.
        None means :class:`~werm.learners.BoostedClassifier`.
    weight_model : estimator, default=None
        Fitted on X and the labels; its ``predict`` is the weight. None means
        :class:`Margin`.
    weight_fit : {"cross", "split", "same"}, default="cross"
        Which rows teach the weights; see :class:`WeightedERMRegressor`.
    cv : int, splitter or list of splits, default=5
        The folds of "cross": a partition of the rows, or forward folds such as
        ``TimeSeriesSplit``. An integer means forward folds with ``time``, and otherwise
        shuffled, stratified folds.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Attributes
    ----------
    estimator_ : classifier
        The weighted fit.
    erm_estimator_ : classifier
        The plain fit on all rows, with the user's ``sample_weight`` only.
    weight_model_ : estimator
        The fitted weight model behind ``score_samples``.
    guard_ : :class:`~werm.estimators.Guard` or None
        Says which column holds a new category. It is None if X has no categories, and
        for a :class:`KnownWeight`.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights. Their total is that of the user's weights, or n.
    effective_sample_size_ : float
        The squared sum of the training weights over their sum of squares.
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of ``predict_proba``.

    See Also
    --------
    werm.Margin : The weight for classification.
    werm.experiments.compare : Measures the gain on held-out rows.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from werm import WeightedERMClassifier
    >>> from werm.dgp import NoisyMixture
    >>> X, y = NoisyMixture().sample(5000, random_state=0)
    >>> model = WeightedERMClassifier(LogisticRegression(), random_state=0).fit(X, y)
    >>> model.predict([[-3.0, 0.0], [3.0, 0.0]])
    array([0, 1])
    """

    def __init__(
        self,
        estimator: Estimator = None,
        weight_model: Estimator = None,
        *,
        weight_fit: str = "cross",
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.weight_model = weight_model
        self.weight_fit = weight_fit
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sources: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """Fit as :meth:`WeightedERMRegressor.fit` does, with class labels as ``y``."""
        data = (X, y, sample_weight, groups, sources, time)
        steps = Steps(self.n_jobs)
        seed = draw_seed(self.random_state)
        learner, weight_model = checked_parts(self, data, seed)

        # 1. Check the sample, and read its table.
        sample = checked_sample(data, "labels", [learner, weight_model])
        # 2. Make the folds.
        sample, plan = plan_folds(self.weight_fit, self.cv, weight_model, sample, seed)
        by_source = weigh_sources(learner, sample, plan.of_cv, steps)
        sample = by_source.plain
        # 3. Cross-fit the weight model. A margin is learned from the labels themselves.
        usable = None if plan.other_half is None else ~plan.other_half
        fit = cross_fit_and_refit(weight_model, sample, plan.of_weights, steps, usable)
        learned = as_weights(fit, sample)
        # 4. Fit without those weights, and with them.
        weights = learned.predictions
        training = plan.weighted(by_source.beside(weights, None), weights, None)
        self.erm_estimator_ = fit_clone(learner, sample)
        self.estimator_ = fit_clone(learner, training)
        # 5. Learn how far the confidence must fall for a new category.
        self.guard_ = learn_guard_of_classes(weight_model, sample, seed)

        self.weight_model_ = learned.models[0]
        self.classes_ = self.estimator_.classes_
        self._keep_weights(training)
        return self

    def score_samples(self, X: Table) -> Array:
        """Return the confidence in each row's predicted label: its learned weight.

        It is all but 0 if a :class:`Margin` favours another class, since its weight is
        then confidence in that one. It falls for a new category in a column that
        matters, to 0 if that column moves a class's chance by a standard deviation of a
        quarter.
        """
        X = predict_table(self, X)
        table = read_table(X, self._reader) if self.guard_ else None
        weights = weights_of(self.weight_model_, X, table)
        core, seen, _ = unwrapped(self.weight_model_, X)
        if isinstance(core, Margin):
            # Just above 0, so that a gate which accepts such rows still refuses those
            # that the guard rules out.
            agrees = core.favours(seen, self.predict(X))
            weights = np.where(agrees, weights, np.finfo(float).eps)
        if self.guard_ is None:
            return weights
        # Two standard deviations off a chance are four off a margin.
        doubt = 4 * np.sqrt(self.guard_.added_variance(table))
        return weights * (1 - doubt).clip(min=0)

    def predict(self, X: Table) -> Array:
        """Predict labels with the weighted fit."""
        X = predict_table(self, X)
        return output(self.estimator_, X)

    @available_if(inner_has("predict_proba", "estimator_"))
    def predict_proba(self, X: Table) -> Array:
        """Return the weighted fit's probabilities, which may be poorly calibrated."""
        X = predict_table(self, X)
        return output(self.estimator_, X, "predict_proba")

    @available_if(inner_has("decision_function", "estimator_"))
    def decision_function(self, X: Table) -> Array:
        """Return the weighted fit's decision function."""
        X = predict_table(self, X)
        return output(self.estimator_, X, "decision_function")
