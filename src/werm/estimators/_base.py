"""What the trainers share: what they record, and how the regressors answer."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import MetaEstimatorMixin, RegressorMixin

from werm._fitting.estimators import Wrapper
from werm._inputs.sample import Sample, effective_sample_size
from werm._inputs.tables import ReadTable, predict_table, record_columns
from werm._inputs.types import Array, Estimator, Table
from werm.estimators._guard import Guard
from werm.tables._reader import read_table


class Answer(NamedTuple):
    """What a regression trainer says of some rows. A part not asked for may be None."""

    prediction: Any
    variance: Any
    confidence: Any


class Trainer(MetaEstimatorMixin, Wrapper):
    """A model with a confidence, and with its own plain fit to be judged against."""

    def _parts(self) -> list[Estimator]:
        return [self.estimator, self.weight_model]

    def _keep_weights(self, training: Sample) -> None:
        """Record the columns, and the training weights in the user's row order."""
        training = training.in_window()
        self.sample_weight_ = training.in_given_order(training.weights)
        self.effective_sample_size_ = effective_sample_size(training.weights)
        self.ordered_ = training.ordered
        self._reader = training.reader
        record_columns(self, training.X)


class RegressionTrainer(RegressorMixin, Trainer):
    """Base of the regressors, which give a std for sizes and a confidence for ranks."""

    guard_: Guard | None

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
            Only with ``return_std``. It is the root mean square error of this
            prediction, in the units of y, whatever the weight model. It is calibrated
            on held-out rows, and ``guard_`` raises it for a row unlike them.
        confidence : ndarray of shape (n_samples,)
            Only with ``return_confidence``.
        """
        table = predict_table(self, X)
        if not (return_std or return_confidence):
            return self._prediction(table)
        answer = self._answer(table, predict=True, std=return_std)
        result = [answer.prediction]
        if return_std:
            result.append(np.sqrt(answer.variance))
        if return_confidence:
            # A subclass that ranks rows in its own way is obeyed, at a second pass.
            inherited = type(self).score_samples is RegressionTrainer.score_samples
            result.append(answer.confidence if inherited else self.score_samples(X))
        return tuple(result)

    def score_samples(self, X: Table) -> Array:
        """Return the confidence in each row: its learned weight, never clipped.

        Use it to rank rows, and ``return_std`` for the size of an error. It falls for a
        row that is unlike the training rows in a column that matters. Under a Poisson,
        gamma or Tweedie loss it follows the whole variance, of which the training
        weight holds only the dispersion.
        """
        table = predict_table(self, X)
        return self._answer(table, predict=False, std=False).confidence

    def _answer(self, X: Table, *, predict: bool, std: bool) -> Answer:
        """Return the confidence, and the other parts that are asked for."""
        raise NotImplementedError

    def _prediction(self, X: Table) -> Array:
        return self._answer(X, predict=True, std=False).prediction

    def _read(self, X: Table) -> ReadTable | None:
        return None if self._reader is None else read_table(X, self._reader)

    def _keep_record(self, sample: Sample, held_out: Array, answer: Answer) -> None:
        """Record how the rows that were held out were predicted."""
        columns = {
            "y": sample.y,
            "prediction": answer.prediction,
            "std": np.sqrt(answer.variance),
            "confidence": answer.confidence,
        }
        positions = pd.Index(sample.positions, name="row")
        self.out_of_fold_ = pd.DataFrame(columns, positions)[held_out].sort_index()
