"""All that we know of LightGBM, XGBoost and CatBoost: how they stop and take text."""

import inspect
import re
import warnings
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from werm._fitting.booster_input import BoosterInput
from werm._fitting.estimators import is_search, layers, library_of
from werm._inputs.sample import Sample
from werm._inputs.tables import ReadTable
from werm._inputs.types import Array, Estimator

# The settings that switch stopping on, in each library.
_STOPPING = {
    "lightgbm": "early_stopping(_rounds?)?|n_iter_no_change",
    "xgboost": "early_stopping_rounds",
    "catboost": "early_stopping_rounds|od_(wait|type|pval)|use_best_model",
}
# The settings with which a user names columns as categories, with their aliases.
_CATEGORIES = "cat(egorical)?_(features?|column)|feature_types"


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
    """Fit an outside booster, which may stop on ``validation`` or at ``n_trees``."""
    check_booster(model, weighted=sample.sample_weight is not None)
    is_catboost_regressor = library_of(model) == "catboost" and not is_classifier(model)
    if is_catboost_regressor and np.ptp(sample.y) == 0:
        return DummyRegressor().fit(sample.X, sample.y)  # CatBoost would refuse
    return _fit(model, sample, validation, n_trees)


def prepare_for(boosters: list[Estimator], table: ReadTable) -> BoosterInput:
    """Fit the step that goes before these boosters, and tell them of its categories."""
    named = {j for each in boosters for j in _named_categories(each, table.columns)}
    in_32_bits = any(library_of(each) != "lightgbm" for each in boosters)
    step = BoosterInput(tuple(sorted(named)), rank_times=in_32_bits).fit(table)
    for booster in boosters:
        library = library_of(booster)
        if library == "catboost":
            booster.set_params(cat_features=tuple(step.levels_))
            continue
        # The others go by the columns' types, once they have no list of their own.
        booster.set_params(**dict.fromkeys(_switched_on(booster, _CATEGORIES)))
        if library == "xgboost":
            booster.set_params(enable_categorical=True)
    return step


def let_searches_score_weights(model: Estimator) -> None:
    """CatBoost's own ``score`` takes no weights, so name the same metric for it."""
    for layer in filter(is_search, layers(model)):
        if layer.scoring is None and "catboost" in map(library_of, layers(layer)):
            layer.scoring = "accuracy" if is_classifier(layer) else "r2"


def _named_categories(booster: Estimator, columns: list[Any] | None) -> Iterator[int]:
    for name, value in _switched_on(booster, _CATEGORIES).items():
        if name == "feature_types":
            value = [j for j, kind in enumerate(value) if kind == "c"]
        elif isinstance(value, str):  # LightGBM's "0,2" or "name:town,shop"
            value = value.removeprefix("name:").split(",") if value != "auto" else []
        for each in value:
            is_name = isinstance(each, str) and each in (columns or [])
            yield columns.index(each) if columns and is_name else int(each)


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
