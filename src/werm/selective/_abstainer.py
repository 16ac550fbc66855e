"""Calibrating the confidence above which to act."""

import copy
import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from werm._fitting.copies import find_copies
from werm._fitting.estimators import output, tags_of
from werm._fitting.first_step import check_sample
from werm._fitting.losses import Loss, check_loss, estimator_losses
from werm._fitting.rollback import all_or_nothing
from werm._fitting.unwrapping import unwrapped
from werm._inputs.arguments import check_choice, check_number
from werm._inputs.bins import weighted_quantile
from werm._inputs.sample import Sample, check_label_type, check_sample_weight
from werm._inputs.tables import as_table, record_columns
from werm._inputs.types import Array, ArrayLike, Estimator, Table
from werm._inputs.warning import warn
from werm.selective._answers import Answer, Ranking, ask, confidences
from werm.selective._certifying import RiskTarget
from werm.selective._conformal import ConformalRegressor, answer_with_limits
from werm.selective._per_class import Suspicion, certified_ceilings, checked_limits
from werm.selective._report import labelled_sample, subgroup_report
from werm.selective._tolerance import ToleranceLoss


class Abstainer(MetaEstimatorMixin, BaseEstimator):
    """Decide which predictions of a fitted model to act on.

    ``fit`` only chooses a threshold on the confidence. Give it rows that the model was
    not trained on, and exactly one of the two targets.

    Parameters
    ----------
    estimator : FrozenEstimator
        Holds any fitted model.
    coverage : float in (0, 1], default=None
        Accept this share of the calibration rows, or more if confidences tie; a
        warning says if that is much more.
    max_risk : float or dict, default=None
        Accept as much as possible while the mean loss of accepted future rows is at
        most this, with probability ``1 - delta`` over the calibration set. Calibration
        and future rows must be independent draws from one distribution. It is an
        average over the accepted rows, and no promise about any one of them. With
        ``per_class``, a dict gives each class its own limit, where 1 means none.
    loss : str or callable, default=None
        The loss of ``max_risk`` and ``report``, as in :func:`make_selective_scorer`.
        None means "zero_one", or in a regressor's report "squared_error".
    loss_bound : float, default=1.0
        A bound on the loss of any row, known in advance. To bound a loss such as
        squared error, pass a callable that caps it, or use :func:`tolerance_loss`.
    delta : float in (0, 1), default=0.05
        The chance allowed for the guarantee to fail.
    confidence : {"margin", "relative"} or callable, default=None
        What to rank rows by; higher is surer. None means the model's
        ``score_samples``, which may be inside a ``TransformedTargetRegressor``, or else
        "margin": its top class probability less the runner-up. "relative" is a
        regressor's prediction over the size of its error, which suits a relative
        tolerance. A callable maps X to one number a row.
    per_class : bool, default=False
        Make ``max_risk`` bound, for every class at once, the share of that class's rows
        that get a wrong answer. An abstention is not a wrong answer. Use it if a class
        is rare, since one limit for all rows can be met by always missing that class.
        Each class gets a threshold on its own probability, and the model's answer is
        accepted if every other class is below its threshold.

    Attributes
    ----------
    threshold_ : float
        The lowest confidence accepted. It is infinite, with a warning, when no
        threshold can be certified. Under ``max_risk`` it is never below the confidence
        of the least sure calibration row, and with ``per_class`` it is only that floor.
    class_thresholds_ : Series
        Only with ``per_class``: the probability below which each class is ruled out.
        If rows are not ranked by the margin, or a right answer has a loss, it applies
        to minus the confidence instead.
    coverage_ : float
        The share of calibration rows accepted, by weight if they have weights.

    See Also
    --------
    ConformalRegressor : Intervals for every row.
    tolerance_loss : A 0-1 loss for a regressor.

    Notes
    -----
    ``max_risk`` uses Learn-then-Test. Thresholds are tested in a fixed sequence, from
    the highest down, and ``delta`` is shared among up to 20 starts that are chosen
    without the losses. A test that passes hands its share on to the next. The p-values
    are binomial for "zero_one" and :func:`tolerance_loss`, and otherwise
    Hoeffding-Bentkus. The risk need not be monotone in the confidence. If confidences
    tie and the risk also crosses ``max_risk`` more than once, the level rests on
    simulation, not proof. With ``per_class``, each class has one sequence of tests, and
    an equal share of ``delta``. A row that is less sure than every calibration row is
    refused, since no such row was tested.

    The guarantee holds although the thresholds come from the data. Given the best
    rejected row, the rows above a start are an independent sample of what it accepts,
    so its own test is valid. A start's share is used either for that test, or for the
    thresholds below it once that test has passed. Any other first mistake happens where
    the risk rises through the target. The shares held there depend only on how many
    rows lie above that crossing, and above the one before. Without ties, the risk at
    both crossings is exactly the target, so it is the target between them too, and the
    p-value is valid given those two counts. With ties, that last step needs there to be
    no earlier crossing. The package's tests simulate the remaining case.

    References
    ----------
    Angelopoulos, Bates, Candès, Jordan and Lei, "Learn then Test: Calibrating
    Predictive Algorithms to Achieve Risk Control", 2021.

    Examples
    --------
    >>> from sklearn.frozen import FrozenEstimator
    >>> from werm import WeightedERMClassifier
    >>> from werm.dgp import NoisyMixture
    >>> from werm.selective import Abstainer
    >>> process = NoisyMixture()
    >>> model = WeightedERMClassifier(random_state=0).fit(*process.sample(2000, 0))
    >>> gate = Abstainer(FrozenEstimator(model), max_risk=0.05)
    >>> gate.fit(*process.sample(2000, 1)).accept([[-10.0, 0.0], [3.0, 0.0]])
    array([False,  True])
    """

    def __init__(
        self,
        estimator: Estimator,
        *,
        coverage: float | None = None,
        max_risk: float | Mapping[Any, float] | None = None,
        loss: Loss | None = None,
        loss_bound: float = 1.0,
        delta: float = 0.05,
        confidence: Ranking = None,
        per_class: bool = False,
    ) -> None:
        self.estimator = estimator
        self.coverage = coverage
        self.max_risk = max_risk
        self.loss = loss
        self.loss_bound = loss_bound
        self.delta = delta
        self.confidence = confidence
        self.per_class = per_class

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Calibrate ``threshold_``.

        A coverage target needs no ``y``, and counts rows by ``sample_weight``. The
        guarantee of ``max_risk`` is for rows that count equally, so it refuses others.
        With ``groups``, it is for the accepted rows of a new group, and needs as many
        groups as it would need rows.
        """
        self._check_settings()
        confidence = self.score_samples(X)
        record_columns(self, as_table(X))
        weights = check_sample_weight(sample_weight, len(confidence))
        if self.coverage is not None:
            self.threshold_ = _threshold_for(self.coverage, confidence, weights)
        elif np.ptp(weights[weights > 0]):
            raise ValueError(
                "max_risk cannot be guaranteed with unequal sample_weight: its tests "
                "need rows drawn evenly from the population. Calibrate on such rows, "
                "or set coverage and read the weighted risk from report."
            )
        else:
            sample = find_copies(check_sample(X, y, weights, groups, target=None))
            self._certify(sample, confidence[sample.positions])
        accepted = self._accepted(X, confidence)
        self.coverage_ = float(np.average(accepted, weights=weights))
        asked = self.coverage
        one_row = weights.max() / weights.sum()
        if asked and self.coverage_ - asked > one_row + min(0.05, asked / 2):
            warn(
                f"Abstainer accepts {self.coverage_:.0%} of the rows where coverage="
                f"{asked:g} was asked for, because many rows tie at the threshold. For "
                "a finer confidence, fit on more rows or use a smoother weight model."
            )
        return self

    def report(
        self,
        X: Table,
        y: Any = None,
        *,
        by: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """Measure the coverage and the risk, on rows that played no part in ``fit``.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,), default=None
            Their true targets, with a missing value for any that is not yet known.
        by : array-like of shape (n_samples,), default=None
            Each row's subgroup, matched by position.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts, as in a survey.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group, like the copies of a row, are not independent. Every row
            counts in the risk, and the interval allows for that.

        Returns
        -------
        DataFrame
            A row for each value of ``by``, and one for "all". ``n`` is the number of
            rows, ``coverage`` the share accepted, and ``risk`` the mean ``loss`` of
            those, or NaN if there are none. ``risk_low`` to ``risk_high`` is its 95%
            interval: exact if every loss is 0 or 1 and there are no weights.
            For a skewed loss on under a hundred rows, it is too narrow. With
            ``per_class`` there is also ``wrong``, the share of all those rows that get
            a wrong answer, which is what ``max_risk`` bounds if ``by`` is ``y``.

            If some targets are unknown, the risk is that of the other rows, and the
            column ``labelled`` counts those. If the labels that come first are not
            typical, nor is that risk.
        """
        accepted = self.accept(X)
        self._check_loss_suits_model()
        weights = check_sample_weight(sample_weight, len(accepted))
        sample = labelled_sample(X, y, weights, groups)
        losses = np.empty(0)
        if sample is not None:
            losses = estimator_losses(self._loss(), self.estimator, sample.X, sample.y)
        table = subgroup_report(sample, losses, accepted, weights, by)
        return table if self.per_class else table.drop(columns="wrong")

    def decide(self, X: Table) -> pd.DataFrame:
        """Predict, and say which rows to act on, in one pass through the model.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        DataFrame
            With the index of X, and the columns ``prediction``, ``confidence`` and
            ``accept``. A model that gives intervals adds ``low`` and ``high``.
        """
        check_is_fitted(self)
        if self._ranking() == "margin":
            answer = ask(self.estimator, X, "margin")
            limits = None
        else:
            answer, limits = _answer(self.estimator, X)
        confidence = answer.confidence
        if self.confidence == "relative":
            confidence = answer.relative
        elif callable(self.confidence):
            confidence = self.score_samples(X)
        columns = {"prediction": answer.prediction, "confidence": confidence}
        columns["accept"] = self._accepted(X, confidence)
        if limits is not None:
            columns["low"], columns["high"] = limits.T
        return pd.DataFrame(columns, X.index if hasattr(X, "iloc") else None)

    def accept(self, X: Table) -> Array:
        """Return True for the rows to act on."""
        check_is_fitted(self)
        return self._accepted(X, self.score_samples(X))

    def predict(self, X: Table) -> Array:
        """Return the model's prediction for every row, accepted or not."""
        return output(self.estimator, X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Table) -> Array:
        """Return the model's class probabilities for every row."""
        return output(self.estimator, X, "predict_proba")

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Table) -> Array:
        """Return the model's decision function for every row."""
        return output(self.estimator, X, "decision_function")

    def score_samples(self, X: Table) -> Array:
        """Return the confidence in each row."""
        if self.confidence == "relative":
            return _answer(self.estimator, X)[0].relative
        return confidences(self._ranking(), self.estimator, X)

    @property
    def classes_(self) -> Array:
        """The model's class labels."""
        return self.estimator.classes_

    def __sklearn_tags__(self) -> Tags:
        tags = copy.deepcopy(tags_of(self.estimator))
        tags.target_tags.required = self.max_risk is not None
        tags.requires_fit = True
        return tags

    def _check_settings(self) -> None:
        if not isinstance(self.estimator, FrozenEstimator):
            raise TypeError(
                "estimator must be a fitted model in a FrozenEstimator, so that "
                "cloning keeps the fit: Abstainer(FrozenEstimator(model), ...)."
            )
        _check_confidence(self._ranking(), self.estimator)
        if (self.coverage is None) == (self.max_risk is None):
            raise ValueError("Set exactly one of coverage and max_risk.")
        if self.per_class and not (self.max_risk and hasattr(self, "classes_")):
            raise ValueError("per_class=True needs max_risk, and a classifier.")
        if isinstance(self.max_risk, Mapping) and not self.per_class:
            raise ValueError("A limit for each class in max_risk needs per_class=True.")
        check_loss(self._loss())
        check_number(self.loss_bound, "loss_bound", 0)
        check_number(self.delta, "delta", 0, 1)
        if self.coverage is not None:
            check_number(self.coverage, "coverage", 0, 1, "(]")
        else:
            self._check_loss_suits_model()
            if not self.per_class:
                check_number(self.max_risk, "max_risk", 0, self._bound())

    def _loss(self) -> Loss:
        """Squared error has no bound, so it is no default for ``max_risk``."""
        is_squared = is_regressor(self) and self.max_risk is None
        return self.loss or ("squared_error" if is_squared else "zero_one")

    def _check_loss_suits_model(self) -> None:
        if self._loss() == "zero_one" and is_regressor(self):
            raise ValueError(
                "loss='zero_one' suits classifiers. For a regressor, set another, such "
                "as tolerance_loss(relative=0.1). With max_risk it needs a known bound."
            )

    def _ranking(self) -> Ranking:
        """Return ``confidence``. A classifier that has none of its own has a margin."""
        has_own = hasattr(unwrapped(self.estimator)[0], "score_samples")
        by_margin = not has_own and hasattr(self.estimator, "predict_proba")
        return "margin" if self.confidence is None and by_margin else self.confidence

    def _certify(self, sample: Sample, confidence: Array) -> None:
        losses = estimator_losses(self._loss(), self.estimator, sample.X, sample.y)

        def target(limit: Any) -> RiskTarget:
            return RiskTarget(limit, self.delta, self._bound(), self._is_binary())

        def relative() -> Array:
            return _answer(self.estimator, sample.X)[0].relative

        if not self.per_class:
            is_relative = isinstance(self.loss, ToleranceLoss) and self.loss.relative
            other = relative if is_relative and not self.confidence else None
            risk = target(self.max_risk)
            self.threshold_ = risk.for_all_rows(sample, losses, confidence, other)
            return
        check_label_type(sample.y, self.classes_)
        labels = np.union1d(self.classes_, sample.y)
        limits = checked_limits(self.max_risk, labels, self._bound())
        targets = {label: target(limit) for label, limit in limits.items()}
        self._suspicion = Suspicion.of(
            labels, self._loss(), self._ranking() == "margin"
        )
        suspicion = self._suspicion(self.estimator, sample.X, confidence)
        self.class_thresholds_ = certified_ceilings(targets, sample, losses, suspicion)
        is_shut = np.isneginf(self.class_thresholds_).any()
        self.threshold_ = math.inf if is_shut else float(confidence.min())

    def _accepted(self, X: Table, confidence: Array) -> Array:
        accepted = confidence >= self.threshold_
        if self.per_class:
            suspicion = self._suspicion(self.estimator, X, confidence)
            accepted &= (suspicion < self.class_thresholds_.to_numpy()).all(axis=1)
        return accepted

    def _is_binary(self) -> bool:
        return self._loss() == "zero_one" or isinstance(self.loss, ToleranceLoss)

    def _bound(self) -> float:
        return 1.0 if self._is_binary() else self.loss_bound


def _answer(model: Estimator, X: Table) -> tuple[Answer, Array | None]:
    """Return the model's answer, and its intervals if it gives any."""
    core, _, scale = unwrapped(model)
    if scale.transformers or not hasattr(core, "predict_interval"):
        return ask(model, X), None
    seen = unwrapped(model, X)[1]
    if type(core) is ConformalRegressor:
        return answer_with_limits(core, seen)
    limits = output(core, seen, "predict_interval")
    return ask(core, seen), limits if getattr(limits, "ndim", 0) == 2 else None


def _check_confidence(confidence: Ranking, model: Estimator) -> None:
    if callable(confidence):
        return
    if confidence is not None:
        name = "confidence, unless it is None or a function of X,"
        check_choice(confidence, name, ["margin", "relative"])
    core = unwrapped(model)[0]
    name = type(core).__name__
    if confidence == "margin" and not hasattr(model, "predict_proba"):
        raise TypeError(f"confidence='margin' needs predict_proba, which {name} lacks.")
    if confidence != "margin" and not hasattr(core, "score_samples"):
        raise TypeError(
            f"{name} has no score_samples or predict_proba to rank rows by. Pass a "
            "function of X as confidence."
        )
    if confidence == "relative" and not is_regressor(model):
        raise TypeError(f"confidence='relative' needs a regressor; got {name}.")


def _threshold_for(coverage: float, confidence: Array, weights: Array) -> float:
    if coverage == 1:
        return -math.inf
    # The nudge keeps 0.07 of 100 rows from becoming eight.
    return -float(weighted_quantile(-confidence, coverage * (1 - 1e-11), weights))
