"""Weighted ERM where it helps, and ERM where it does not."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from werm._fitting.outputs import output
from werm._fitting.rollback import all_or_nothing
from werm._fitting.statistics import Bands, residuals_of
from werm._inputs.arguments import check_count
from werm._inputs.tables import predict_table
from werm._inputs.types import Array, Estimator, Seed, Table
from werm.estimators._base import TwoStepTrainer
from werm.estimators._two_step import run_two_steps


class BlendedERMRegressor(RegressorMixin, TwoStepTrainer):
    """Mix the plain and the weighted fit, in a proportion learned by confidence.

    The prediction is ``erm + λ * (weighted - erm)``. The rows are cut into bands of
    equal size by confidence, and each band gets the λ in [0, 1] that minimises the
    squared error of out-of-fold predictions. It takes ``2 * cv + 2`` fits of the
    learner and ``cv + 1`` of the weight model.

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
        Keep the positive training weights within this factor of their median.
    n_bands : int, default=5
        Number of confidence bands.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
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

    def __init__(
        self,
        estimator: Estimator = None,
        weight_model: Estimator = None,
        *,
        cv: Any = 5,
        clip: float | None = 10.0,
        n_bands: int = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.weight_model = weight_model
        self.cv = cv
        self.clip = clip
        self.n_bands = n_bands
        self.n_jobs = n_jobs
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit as :meth:`WeightedERMRegressor.fit` does, then choose each band's λ."""
        check_count(self.n_bands, "n_bands")
        given = self._check_sample(X, y, sample_weight, groups)
        procedure = self._procedure(given, "cross", self.clip)
        sample = procedure.rows_to_fit(given)
        steps = run_two_steps(procedure, sample)
        self._keep(given, steps)

        learned = steps.learned
        plain = learned.source or procedure.cross_fit(sample)
        weighted = procedure.cross_fit(sample.weighted(steps.training_weights))
        rows = plain.held_out if learned.held_out is None else learned.held_out
        shift = (weighted.predictions - plain.predictions)[rows]
        residuals = residuals_of(sample.y, plain.predictions)[rows]
        confidence, counts = learned.weights[rows], sample.counts[rows]

        bands = Bands.even(confidence, self.n_bands, counts)
        band, self.band_edges_ = bands(confidence), bands.edges
        self.lambdas_ = _slopes(shift, residuals, counts, band, self.n_bands)
        blended = plain.predictions[rows] + self.lambdas_[band] * shift
        self._keep_record(given, rows, blended, confidence)
        return self

    def predict(
        self, X: Table, return_std: bool = False, *, return_confidence: bool = False
    ) -> Any:
        """Predict with the blend, as :meth:`WeightedERMRegressor.predict` does."""
        X = predict_table(self, X)
        erm, confidence = output(self.erm_estimator_, X), self.score_samples(X)
        share = self.lambdas_[Bands(self.band_edges_)(confidence)]
        prediction = erm + share * (output(self.estimator_, X) - erm)
        return self._as_asked(prediction, confidence, return_std, return_confidence)


def _slopes(
    shift: Array, residuals: Array, counts: Array, band: Array, n_bands: int
) -> Array:
    """Regress the residuals on the shift in each band, with a slope in [0, 1]."""
    gain = np.bincount(band, counts * shift * residuals, n_bands)
    size = np.bincount(band, counts * shift * shift, n_bands)
    return np.divide(gain, size, out=np.zeros(n_bands), where=size > 0).clip(0, 1)
