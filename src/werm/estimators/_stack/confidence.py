"""The stack's confidence and its std, from the size of its error at each row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from werm._fitting.cross_fit import OutOfFold, as_weights
from werm._fitting.parallel import Steps
from werm._fitting.serving import cross_fit_and_keep
from werm._inputs.outliers import capped_sizes
from werm._inputs.sample import Sample
from werm._inputs.tables import ReadTable
from werm._inputs.types import Array, Estimator, Fold
from werm.estimators._stack.learners import Outputs, held_out_outputs
from werm.estimators._stack.plain import PlainFits
from werm.estimators._variance_curve import VarianceCurve, calibrate
from werm.estimators._variance_function import VarianceFunction
from werm.weights._contract import error_power, weights_of


def confidence_features(table: ReadTable, outputs: Outputs, mean: Array) -> ReadTable:
    """Add three columns to the table, for the weight model to learn from.

    They are the plain stack's prediction, how far its learners disagree with each
    other, and how far each learner's own parts, such as its trees, disagree.
    """
    between = outputs.predictions.std(axis=1)
    within = outputs.spreads.sum(axis=1)
    codes = np.column_stack([table.codes, mean, between, within])
    return ReadTable(codes, np.append(table.is_category, [False] * 3))


@dataclass(frozen=True)
class ConfidenceModel:
    """What gives a new row its confidence."""

    #: A weight model for each fold of the stack's learners.
    weight_models: Sequence[Estimator]
    #: The weights to this power, over ``unit``, are about one over the dispersion.
    exponent: float
    unit: float
    variance_function: VarianceFunction

    def weights(self, features: Iterable[ReadTable]) -> Array:
        """Return the geometric mean of the models, each on its own fold's features."""
        each = [
            weights_of(model, own.codes, own)
            for model, own in zip(self.weight_models, features, strict=True)
        ]
        return np.prod(np.power(each, 1 / len(each)), axis=0)

    def confidence(self, weights: Array, mean: Array) -> Array:
        return weights**self.exponent / self.unit / self.variance_function(mean)


@dataclass(frozen=True)
class LearnedConfidence:
    #: Each training row's weight, from a model that was fitted without that row.
    weights: Array
    #: The confidence that those weights give.
    of_rows: Array
    #: Marks the rows that were held out. Under forward folds the earliest rows are not,
    #: and they get a typical confidence.
    held_out: Array
    model: ConfidenceModel


class ConfidenceLearner:
    """Learns how large a fit's errors are, from the plain stack's outputs."""

    def __init__(
        self, sample: Sample, folds: list[Fold], plain: PlainFits, variance_power: float
    ) -> None:
        assert sample.table is not None
        self.plain = plain.stacked
        self.folds = folds
        outputs = held_out_outputs(plain.by_learner)
        table = confidence_features(sample.table, outputs, self.plain.predictions)
        self.sample = replace(sample, X=table.codes, table=table)
        self.variance_function = VarianceFunction.of(sample, variance_power)

    def learn(
        self, weight_model: Estimator, predictions: Array, steps: Steps
    ) -> LearnedConfidence:
        """Cross-fit a weight model on the residuals of these predictions."""
        errors = self._errors(predictions)
        fit = cross_fit_and_keep(
            weight_model, errors, self.folds, steps, usable=self.plain.held_out
        )
        fit = as_weights(fit, errors)
        # The stack's weights are for squared loss, so an inverse scale is squared.
        exponent = 2 / (error_power(weight_model) or 2)
        rows = fit.held_out
        scaled = capped_sizes(errors.y[rows] * fit.predictions[rows] ** (exponent / 2))
        unit = np.average(scaled**2, weights=errors.weights[rows]) or 1.0
        model = ConfidenceModel(fit.models, exponent, unit, self.variance_function)
        of_rows = model.confidence(fit.predictions, self.plain.predictions)
        return LearnedConfidence(fit.predictions, of_rows, rows, model)

    def weights(self, confidence: LearnedConfidence, variance_power: float) -> Array:
        """Return mean**power / variance, as the loss itself divides by mean**power."""
        assumed = replace(self.variance_function, power=variance_power)
        return confidence.of_rows * assumed(self.plain.predictions)

    def learn_std(
        self, confidence: LearnedConfidence, served: Array
    ) -> tuple[VarianceCurve, Array]:
        """Calibrate on the served fit's errors. Return each row's variance too."""
        models = confidence.model.weight_models
        fit = OutOfFold(confidence.weights, confidence.held_out, models)
        dispersions, curve = calibrate(self._errors(served), fit)
        return curve, dispersions * self.variance_function(self.plain.predictions)

    def _errors(self, predictions: Array) -> Sample:
        fit = replace(self.plain, predictions=predictions)
        return self.variance_function.residual_sample(
            self.sample, fit.residuals(self.sample.y), self.plain.predictions
        )
