"""Weighted ERM where it helps, and ERM where it does not."""

from typing import Any, Self

import numpy as np

from werm._fitting.estimators import output
from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count
from werm._inputs.sample import sign_limits
from werm._inputs.types import ArrayLike, Estimator, Seed, Table
from werm.estimators._mix import MOST_BANDS, check_all_or_none_monotone, stepped_mix
from werm.estimators._weighted import WeightedERMRegressor


class BlendedERMRegressor(WeightedERMRegressor):
    """Mix the plain and the weighted fit, in a proportion learned by confidence.

    With the two fits of :class:`WeightedERMRegressor`, the prediction is::

        erm(x) + λ(x) * (weighted(x) - erm(x)).

    The rows are cut into bands of equal size by confidence, and each band gets the λ
    in [0, 1] that minimises the squared error of out-of-fold predictions. The chapter
    :doc:`/book/start-here` introduces it, and :doc:`/book/stacking` derives the shares.

    A learner with a monotone constraint gets one λ for all bands, so that the blend is
    monotone too. If y is never negative, nor is a prediction, except under forward
    folds. It takes at most ``2 * cv + 2`` fits of the learner, and ``cv + 1`` of the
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
        An integer means shuffled folds, grouped if ``groups`` is given.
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

    # Not parameters here: the mix needs predictions out of fold, and makes one round.
    weight_fit = "cross"
    n_iter = 1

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
    ) -> Self:
        """Fit as :meth:`WeightedERMRegressor.fit` does, then choose each band's λ."""
        check_count(self.n_bands, "n_bands", most=MOST_BANDS)
        constant = check_all_or_none_monotone({"estimator": self.estimator})
        data = X, y, sample_weight, groups, sources
        both = self._fit_both(data, cross_fit_weighted=True)
        sample = both.sample
        plain = both.plain
        weighted = both.weighted
        assert weighted is not None

        # The one further step: mix the two fits, by how they did out of fold.
        rows = both.learned.held_out
        mean = plain.predictions
        confidence = self._scale.confidence(both.learned.predictions, mean)
        errors = np.array([fit.residuals(sample.y) for fit in (plain, weighted)])
        errors /= np.sqrt(self._scale.variance_at_mean(mean))  # as the loss counts them
        held_out = errors.T[rows], confidence[rows], sample.weights[rows]
        self._mix = stepped_mix(*held_out, self.n_bands, constant)

        self.lambdas_ = self._mix.shares[:, 1]
        self.band_edges_ = self._mix.edges
        self._limits = sign_limits(sample.y, sample.ordered)
        blended = self._mix(np.column_stack([mean, weighted.predictions]), confidence)
        self._keep_record(sample, rows, blended.clip(*self._limits), confidence)
        return self

    def _answer(self, X: Table, *, predict: bool, confidence: bool) -> tuple[Any, Any]:
        if not predict:
            return super()._answer(X, predict=False, confidence=True)
        table = self._read(X)
        plain, weighted, learned = (
            output(model, X, table=table)
            for model in (self.erm_estimator_, self.estimator_, self.weight_model_)
        )
        sure = self._guarded(learned, plain, table)
        blended = self._mix(np.column_stack([plain, weighted]), sure)
        return blended.clip(*self._limits), sure
