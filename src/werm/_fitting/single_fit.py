"""One fit of any learner, with its weights, its groups and its rows to stop on."""

from dataclasses import replace

from sklearn.base import clone
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from werm._fitting.boosters import (
    fit_booster,
    is_set_to_stop,
    library_of,
    validation_weights,
)
from werm._fitting.estimators import features_for, learners_in
from werm._fitting.routing import fit_routed
from werm._inputs.sample import Sample
from werm._inputs.tables import copy_of
from werm._inputs.types import Estimator

_HIST_BOOSTERS = HistGradientBoostingClassifier | HistGradientBoostingRegressor
# Beyond this many rows, scikit-learn's early_stopping="auto" means True.
_AUTO_STOPPING_ROWS = 10_000


def last_step(estimator: Estimator) -> Estimator:
    """Return the end of a pipeline, or the estimator itself."""
    # A subclass of Pipeline may resample or skip steps, so it is not taken apart.
    return last_step(estimator[-1]) if type(estimator) is Pipeline else estimator


def stops_early(estimator: Estimator, n_rows: int) -> bool:
    """Tell whether it would stop on validation rows, if it were given some."""
    learner = last_step(estimator)
    if library_of(learner):
        return is_set_to_stop(learner)
    setting = getattr(learner, "early_stopping", True)
    is_on = n_rows > _AUTO_STOPPING_ROWS if setting == "auto" else bool(setting)
    return is_on and all(has_fit_parameter(learner, k) for k in ("X_val", "y_val"))


def needs_validation_rows(estimator: Estimator, sample: Sample) -> bool:
    """Tell whether it stops early, and cannot soundly set rows aside by itself."""
    learner = last_step(estimator)
    if isinstance(learner, _HIST_BOOSTERS):
        # It picks rows at random, which leak if they are grouped or ordered.
        dependent = sample.fold_units is not None or sample.ordered
        return dependent and stops_early(learner, sample.n_rows)
    return is_set_to_stop(learner)


def fit_once(
    estimator: Estimator,
    sample: Sample,
    validation: Sample | None = None,
    n_trees: int | None = None,
) -> Estimator:
    """Fit a clone. It may stop early on ``validation`` or at ``n_trees``."""
    stops = validation is not None and stops_early(estimator, sample.n_rows)
    validation = validation.scorable_by(sample) if validation and stops else None
    model = clone(estimator)
    if type(model) is Pipeline and (stops or n_trees or library_of(last_step(model))):
        return _fit_pipeline(model, sample, validation, n_trees)
    if library_of(model):
        return fit_booster(model, sample, validation, n_trees)
    if n_trees:
        model.set_params(max_iter=n_trees, early_stopping=False)

    X = features_for(model, sample.X, sample.table)
    y = copy_of(sample.y)
    values = {"sample_weight": copy_of(sample.sample_weight), "groups": sample.groups}
    values |= {"sources": sample.sources, "ordered": sample.ordered or None}
    values = {name: value for name, value in values.items() if value is not None}
    more = {}
    if validation is not None:
        more["X_val"] = features_for(model, validation.X, validation.table)
        more["y_val"] = validation.y
        weights = validation_weights(model, sample.y, validation)
        if weights is not None and has_fit_parameter(model, "sample_weight_val"):
            more["sample_weight_val"] = weights
    if learners_in(model) or not all(has_fit_parameter(model, k) for k in values):
        fit_routed(model, X, y, values, **more)
    else:
        model.fit(X, y, **values, **more)
    return model


def _fit_pipeline(
    pipeline: Pipeline, sample: Sample, validation: Sample | None, n_trees: int | None
) -> Pipeline:
    """Fit the first steps here, so that the validation rows can pass through them."""
    name, learner = pipeline.steps[-1]
    head = pipeline[:-1]
    if len(head):
        X = head.fit_transform(copy_of(sample.X), sample.y)
        sample = replace(sample, X=X, table=None)
        if validation is not None:
            X = head.transform(copy_of(validation.X))
            validation = replace(validation, X=X, table=None)
    fitted = fit_once(learner, sample, validation, n_trees)
    return pipeline.set_params(steps=[*head.steps, (name, fitted)])
