"""Prediction intervals whose width follows the confidence."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from werm._fitting.copies import find_copies
from werm._fitting.cross_fit import cross_fit, fit_clone
from werm._fitting.estimators import (
    core_of,
    is_estimator,
    output,
    tags_of,
)
from werm._fitting.first_step import check_sample
from werm._fitting.folds import check_refittable
from werm._fitting.parallel import Steps
from werm._fitting.rollback import all_or_nothing
from werm._fitting.routing import takes_sources
from werm._fitting.serving import with_fold_mean
from werm._fitting.single_fit import needs_validation_rows
from werm._fitting.unwrapping import unwrapped
from werm._inputs.arguments import check_number, draw_seed, seeded_clone
from werm._inputs.sample import Sample, sign_limits
from werm._inputs.tables import predict_table, record_columns
from werm._inputs.types import Array, ArrayLike, Estimator, Fold, Seed, Table
from werm.selective._answers import Answer, Ranking, ask, confidences
from werm.selective._bands import (
    calibrate_bands,
    check_enough,
    cover_common_value,
    limits_of,
)
from werm.selective._calibration import (
    calibration_folds,
    error_sizes,
    own_record,
    scored,
)
from werm.selective._counting import countings_of
from werm.weights._sources import weigh_sources


class ConformalRegressor(RegressorMixin, MetaEstimatorMixin, BaseEstimator):
    """Put intervals around a regressor: narrow where it is sure, and wide elsewhere.

    A row's score is its residual over the model's std. For a model that has a
    confidence but no ``return_std``, one over the root of the confidence stands in.
    Each tail gets its own quantile of the scores, in each of three bands of confidence:
    the least sure 30%, the middle, and the surest 30%. Fewer rows get fewer bands.
    With forward folds, no band is narrower than all the rows together would be. If
    one value of y, such as 0, makes up ``level`` of a band, the band covers all its
    rows with that value.

    Around a ``TransformedTargetRegressor``, alone or ending a ``Pipeline``, the scores
    are on the transformed scale and the limits are mapped back. So a log target gives
    positive limits, which are wider for large values.

    If y is never negative in ``fit``, nor is a limit. Should a new y be negative after
    all, that costs the level at most one over the number of calibration rows. Under
    forward folds the rows are a series, which may cross 0, so no sign is assumed.

    Parameters
    ----------
    estimator : regressor or FrozenEstimator
        An unfitted trainer is fitted, and calibrated on its out-of-fold residuals. No
        rows are given up, and the level is approximate. A ``FrozenEstimator`` is only
        calibrated, on rows that it was not trained on. That is split conformal
        prediction: if those rows and new ones are exchangeable, a new interval covers
        with probability at least ``level``, in each band.
    level : float in (0, 1), default=0.9
        The share of rows to cover. Calibration needs ``2 / (1 - level) - 1`` rows, and
        about five times that for each band of several.
    confidence : callable, default=None
        Maps X to positive numbers, like one over a variance. None means the model's
        ``score_samples``, or the same for every row if it has none. A callable speaks
        of y as it is given, even if the model transforms it.
    cv : int, splitter or list of splits, default=None
        The folds on which an unfitted model is cross-fitted. None means a trainer's
        own ``out_of_fold_``, at no cost. For a model without one, or inside a pipeline
        or a search, it means that model's ``cv``, or else five folds. They are
        shuffled, unless ``fit`` gets ``time``. A single hold-out will also do.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None. With None, the
        folds are the same in every fit, and the model keeps its seeds.

    Attributes
    ----------
    estimator_ : regressor
        The fitted model.
    y_range_ : ndarray of shape (2,)
        The least and the greatest y in ``fit``.
    ordered_ : bool
        Whether ``time`` or forward folds, here or in the model, declared a series.
    band_edges_ : ndarray of shape (n_bands - 1,)
        The confidences between the bands. A row on an edge is in the lower band.
    quantiles_ : ndarray of shape (n_bands, 2)
        The lower and upper limit of the scores, from the least confident band up.

    See Also
    --------
    Abstainer : Decides which rows to act on.

    References
    ----------
    Lei, G'Sell, Rinaldo, Tibshirani and Wasserman, "Distribution-Free Predictive
    Inference for Regression", JASA 113, 2018.

    Lee, Barber and Willett, "Distribution-free inference with hierarchical data",
    arXiv:2306.06342, 2023.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from werm import BlendedERMRegressor
    >>> from werm.dgp import LocationScale
    >>> from werm.selective import ConformalRegressor
    >>> X, y = LocationScale().sample(1000, random_state=0)
    >>> model = ConformalRegressor(BlendedERMRegressor(Ridge(), random_state=0))
    >>> low, high = model.fit(X, y).predict_interval([[0.1], [0.9]]).T
    >>> quiet, noisy = high - low
    >>> bool(noisy > 2 * quiet)
    True
    """

    def __init__(
        self,
        estimator: Estimator,
        *,
        level: float = 0.9,
        confidence: Ranking = None,
        cv: Any = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.level = level
        self.confidence = confidence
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
        """Fit the model unless it is frozen, and calibrate the intervals.

        With ``groups``, the level is for a row of a new group, and calibration needs as
        many groups as it would need rows. ``sample_weight`` goes to an unfitted model,
        and counts in the level. ``sources`` weight the training rows, as in
        :meth:`werm.WeightedERMRegressor.fit`, and the level stays that of rows from all
        sources. A frozen model takes neither of those two. With ``time``, the folds run
        forward by whole periods, as in that method. The level is then for later rows
        of the same series, so ``groups`` do not count in it.
        """
        self._check_settings()
        frozen = isinstance(self.estimator, FrozenEstimator)
        level = self.level
        learners = [] if frozen else [self.estimator]
        seed = draw_seed(0 if self.random_state is None else self.random_state)
        data = X, y, sample_weight, groups, sources, time
        sample = check_sample(*data, target="numbers", learners=learners)
        folds: list[Fold] = []
        if frozen:
            sample = self._frozen_sample(sample)
        else:
            sample, folds = calibration_folds(self.cv, self.estimator, sample, seed)
        # Forward folds judge later rows of known groups, and not new groups.
        counted = replace(sample, groups=None) if sample.ordered else sample
        check_enough(counted, level)  # before a long fit, as well as after it
        model, rows, held = self._fitted(sample, folds, seed)

        calibration = counted.take(rows)
        scores, confidence = held.T
        weights = calibration.weights
        countings = countings_of(calibration)
        check_enough(calibration, level)
        edges, limits = calibrate_bands(scores, confidence, weights, countings, level)
        band = edges.searchsorted(confidence)
        limits = cover_common_value(limits, band, scores, calibration.y, level)
        if sample.ordered:
            # A band may then be one period, whose noise was misjudged.
            low, high = limits_of(scores, weights, countings, band >= 0, level)
            limits = limits.clip([-np.inf, high], [low, np.inf])

        self.band_edges_ = edges
        self.quantiles_ = limits
        self.ordered_ = sample.ordered or getattr(core_of(model), "ordered_", False)
        self.estimator_ = model
        self.y_range_ = np.quantile(sample.y, [0, 1])
        record_columns(self, sample.X)
        return self

    def predict(self, X: Table) -> Array:
        """Return the model's prediction."""
        X = predict_table(self, X)
        return output(self.estimator_, X)

    def score_samples(self, X: Table) -> Array:
        """Return the confidence in each row."""
        X = predict_table(self, X)
        if self.confidence or hasattr(unwrapped(self.estimator_)[0], "score_samples"):
            return confidences(self.confidence, self.estimator_, X)
        return np.ones(X.shape[0])

    def predict_interval(self, X: Table) -> Array:
        """Return the lower and the upper limit of each row, in shape (n_samples, 2)."""
        return answer_with_limits(self, X)[1]

    def _check_settings(self) -> None:
        check_number(self.level, "level", 0, 1)
        kind = is_estimator(self.estimator) and tags_of(self.estimator).estimator_type
        if kind in (False, "classifier"):
            raise TypeError(f"estimator must be a regressor; got {self.estimator!r}.")
        if not (self.confidence is None or callable(self.confidence)):
            raise TypeError(
                f"confidence must be None or a function of X; got {self.confidence!r}."
            )

    def _frozen_sample(self, sample: Sample) -> Sample:
        if sample.sources is not None:
            raise ValueError(
                "sources weight the training rows, and a frozen model is not trained. "
                "Leave them out: the level is for rows from all sources."
            )
        if sample.sample_weight is not None:
            raise ValueError(
                "The guarantee for a frozen model needs rows that count equally, so it "
                "takes no sample_weight. Pass an unfitted trainer for an approximate "
                "level."
            )
        if self.cv is not None:
            raise ValueError(
                "cv refits the model on folds, which a FrozenEstimator forbids. Leave "
                "cv=None, or pass the model unfitted."
            )
        return find_copies(sample)

    def _fitted(
        self, sample: Sample, folds: list[Fold], seed: int
    ) -> tuple[Estimator, Array, Array]:
        """Return the fitted model, the held-out rows, and how it did on them."""
        model = self.estimator
        if isinstance(model, FrozenEstimator):
            held = scored(self.confidence, model, sample)
            return model, np.arange(len(held)), held
        if self.random_state is not None:
            model = seeded_clone(model, seed)
        steps = Steps(self.n_jobs)
        if not takes_sources(model):
            sample = weigh_sources(model, sample, folds, steps).weighted
        # A booster that stops on each fold is served as the mean of the fold models.
        stops = needs_validation_rows(model, sample) and not sample.ordered
        fitted = None if stops else fit_clone(model, sample)
        if self.cv is None and self.confidence is None:
            record = own_record(fitted, sample)
            if record is not None:
                return fitted, *record
        check_refittable(model)
        # Any other fold's model is made as the final one was, and never sees its rows.
        method = partial(scored, self.confidence)
        fit = cross_fit(
            model,
            sample,
            folds,
            method,
            stop_early=stops,
            keep_models=stops,
            steps=steps,
        )
        if stops:
            (fitted,) = with_fold_mean(fit, model, sample).models
        rows = np.flatnonzero(fit.held_out)
        return fitted, rows, fit.predictions[rows]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = tags_of(self.estimator).input_tags
        return tags


def answer_with_limits(model: ConformalRegressor, X: Table) -> tuple[Answer, Array]:
    """Return the model's answer and its intervals, from one pass."""
    X = predict_table(model, X)
    answer = ask(model.estimator_, X, model.confidence)
    quantiles = model.quantiles_[model.band_edges_.searchsorted(answer.confidence)]
    limits = (answer.centre + error_sizes(answer) * quantiles.T).T
    # A y that ties with a limit is inside it, and rounding must not put it outside.
    sizes = np.abs(answer.centre[:, np.newaxis]) + np.abs(limits)
    limits = answer.scale.limits_in_y(limits + [-1e-12, 1e-12] * sizes, model.y_range_)
    return answer, limits.clip(*sign_limits(model.y_range_, model.ordered_))
