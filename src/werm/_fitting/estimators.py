"""Any estimator from the outside: what it wraps, what it accepts, and its output."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from werm._inputs.tables import ReadTable, copy_of
from werm._inputs.types import Array, Estimator, Table

# A wrapper's learners are under the first of these names that it has.
_INSIDE = "best_estimator_", "regressor_", "estimators", "estimator", "regressor"
_LIBRARIES = "lightgbm", "xgboost", "catboost"
# These do nothing with X but take some of its rows, for the learners inside.
_HAND_X_ON = (
    GridSearchCV,
    RandomizedSearchCV,
    TransformedTargetRegressor,
    VotingClassifier,
    VotingRegressor,
)


def learners_in(estimator: Estimator) -> list[Estimator]:
    """Return the learners one level inside a pipeline or any other wrapper."""
    if isinstance(estimator, Pipeline):
        inside = estimator.steps[-1:]
    else:
        own = getattr(estimator, "__dict__", {})
        inside = next((own[name] for name in _INSIDE if name in own), None)
    learners = named_learners(inside).values() or [inside]
    return [learner for learner in learners if hasattr(learner, "fit")]


def layers(estimator: Estimator) -> Iterator[Estimator]:
    """Yield the estimator and each learner inside it, outermost first."""
    yield estimator
    for learner in learners_in(estimator):
        yield from layers(learner)


def core_of(estimator: Estimator) -> Estimator:
    """Go in through the wrappers that hand on one model's predictions."""
    thin = Pipeline, FrozenEstimator, TransformedTargetRegressor
    for layer in layers(estimator):
        if not (isinstance(layer, thin) or is_search(layer)):
            break
    return layer


def named_learners(estimators: Any) -> dict[str, Estimator]:
    """Return (name, learner) pairs, or none if the argument is not a list of them."""
    pairs = estimators if isinstance(estimators, list | tuple) else []
    return {p[0]: p[1] for p in pairs if isinstance(p, list | tuple) and len(p) == 2}


def is_estimator(candidate: Any) -> bool:
    """Go by behaviour, since CatBoost and others have no scikit-learn base class."""
    # scikit-learn's stacks hide predict until they are fitted, but not on their class.
    return not isinstance(candidate, type) and all(
        hasattr(candidate, method) or hasattr(type(candidate), method)
        for method in ["fit", "predict", "get_params"]
    )


def is_search(estimator: Estimator) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")


def grids_of(estimator: Estimator) -> list[dict[str, Any]]:
    """Return a search's grids or distributions. Any other estimator has none."""
    grid = getattr(estimator, "param_distributions", [])
    grid = getattr(estimator, "param_grid", grid)
    return [grid] if isinstance(grid, dict) else list(grid)


def grid_values(estimator: Estimator) -> list[tuple[str, Any]]:
    """Return each (parameter, value) that a search lists, without any ``step__``."""
    return [
        (name.split("__")[-1], value)
        for part in grids_of(estimator)
        for name, values in part.items()
        if isinstance(values, list | tuple | np.ndarray)
        for value in values
    ]


def candidates_of(estimator: Estimator) -> list[Estimator]:
    """Return the estimators that a search has among the values in its grid."""
    return [value for _, value in grid_values(estimator) if hasattr(value, "fit")]


def learners_and_candidates(estimator: Estimator) -> list[Estimator]:
    """Return the learners one level inside, and any that a search tries instead."""
    tried = [each for each in candidates_of(estimator) if hasattr(each, "predict")]
    return learners_in(estimator) + tried


def library_of(model: Estimator) -> str | None:
    """Name the library of an outside booster. Any other model gives None."""
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((package for package in packages if package in _LIBRARIES), None)


def boosters_in(estimator: Estimator) -> list[Estimator]:
    """Return the outside boosters inside, if they alone get its table, unchanged."""
    if library := library_of(estimator):
        params = estimator.get_params() if library == "catboost" else {}
        reads_text = params.get("text_features") or params.get("embedding_features")
        return [] if reads_text else [estimator]
    head = estimator.steps[:-1] if isinstance(estimator, Pipeline) else []
    is_known = type(estimator).__module__.startswith("sklearn.") or is_search(estimator)
    changes_x = any(hasattr(step, "fit") for _, step in head) or candidates_of(
        estimator
    )
    if not is_known or changes_x or isinstance(estimator, FrozenEstimator):
        return []
    inside = [boosters_in(learner) for learner in learners_in(estimator)]
    return [each for found in inside for each in found] if all(inside) else []


def check_clonable(estimator: Estimator, name: str) -> None:
    try:
        clone(estimator)
    except RuntimeError as error:
        raise TypeError(
            f"{name} is fitted many times, but scikit-learn cannot clone it: {error}. "
            "CatBoost needs cat_features as a tuple, and monotone_constraints as a "
            "string such as '(1,0,0)'. A class of your own must store it unchanged."
        ) from error


def tags_of(estimator: Estimator) -> Tags:
    """Return the estimator's tags, or the default ones if it has none."""
    try:
        return get_tags(estimator)
    except (AttributeError, TypeError):
        tags = get_tags(BaseEstimator())
        tags.estimator_type = getattr(estimator, "_estimator_type", None)
        return tags


def takes_read_table(estimator: Estimator) -> bool:
    """Tell whether the table only reaches our own, which would read it just as we do.

    Any other, even a user's subclass of ours, gets the table as it was given.
    """
    if type(estimator) is Pipeline:
        steps = [step for _, step in estimator.steps if hasattr(step, "fit")]
        return bool(steps) and takes_read_table(steps[0])
    if type(estimator) in _HAND_X_ON or (is_ours(estimator) and is_search(estimator)):
        # A scorer or a step that a search tries may look at the table itself.
        scoring = getattr(estimator, "scoring", None)
        looks = candidates_of(estimator) or not isinstance(scoring, str | None)
        inside = learners_in(estimator)
        return not looks and bool(inside) and all(map(takes_read_table, inside))
    return is_ours(estimator) and getattr(estimator, "_takes_read_table", False)


def learns_from_read_table(estimator: Estimator) -> bool:
    """Tell whether its fit needs only a read table. None is a default learner."""
    return (
        estimator is None or takes_read_table(estimator) or bool(boosters_in(estimator))
    )


def is_ours(estimator: Estimator) -> bool:
    return type(estimator).__module__.startswith("werm.")


class Wrapper(BaseEstimator):
    """Base of our estimators that hand the user's table on to other ones."""

    def _parts(self) -> list[Estimator]:
        """Return the estimators that get the table. None is a default learner."""
        return [self.estimator]

    @property
    def _takes_read_table(self) -> bool:
        """Whether a trainer may hand it the table that it has already read."""
        return all(map(learns_from_read_table, self._parts()))

    def __sklearn_tags__(self) -> Tags:
        """Accept the inputs that every part does."""
        tags = super().__sklearn_tags__()
        parts = self._parts()
        known = [tags_of(each).input_tags for each in parts if each is not None]
        for name in ("allow_nan", "categorical", "string", "sparse"):
            setattr(tags.input_tags, name, all(getattr(each, name) for each in known))
        tags.input_tags.sparse &= len(known) == len(parts)
        tags.target_tags.required = True
        return tags


def inner_has(method: str, fitted: str) -> Callable[[Estimator], bool]:
    """Build an ``available_if`` test. A wrapper's default learner has every method."""

    def test(wrapper: Estimator) -> bool:
        inner = getattr(wrapper, fitted, wrapper.estimator)
        return inner is None or hasattr(inner, method)

    return test


def features_for(model: Estimator, X: Table, table: Table) -> Table:
    """Return the read table if the model takes it, or else an X that it may alter."""
    if takes_read_table(model):
        return X if table is None else table
    X = table if X is None else X
    X = X.as_given if isinstance(X, ReadTable) else X
    # Our wrappers never alter X, and make a copy for each learner inside.
    return X if is_ours(model) and isinstance(model, Wrapper) else copy_of(X)


def output(
    model: Estimator, X: Table, method: str = "predict", table: Table = None, **kw: Any
) -> Any:
    """Call a method on the features that the model takes."""
    values = getattr(model, method)(features_for(model, X, table), **kw)
    if method == "predict" and not kw and np.shape(values)[1:] == (1,):
        return np.asarray(values)[:, 0]
    return values


def probabilities(model: Estimator, X: Table, classes: Array) -> Array:
    """Return a column for each of ``classes``, which is 0 if the model never saw it."""
    seen = np.asarray(model.classes_)
    # Boosting returns two columns even when it saw one class.
    own = np.asarray(output(model, X, "predict_proba"))[:, : len(seen)]
    return own @ (seen[:, np.newaxis] == classes)


def margins(model: Estimator, X: Table) -> Array:
    """Return each row's top class probability, less the runner-up."""
    ranked = np.sort(probabilities(model, X, model.classes_), axis=1)
    return ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0)
