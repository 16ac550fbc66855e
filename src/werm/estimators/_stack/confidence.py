"""The stack's confidence: one over the variance of its error at each row."""

from dataclasses import dataclass, replace

import numpy as np

from werm._fitting.cross_fit import CrossFit
from werm._fitting.folds import is_forward, trained_on
from werm._fitting.outputs import output
from werm._fitting.sample import Sample
from werm._fitting.statistics import residuals_of
from werm._fitting.wrappers import takes_coded
from werm._inputs.tables import CodedTable
from werm._inputs.targets import check_weights
from werm._inputs.types import Array, Estimator
from werm.estimators._stack.error_model import N_OWN
from werm.estimators._stack.mix import simplex_shares
from werm.estimators._stack.novelty import Novelty, learn_novelty
from werm.estimators._stack.plan import Fits, Plan
from werm.weights._contract import error_power
from werm.weights._learning import cross_fit_weights


@dataclass(frozen=True)
class Confidence:
    #: One for each fold. It has learned from the outputs of single fold models, so it
    #: is asked about those, and not about their mean.
    models: list[Estimator]
    shares: Array
    #: Turns one over a weight into a variance.
    factor: float
    novelty: Novelty

    def __call__(self, table: CodedTable, outputs_by_fold: Array) -> Array:
        weight = np.ones(table.shape[0])
        for model, outputs in zip(self.models, outputs_by_fold, strict=True):
            inputs = _inputs(table, outputs, outputs[..., 0] @ self.shares)
            weight *= _weights(model, inputs) ** (1 / len(self.models))
        return weight / (self.factor + weight * self.novelty(table))


def learn_confidence(
    weight_model: Estimator, plan: Plan, plain: Fits, shares: Array
) -> tuple[Confidence, CrossFit]:
    """Return the confidence for new rows, and that of the training rows out of fold."""
    sample, rows, forward = plan.sample, plain.held_out, is_forward(plan.folds)
    prediction = _mixed_forward(plan, plain) if forward else plain.predictions @ shares
    residuals = np.where(rows, residuals_of(sample.y, prediction), 0)
    inputs = _inputs(sample.read_X, plain.outputs, prediction)
    target = replace(sample, X=inputs.values, y=residuals, read_X=inputs)
    target = target.seen_by(weight_model)
    fit = cross_fit_weights(
        weight_model,
        target,
        trained_on(plan.folds, rows),
        plan.n_jobs,
        keep_models=True,
        progress=plan.title("confidence"),
    )
    learned = fit.predictions ** (2 / error_power(weight_model))
    factor = _factor(learned[fit.held_out], target.where(fit.held_out))
    models, new_factor = fit.models, factor
    if forward:
        models = [target.where(rows).fit(weight_model)]
        # Errors shrink as rows accrue, so each period's model expects too much of
        # them. The last model has seen them shrink, and needs no such correction.
        own = _factor(_weights(models[0], inputs[rows]), target.where(rows))
        new_factor = max(factor, own)
    novelty = learn_novelty(sample, residuals, rows, plan.seed)
    confidence = Confidence(models, shares, new_factor, novelty)
    return confidence, replace(fit, predictions=learned / factor)


def _inputs(table: CodedTable, outputs: Array, prediction: Array) -> CodedTable:
    """Add the prediction, and how far the learners and their own parts disagree."""
    between, within = outputs[..., 0].std(axis=1), outputs[..., 1].sum(axis=1)
    values = np.vstack([table.values.T, prediction, between, within]).T
    return CodedTable(values, np.append(table.is_category, [False] * N_OWN))


def _weights(model: Estimator, inputs: CodedTable) -> Array:
    """Return a weight model's output, as a multiple of one over the variance."""
    weights = output(model, inputs if takes_coded(model) else inputs.values)
    return check_weights(weights, inputs.shape[0]) ** (2 / error_power(model))


def _factor(weights: Array, target: Sample) -> float:
    return float(np.average(weights * target.y**2, weights=target.counts)) or 1.0


def _mixed_forward(plan: Plan, plain: Fits) -> Array:
    """Mix each fold in shares that were chosen on earlier folds, the first evenly."""
    mixed = plain.predictions.mean(axis=1)
    errors = plain.predictions - plan.sample.y[:, np.newaxis]
    for earlier, test in trained_on(plan.folds, plain.held_out):
        shares = simplex_shares(errors[earlier], plan.sample.counts[earlier])
        mixed[test] = plain.predictions[test] @ shares
    return mixed
