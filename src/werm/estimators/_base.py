"""What the trainers share: what they record, and how the regressors answer."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import MetaEstimatorMixin, RegressorMixin

from werm._fitting.estimators import Wrapper
from werm._inputs.sample import Sample, check_weights, effective_sample_size
from werm._inputs.tables import ReadTable, predict_table, record_columns
from werm._inputs.types import Array, Estimator, Table
from werm.estimators._error_scale import ErrorScale
from werm.estimators._guard import Guard
from werm.tables._reader import read_table


class Trainer(MetaEstimatorMixin, Wrapper):
    """A model with a confidence, and with its own plain fit to be judged against."""

    def _parts(self) -> list[Estimator]:
        return [self.estimator, self.weight_model]

    def _keep_weights(self, training: Sample) -> None:
        """Record the columns, and the training weights in the user's row order."""
        self.sample_weight_ = np.zeros(len(training.kept))
        self.sample_weight_[training.kept] = training.weights
        self.effective_sample_size_ = effective_sample_size(training.weights)
        self.ordered_ = training.ordered
        self._reader = training.reader
        record_columns(self, training.X)


class RegressionTrainer(RegressorMixin, Trainer):
    """Base of the regressors, whose confidence stands for the size of their error."""

    _scale: ErrorScale
    _guard: Guard | None

    def predict(
        self, X: Table, return_std: bool = False, *, return_confidence: bool = False
    ) -> Any:
        """Predict, and if asked say how sure each prediction is, in one pass.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Features.
        return_std : bool, default=False
            Also return the size of each error.
        return_confidence : bool, default=False
            Also return ``score_samples(X)``.

        Returns
        -------
        prediction : ndarray of shape (n_samples,)
            The predictions.
        std : ndarray of shape (n_samples,)
            Only with ``return_std``. It is ``score_samples(X) ** -0.5``, in the units
            of y. With :class:`InverseScale`, except in the stack, it is
            ``1 / score_samples(X)``, the mean absolute error.
        confidence : ndarray of shape (n_samples,)
            Only with ``return_confidence``.
        """
        X = predict_table(self, X)
        more = return_std or return_confidence
        prediction, confidence = self._answer(X, predict=True, confidence=more)
        parts = [self._scale.std(confidence)] if return_std else []
        parts += [confidence] * return_confidence
        return (prediction, *parts) if more else prediction

    def score_samples(self, X: Table) -> Array:
        """Return the confidence in each row: its learned weight, never clipped.

        It falls for a row that is unlike the training rows in a column that matters.
        Under a Poisson, gamma or Tweedie loss it is one over the whole variance, of
        which the training weight holds only the dispersion.
        """
        return self._answer(predict_table(self, X), predict=False, confidence=True)[1]

    def _answer(self, X: Table, *, predict: bool, confidence: bool) -> tuple[Any, Any]:
        """Return the prediction and the confidence. One not asked for may be None."""
        raise NotImplementedError

    def _read(self, X: Table) -> ReadTable | None:
        return None if self._reader is None else read_table(X, self._reader)

    def _guarded(self, learned: Array, mean: Any, table: ReadTable | None) -> Array:
        """Turn the weight model's output into a confidence, lowered by the guard."""
        added = self._guard(table.codes) if self._guard and table else 0.0
        return self._scale.confidence(check_weights(learned, len(learned)), mean, added)

    def _keep_record(
        self, sample: Sample, rows: Array, prediction: Array, confidence: Array
    ) -> None:
        """Record how the ``rows`` that were held out were predicted."""
        columns = {"y": sample.y, "prediction": prediction}
        columns |= {"std": self._scale.std(confidence), "confidence": confidence}
        positions = pd.Index(np.flatnonzero(sample.kept), name="row")
        self.out_of_fold_ = pd.DataFrame(columns, positions)[rows]
