"""The stack's confidence: one over the variance of its error at each row."""

from dataclasses import dataclass, replace

import numpy as np

from werm._fitting.cross_fit import OutOfFold, cross_fit_weights
from werm._fitting.estimators import output
from werm._fitting.parallel import Steps
from werm._inputs.sample import Sample, check_weights
from werm._inputs.tables import ReadTable
from werm._inputs.types import Array, Estimator, Fold
from werm.estimators._error_scale import ErrorScale
from werm.estimators._stack.learners import Outputs, held_out_outputs
from werm.estimators._stack.plain import PlainFits
from werm.weights._contract import error_power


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
class Confidence:
    #: Each training row's confidence, from a model that was fitted without that row.
    of_rows: Array
    #: Marks the rows that were held out. Under forward folds the earliest rows are not,
    #: and they get a typical confidence.
    held_out: Array
    #: The weight models for new rows, and what turns their output into a confidence.
    models: list[Estimator]
    scale: ErrorScale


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
        self.scale = ErrorScale.of(sample, error_power=2, variance_power=variance_power)

    def weights(self, confidence: Confidence, variance_power: float) -> Array:
        """Return mean**power / variance, as the loss itself divides by mean**power."""
        assumed = self.scale.variance_at_mean(self.plain.predictions, variance_power)
        return confidence.of_rows * assumed

    def learn(self, model: Estimator, predictions: Array, steps: Steps) -> Confidence:
        """Cross-fit a weight model on the residuals of these predictions."""
        sample = self.sample
        mean = self.plain.predictions
        usable = self.plain.held_out
        errors = replace(self.plain, predictions=predictions).residuals(sample.y)
        residuals = self.scale.residual_sample(sample, errors, mean)
        fit = cross_fit_weights(
            model, residuals, self.folds, usable, keep="folds", steps=steps
        )
        precision = replace(fit, predictions=fit.predictions ** _exponent(model))
        scale = for_new_rows = self.scale.calibrated(residuals, precision)
        if sample.ordered and sample.table is not None:
            # A scale's factor multiplies the predicted variance. In a series, the early
            # folds' models overstate later errors, so their factor is too small for the
            # refit that serves new rows. Use the refit's own, if that is larger.
            (refit,) = fit.models
            in_sample = OutOfFold(precision_of(refit, sample.table), usable, [])
            own = self.scale.calibrated(residuals, in_sample)
            for_new_rows = own if own.factor > scale.factor else scale
        of_rows = scale.confidence(precision.predictions, mean)
        return Confidence(of_rows, fit.held_out, fit.models, for_new_rows)


def precision_of(model: Estimator, features: ReadTable) -> Array:
    """Return a weight model's output as a multiple of one over the variance."""
    weights = output(model, features.codes, table=features)
    return check_weights(weights, len(features)) ** _exponent(model)


def _exponent(weight_model: Estimator) -> float:
    """InverseScale gives one over a size, which must be squared."""
    return 2 / (error_power(weight_model) or 2)
