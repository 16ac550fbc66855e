"""Weighted ERM where it helps, and ERM where it does not."""

from typing import Any, Self

import numpy as np

from werm._fitting.cross_fit import OutOfFold
from werm._fitting.estimators import output
from werm._fitting.parallel import Steps
from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count, draw_seed
from werm._inputs.sample import sign_limits
from werm._inputs.types import Array, ArrayLike, Estimator, Seed, Table
from werm.estimators._base import Answer, RegressionTrainer
from werm.estimators._fold_plan import plan_folds
from werm.estimators._guard import learn_guard
from werm.estimators._mix import MOST_BANDS, check_all_or_none_monotone, stepped_mix
from werm.estimators._parts import checked_parts, checked_sample
from werm.estimators._reweighting import Reweighting
from werm.weights._contract import clip_for
from werm.weights._sources import weigh_sources


class BlendedERMRegressor(RegressionTrainer):
    """Mix the plain and the weighted fit, in a proportion learned by confidence.

    With the two fits of :class:`WeightedERMRegressor`, the prediction is::

        erm(x) + λ(x) * (weighted(x) - erm(x)).

    The rows are cut into bands of equal size by confidence, and each band gets the λ
    in [0, 1] that minimises the squared error of out-of-fold predictions. The chapter
    :doc:`/book/start-here` introduces it, and :doc:`/book/stacking` derives the shares.

    A learner with a monotone constraint gets one λ for all bands, so that the blend is
    monotone too. If y is never negative, nor is a prediction, except under forward
    folds. It takes at most ``2 * cv + 2`` fits of the learner, and as many of the
    weight model.

    Parameters
    ----------
    estimator : regressor, default=None
        Any learner that takes sample weights, or a ``Pipeline`` that ends in one.
        None means :class:`~werm.learners.BoostedRegressor`.
    weight_model : estimator, default=None
        Fitted on X and out-of-fold residuals; its ``predict`` is the weight. None
        means :class:`InverseVariance`.
    cv : int, splitter or list of splits, default=5
        Folds that partition the rows, or forward folds such as ``TimeSeriesSplit``.
        An integer means forward folds with ``time``, and otherwise shuffled folds.
    clip : float or None, default=10.0
        Keep the positive training weights within this factor of their median. A
        :class:`KnownWeight` is never clipped.
    n_bands : int, default=5
        Number of confidence bands, up to 100.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    progress : bool, default=False
        Show a progress bar that names each step.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Attributes
    ----------
    lambdas_ : ndarray of shape (n_bands,)
        The share of the weighted fit in each band, from least to most confident.
    band_edges_ : ndarray of shape (n_bands - 1,)
        The confidences between the bands. A row on an edge is in the lower band.
    out_of_fold_ : DataFrame
        How the blend did on each row that was held out, indexed by the row's position.
        The columns are ``y``, ``prediction``, ``std`` and ``confidence``.
    estimator_, erm_estimator_, weight_model_ : estimator
        As in :class:`WeightedERMRegressor`.
    guard_ : :class:`~werm.estimators.Guard` or None
        Says which column makes a row unlike the training rows.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights of the weighted fit.
    effective_sample_size_ : float
        The squared sum of the training weights over their sum of squares.

    See Also
    --------
    werm.StackedERMRegressor : Mixes several learners by confidence.
    werm.WeightedERMRegressor : Both steps, for a regressor.
    werm.experiments.compare : Measures the gain on held-out rows.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    A line cannot follow this curve everywhere, so each fit has its own band.

    >>> from sklearn.linear_model import Ridge
    >>> from werm import BlendedERMRegressor
    >>> from werm.dgp import SineRegression
    >>> X, y = SineRegression().sample(2000, random_state=0)
    >>> model = BlendedERMRegressor(Ridge(), random_state=0).fit(X, y)
    >>> bool(model.lambdas_[-1] > model.lambdas_[0])
    True
    """

    def __init__(
        self,
        estimator: Estimator = None,
        weight_model: Estimator = None,
        *,
        cv: Any = 5,
        clip: float | None = 10.0,
        n_bands: int = 5,
        n_jobs: int | None = None,
        progress: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.weight_model = weight_model
        self.cv = cv
        self.clip = clip
        self.n_bands = n_bands
        self.n_jobs = n_jobs
        self.progress = progress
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
        """Fit as :meth:`WeightedERMRegressor.fit` does, then choose each band's λ."""
        check_count(self.n_bands, "n_bands", most=MOST_BANDS)
        constant = check_all_or_none_monotone({"estimator": self.estimator})
        data = X, y, sample_weight, groups, sources, time
        seed = draw_seed(self.random_state)
        learner, weight_model = checked_parts(self, data, seed)
        clip = clip_for(weight_model, self.clip)

        # 1. Check the sample, and read its table.
        sample = checked_sample(data, "numbers", [learner, weight_model])
        # 2. Make the folds.
        sample, plan = plan_folds("cross", self.cv, weight_model, sample, seed)
        self._limits = sign_limits(sample.y, sample.ordered)

        with Steps(self.n_jobs, self.progress, 5 + (sources is not None)) as steps:
            by_source = weigh_sources(learner, sample, plan.of_cv, steps)
            method = Reweighting(learner, weight_model, clip, by_source, plan, steps)
            # 3. Cross-fit the plain learner, for residuals.
            plain = method.fit_plain()
            # 4. Cross-fit the weight model on those residuals, for weights.
            learned = method.learn_weights(plain, plain)
            # 5. Fit with those weights, in the way that the plain fit was made.
            training, weighted = method.fit_weighted(learned)

            # 6. Mix the two fits, by how they did out of fold.
            rows = learned.held_out & plain.held_out
            confidence = method.confidence(learned, plain)
            errors = [method.loss_residuals(fit, plain) for fit in (plain, weighted)]
            self._mix = stepped_mix(
                np.column_stack(errors)[rows],
                confidence[rows],
                by_source.weighted.weights[rows],
                self.n_bands,
                constant,
            )
            blended = self._blend(plain.predictions, weighted.predictions, confidence)

            # 7. Learn the std from the blend's held-out errors.
            served = OutOfFold(blended, plain.held_out)
            self._uncertainty, variances = method.learn_std(served, plain, learned)
            # 8. Learn how far the std must grow for a row unlike all of these.
            steps.start("guard")
            self.guard_ = learn_guard(weight_model, sample, plain, plan.of_cv, seed)

        (self.erm_estimator_,) = plain.models
        (self.estimator_,) = weighted.models
        (self.weight_model_,) = learned.models
        self.lambdas_ = self._mix.shares[:, 1]
        self.band_edges_ = self._mix.edges
        self._keep_weights(training)
        self._keep_record(sample, rows, Answer(blended, variances, confidence))
        return self

    def _answer(self, X: Table, *, predict: bool, std: bool) -> Answer:
        table = self._read(X)
        needs_mean = predict or self._uncertainty.variance_function.power
        plain: Any = output(self.erm_estimator_, X, table=table) if needs_mean else None
        answer = self._uncertainty.answer(X, table, plain, self.guard_, std)
        if not predict:
            return answer
        weighted = output(self.estimator_, X, table=table)
        blended = self._blend(plain, weighted, answer.confidence)
        return answer._replace(prediction=blended)

    def _blend(self, plain: Array, weighted: Array, confidence: Array) -> Array:
        fits = np.column_stack([plain, weighted])
        return self._mix(fits, confidence).clip(*self._limits)
