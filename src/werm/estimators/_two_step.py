"""The two steps: learn the weights, then fit with them."""

from dataclasses import dataclass, replace

import numpy as np

from werm._fitting.cross_fit import CrossFit, cross_fit
from werm._fitting.folds import trained_on
from werm._fitting.outputs import output
from werm._fitting.sample import Sample, read_once
from werm._fitting.statistics import residuals_of
from werm._inputs.targets import check_weights
from werm._inputs.types import Array, Estimator, Fold
from werm.weights._contract import needs_fit
from werm.weights._learning import cross_fit_weights
from werm.weights._scaling import training_weights


@dataclass(frozen=True)
class Procedure:
    """A trainer's settings, checked, with the defaults filled in and seeded."""

    learner: Estimator
    weight_model: Estimator
    weight_fit: str
    folds: list[Fold]
    clip: float | None
    n_iter: int
    n_jobs: int | None

    def rows_to_fit(self, given: Sample) -> Sample:
        if self.weight_fit != "cross":
            return given.counted()
        return read_once(given.counted(), self.learner, self.weight_model)

    def cross_fit(self, sample: Sample) -> CrossFit:
        return cross_fit(self.learner, sample, self.folds, n_jobs=self.n_jobs)

    def reweighted(self, sample: Sample, learned: Array) -> Sample:
        return sample.weighted(training_weights(learned, sample.weights, self.clip))


@dataclass(frozen=True)
class Learned:
    #: The fitted weight model, which gives the confidence in new rows.
    model: Estimator
    #: The learned weights.
    weights: Array
    #: The rows that they belong to, and that the weighted fit gets. None means all.
    rows: Array | None = None
    #: The cross-fit that gave the residuals, if there was one.
    source: CrossFit | None = None
    #: Which weights were predicted out of fold, and not filled in.
    held_out: Array | None = None


@dataclass(frozen=True)
class TwoSteps:
    erm_fit: Estimator
    learned: Learned
    training_weights: Array
    weighted_fit: Estimator


def run_two_steps(procedure: Procedure, sample: Sample) -> TwoSteps:
    erm_fit = sample.fit(procedure.learner)
    if procedure.weight_fit == "split":
        learned = _learn_on_half(procedure, sample)
    elif procedure.weight_fit == "cross" and needs_fit(procedure.weight_model):
        learned = _learn_across(procedure, sample)
    else:
        learned = _learn_in_sample(procedure, sample, erm_fit)

    if learned.rows is None:
        weights = training_weights(learned.weights, sample.weights, procedure.clip)
        refit = sample.weighted(weights)
    else:
        half = procedure.reweighted(sample.take(learned.rows), learned.weights)
        refit = half.weighted(half.counts * (sample.counts.sum() / half.counts.sum()))
        weights = np.bincount(learned.rows, refit.counts, len(sample))
    return TwoSteps(erm_fit, learned, weights, refit.fit(procedure.learner))


def _learn_across(procedure: Procedure, sample: Sample) -> Learned:
    """Take both the residuals and the weights out of fold."""
    target, current, source, folds = sample, sample, None, procedure.folds
    for rounds_left in reversed(range(procedure.n_iter)):
        if sample.classes is None:
            source = procedure.cross_fit(current)
            target = replace(sample, y=residuals_of(sample.y, source.predictions))
            folds = trained_on(procedure.folds, source.held_out)
        fit = cross_fit_weights(procedure.weight_model, target, folds, procedure.n_jobs)
        if rounds_left:
            current = procedure.reweighted(sample, fit.predictions)
    usable = target if source is None else target.where(source.held_out)
    model = usable.fit(procedure.weight_model)
    return Learned(model, fit.predictions, source=source, held_out=fit.held_out)


def _learn_in_sample(
    procedure: Procedure, sample: Sample, fit: Estimator = None
) -> Learned:
    """Use every row for everything. ``fit`` is the plain fit, if it has been made."""
    on_residuals = sample.classes is None and needs_fit(procedure.weight_model)
    target, current = sample, sample
    for rounds_left in reversed(range(procedure.n_iter if on_residuals else 1)):
        if on_residuals:
            fit = current.fit(procedure.learner) if fit is None else fit
            target = replace(sample, y=residuals_of(sample.y, output(fit, sample.X)))
        model = target.fit(procedure.weight_model)
        weights = check_weights(output(model, sample.X), len(sample))
        if rounds_left:
            current, fit = procedure.reweighted(sample, weights), None
    return Learned(model, weights)


def _learn_on_half(procedure: Procedure, sample: Sample) -> Learned:
    """Learn the weights on the first half, for a weighted fit on the second."""
    first, second = procedure.folds[0]
    model = _learn_in_sample(procedure, sample.take(first)).model
    weights = check_weights(output(model, sample.take(second).X), len(second))
    return Learned(model, weights, second)
