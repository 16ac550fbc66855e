"""All that we know of LightGBM, XGBoost and CatBoost: how they stop and take text."""

import inspect
import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from werm._fitting.categories import TextAsCategories, is_all_numbers
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator

# The settings that switch stopping on, in each library.
_STOPPING = {
    "lightgbm": "early_stopping(_rounds?)?|n_iter_no_change",
    "xgboost": "early_stopping_rounds",
    "catboost": "early_stopping_rounds|od_(wait|type|pval)|use_best_model",
}


def library_of(model: Estimator) -> str | None:
    """Name the library of an outside booster. Any other model gives None."""
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((package for package in packages if package in _STOPPING), None)


def is_set_to_stop(model: Estimator, tried: Iterable[tuple[str, Any]] = ()) -> bool:
    """Tell whether an outside booster stops early, alone or with ``tried`` settings."""
    if not (library := library_of(model)):
        return False
    callbacks = getattr(model, "callbacks", None) or []
    return bool(_switched_on(model, _STOPPING[library], tried)) or any(
        type(each).__name__ == "EarlyStopping" for each in callbacks
    )


def check_booster(model: Estimator, weighted: bool) -> None:
    """Refuse the settings of an outside booster that a cross-fit cannot honour."""
    if not library_of(model):
        return
    for name, value in _switched_on(model, ".*").items():
        remedy = None
        if name == "eval_fraction":
            remedy = "Use early_stopping_rounds: each fold stops on its held-out rows."
        elif name == "save_snapshot":
            remedy = "Remove it, or each fold would resume from another fold's trees."
        elif (name == "quantile_alpha" and np.size(value) > 1) or (
            name in ("loss_function", "objective")
            and re.match("RMSEWithUncertainty|Multi(RMSE|Quantile)", str(value))
        ):
            remedy = "Use a loss with one output; return_std gives the uncertainty."
        elif name == "objective" and weighted and not _takes_weights(value):
            remedy = "Give that function a third argument, sample_weight, and use it."
        if remedy:
            booster = type(model).__name__
            raise ValueError(f"{booster} cannot have {name}={value!r} here. {remedy}")


def fit_booster(
    model: Estimator, sample: Sample, validation: Sample | None, n_trees: int | None
) -> Estimator:
    """Fit an outside booster, which stops on ``validation`` or else after ``n_trees``.

    One that cannot take the table as it is gets a first step that makes categories.
    """
    check_booster(model, weighted=sample.sample_weight is not None)
    library = library_of(model)
    if library == "catboost" and not is_classifier(model) and np.ptp(sample.y) == 0:
        return DummyRegressor().fit(sample.X, sample.y)  # CatBoost would refuse
    categorical = library == "lightgbm" or _switched_on(model, "enable_categorical")
    if _named_columns(model) or is_all_numbers(sample.X, bool(categorical)):
        return _fit(model, sample, validation, n_trees)

    step = TextAsCategories()
    sample = replace(sample, X=step.fit_transform(sample.X))
    validation = validation and replace(validation, X=step.transform(validation.X))
    if library == "xgboost":
        model.set_params(enable_categorical=True)
    elif library == "catboost":
        model.set_params(cat_features=tuple(step.levels_))
    booster = _fit(model, sample, validation, n_trees)
    return Pipeline([("categories", step), ("booster", booster)])


def best_length(model: Estimator) -> int:
    """Return the number of trees with which a booster that has stopped did best."""
    library = library_of(model)
    if library == "lightgbm":
        return model.best_iteration_ or model.n_iter_
    if library == "xgboost":
        return model.best_iteration + 1
    if library == "catboost":
        return model.get_best_iteration() + 1
    return max(1, int(np.argmax(getattr(model, "validation_score_", [0]))))


def validation_weights(model: Estimator, y: Array, validation: Sample) -> Array | None:
    """Return the rows' own weights, times the class weights that the learner has.

    CatBoost applies those to the rows that it stops on. The others do not.
    """
    if not is_classifier(model) or library_of(model) == "catboost":
        return validation.sample_weight
    params = model.get_params()
    classes, first_rows = np.unique(y, return_index=True)
    balanced = _switched_on(model, "is_unbalance|unbalanced?(_sets)?")
    by_class = params.get("class_weight") or ("balanced" if balanced else None)
    factors = compute_sample_weight(by_class, y)[first_rows]
    if len(classes) == 2:
        factors[1] *= params.get("scale_pos_weight") or 1
    if not np.ptp(factors):
        return validation.sample_weight
    return validation.weights * factors[classes.searchsorted(validation.y)]


def _fit(
    model: Estimator, sample: Sample, validation: Sample | None, n_trees: int | None
) -> Estimator:
    library = library_of(model)
    more = {}
    if n_trees and library == "lightgbm":
        # These two names overrule all their aliases.
        model.set_params(num_iterations=n_trees, early_stopping_round=0)
    elif n_trees:
        # XGBoost and CatBoost still need rows to stop on, so they get the training
        # rows, whose loss keeps falling.
        validation = sample
        if library == "xgboost":
            model.set_params(n_estimators=n_trees)
        else:  # given fewer iterations, CatBoost would change its other defaults
            halt = SimpleNamespace(after_iteration=lambda at: at.iteration < n_trees)
            more["callbacks"] = [halt]
    if validation is not None:
        more |= _validation_arguments(model, sample, validation)
    with warnings.catch_warnings():
        # LightGBM 4.7 prefers eval_X, but its classifier encodes only eval_set.
        warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
        return model.fit(sample.X, sample.y, sample_weight=sample.sample_weight, **more)


def _validation_arguments(model: Estimator, sample: Sample, validation: Sample) -> Any:
    X = validation.X
    y = validation.y
    library = library_of(model)
    weights = validation_weights(model, sample.y, validation)
    if library == "catboost":
        from catboost import Pool

        columns = {name: list(value) for name, value in _named_columns(model).items()}
        return {"eval_set": Pool(X, y, weight=weights, **columns)}
    if library == "xgboost":
        takes_them = weights is not None and _takes_weights(model.eval_metric)
        of_set = {"sample_weight_eval_set": [weights] if takes_them else None}
        return {"eval_set": [(X, y)], "verbose": False} | of_set
    if has_fit_parameter(model, "eval_X") and not is_classifier(model):
        return {"eval_X": X, "eval_y": y, "eval_sample_weight": [weights]}
    return {"eval_set": [(X, y)], "eval_sample_weight": [weights]}


def _takes_weights(loss: Any) -> bool:
    """A named loss does. A function needs an argument besides y and the prediction."""
    return not callable(loss) or len(inspect.signature(loss).parameters) > 2


def _named_columns(model: Estimator) -> dict[str, Any]:
    """Return the columns whose kind the user has told CatBoost."""
    return _switched_on(model, "(cat|text|embedding)_features")


def _switched_on(
    model: Estimator, pattern: str, tried: Iterable[tuple[str, Any]] = ()
) -> dict[str, Any]:
    """Return the settings whose names match, unless they are None, 0 or empty."""
    return {
        name: value
        for name, value in [*model.get_params().items(), *tried]
        if re.fullmatch(pattern, name)
        and (len(value) if hasattr(value, "__len__") else value)
    }
