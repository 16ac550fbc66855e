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
    let_searches_score_weights,
    prepare_for,
    validation_weights,
)
from werm._fitting.estimators import boosters_in, features_for, learners_in, library_of
from werm._fitting.first_step import is_readable
from werm._fitting.inner_folds import (
    AUTO_STOPPING_ROWS,
    check_no_random_stopping,
    grouped_folds,
)
from werm._fitting.routing import fit_routed
from werm._inputs.sample import Sample
from werm._inputs.tables import ReadTable, copy_of
from werm._inputs.types import Estimator
from werm.tables._reader import read_table

_HIST_BOOSTERS = HistGradientBoostingClassifier | HistGradientBoostingRegressor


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
    is_on = n_rows > AUTO_STOPPING_ROWS if setting == "auto" else bool(setting)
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
    if not (boosters := boosters_in(model)):
        return _fit(model, sample, validation, n_trees)
    let_searches_score_weights(model)
    # Outside boosters take numbers as they are, and any other table through a step.
    table = _read(sample)
    is_plain = table is None or table.reader is None or table.reader.is_plain
    step = None if table is None or is_plain else prepare_for(boosters, table)

    def for_boosters(rows: Sample, table: ReadTable | None) -> Sample:
        X = features_for(step or model, rows.X, table)
        return replace(rows, X=step.transform(X) if step else X, table=None)

    validation = validation and for_boosters(validation, validation.table)
    fitted = _fit(model, for_boosters(sample, table), validation, n_trees)
    return Pipeline([("categories", step), ("booster", fitted)]) if step else fitted


def _read(sample: Sample) -> ReadTable | None:
    if sample.table is not None:
        return sample.table
    return read_table(sample.X) if is_readable(sample.X) else None


def _fit(
    model: Estimator, sample: Sample, validation: Sample | None, n_trees: int | None
) -> Estimator:
    """Fit a fresh clone in place."""
    stops = validation is not None or n_trees
    if type(model) is Pipeline and (stops or boosters_in(last_step(model))):
        return _fit_pipeline(model, sample, validation, n_trees)
    if library_of(model):
        return fit_booster(model, sample, validation, n_trees)
    if n_trees:
        model.set_params(max_iter=n_trees, early_stopping=False)

    X = features_for(model, sample.X, sample.table)
    y = copy_of(sample.y)
    values = {"sample_weight": copy_of(sample.sample_weight), "groups": sample.groups}
    values |= {"sources": sample.sources, "time": sample.time}
    values |= {"ordered": sample.ordered or None}
    values = {name: value for name, value in values.items() if value is not None}
    more = {}
    if validation is not None:
        more["X_val"] = features_for(model, validation.X, validation.table)
        more["y_val"] = validation.y
        weights = validation_weights(model, sample.y, validation)
        if weights is not None and has_fit_parameter(model, "sample_weight_val"):
            more["sample_weight_val"] = weights
    else:
        check_no_random_stopping(model, sample)
    with grouped_folds(model, sample) as nested:
        if learners_in(model) or not all(has_fit_parameter(model, k) for k in values):
            fit_routed(model, X, y, values, nested, **more)
        else:
            model.fit(X, y, **values, **more)
    return model


def _fit_pipeline(
    pipeline: Pipeline, sample: Sample, validation: Sample | None, n_trees: int | None
) -> Pipeline:
    """Fit the first steps here, so that the validation rows can pass through them."""
    name, learner = pipeline.steps[-1]
    head = pipeline[:-1]
    changes_x = any(hasattr(step, "fit") for _, step in head.steps)
    if changes_x:
        X = head.fit_transform(copy_of(sample.X), sample.y)
        sample = replace(sample, X=X, table=None)
        if validation is not None:
            X = head.transform(copy_of(validation.X))
            validation = replace(validation, X=X, table=None)
    # A booster needs its table prepared, unless that was done for the whole pipeline.
    fit = fit_once if changes_x else _fit
    fitted = fit(learner, sample, validation, n_trees)
    return pipeline.set_params(steps=[*head.steps, (name, fitted)])
