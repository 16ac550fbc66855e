"""The steps of weighted ERM for regression. The weighted fit and blend share them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from werm._fitting.cross_fit import OutOfFold, as_weights, cross_fit, fit_clone
from werm._fitting.declared_loss import variance_power
from werm._fitting.estimators import output
from werm._fitting.parallel import Steps
from werm._fitting.serving import cross_fit_and_refit, cross_fit_and_serve
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator, Table
from werm.estimators._base import Answer
from werm.estimators._fold_plan import FoldPlan
from werm.estimators._guard import Guard
from werm.estimators._variance_curve import VarianceCurve, calibrate
from werm.estimators._variance_function import VarianceFunction
from werm.weights._contract import error_power, weights_of
from werm.weights._sources import SourceWeights


@dataclass(frozen=True)
class Uncertainty:
    """What gives a new row its confidence and its variance."""

    #: Learned from the plain fit's errors, as the paper's weights are. It ranks.
    weight_model: Estimator
    #: A clone of it that learned from the served fit's errors. It gives their size.
    error_model: Estimator
    curve: VarianceCurve
    variance_function: VarianceFunction

    def answer(
        self, X: Table, table: Table, mean: Any, guard: Guard | None, std: bool
    ) -> Answer:
        """Return all but the prediction. ``mean`` is the plain fit's, if needed."""
        weights = weights_of(self.weight_model, X, table)
        assumed = self.variance_function(mean)
        added = 0.0 if guard is None else guard.added_variance(table)
        if not (std or np.any(added)):
            return Answer(None, None, _over(weights, assumed, self.weight_model))
        is_same = self.error_model is self.weight_model
        of_errors = weights if is_same else weights_of(self.error_model, X, table)
        variance = self.curve(of_errors) * assumed
        growth = assumed * (1 + added / variance)
        return Answer(None, variance + added, _over(weights, growth, self.weight_model))


class Reweighting:
    """Each method is one step of a fit, on the rows and folds that are given here."""

    def __init__(
        self,
        learner: Estimator,
        weight_model: Estimator,
        clip: float | None,
        sources: SourceWeights,
        plan: FoldPlan,
        steps: Steps,
    ) -> None:
        self.learner = learner
        self.weight_model = weight_model
        self.clip = clip
        self.sources = sources
        self.sample = sources.plain
        self.plan = plan
        self.steps = steps
        # A weight model of the user's own gets the residuals as they are.
        power = variance_power(learner) if error_power(weight_model) else 0
        self.variance_function = VarianceFunction.of(self.sample, power)

    def fit_plain(self) -> OutOfFold:
        steps = self.steps.start("plain fit")
        return cross_fit_and_serve(
            self.learner, self.sample, self.plan.of_learner, steps
        )

    def learn_weights(self, fit: OutOfFold, plain: OutOfFold) -> OutOfFold:
        """Cross-fit the weight model on the residuals of ``fit``."""
        residuals = self._errors(fit, plain)
        steps = self.steps.start("weights")
        folds = self.plan.of_weights
        learned = cross_fit_and_refit(
            self.weight_model, residuals, folds, steps, fit.held_out
        )
        return as_weights(learned, residuals)

    def refit(self, learned: OutOfFold) -> OutOfFold:
        """Make a weighted fit whose residuals teach the weights of a further round."""
        weighted = self._by_source(learned).reweighted(learned.predictions, self.clip)
        steps = self.steps.start("refit")
        return cross_fit(self.learner, weighted, self.plan.of_learner, steps=steps)

    def fit_weighted(self, learned: OutOfFold) -> tuple[Sample, OutOfFold]:
        """Return the weighted rows, and a fit to them that is made as the plain one."""
        by_source = self._by_source(learned)
        training = self.plan.weighted(by_source, learned.predictions, self.clip)
        steps = self.steps.start("weighted fit")
        if self.plan.other_half is None:
            folds = self.plan.of_learner
            return training, cross_fit_and_serve(self.learner, training, folds, steps)
        # The half that taught the weights is new to the weighted fit, and can judge it.
        model = fit_clone(self.learner, training)
        predictions = output(model, self.sample.X, table=self.sample.table)
        return training, OutOfFold(predictions, ~self.plan.other_half, [model])

    def confidence(self, learned: OutOfFold, plain: OutOfFold) -> Array:
        """Return each training row's confidence, from models that never saw it."""
        assumed = self.variance_function(plain.predictions)
        return _over(learned.predictions, assumed, self.weight_model)

    def loss_residuals(self, fit: OutOfFold, plain: OutOfFold) -> Array:
        """Return the residuals, in the size that the learner's loss gives them."""
        assumed = self.variance_function(plain.predictions)
        return fit.residuals(self.sample.y) / np.sqrt(assumed)

    def learn_std(
        self, served: OutOfFold, plain: OutOfFold, learned: OutOfFold
    ) -> tuple[Uncertainty, Array]:
        """Learn the size of the served fit's errors. Return each row's variance too.

        The weight model describes the plain fit's errors, which can be far larger or
        smaller. So a clone of it learns from the served fit's, if any were held out.
        """
        errors = self._errors(served, plain)
        steps = self.steps.start("std")
        fit = learned
        if folds := self.plan.of_errors:
            fit = cross_fit_and_refit(
                self.weight_model, errors, folds, steps, served.held_out
            )
            fit = as_weights(fit, errors)
        fit = replace(fit, held_out=fit.held_out & served.held_out)
        dispersions, curve = calibrate(errors, fit)
        uncertainty = Uncertainty(
            learned.models[0], fit.models[0], curve, self.variance_function
        )
        return uncertainty, dispersions * self.variance_function(plain.predictions)

    def _by_source(self, learned: OutOfFold) -> Sample:
        return self.sources.beside(learned.predictions, self.clip)

    def _errors(self, fit: OutOfFold, plain: OutOfFold) -> Sample:
        residuals = fit.residuals(self.sample.y)
        return self.variance_function.residual_sample(
            self.sample, residuals, plain.predictions
        )


def _over(weights: Array, growth: Any, weight_model: Estimator) -> Array:
    """Return what the weights would be if the variance were ``growth`` times larger."""
    return weights / growth ** ((error_power(weight_model) or 2) / 2)
