"""Keeping groups and periods whole in the rows that a learner holds out for itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from werm._fitting.estimators import (
    is_ours,
    is_search,
    learners_and_candidates,
    tags_of,
)
from werm._fitting.folds import (
    MOST_FOLDS_IN_A_SEARCH,
    folds_of_splitter,
    is_forward_splitter,
    uses_groups,
)
from werm._inputs.sample import Sample
from werm._inputs.types import Estimator

#: Beyond this many rows, scikit-learn's early_stopping="auto" means True.
AUTO_STOPPING_ROWS = 10_000
# The learners inside these are fitted on all of the wrapper's rows, in their order.
_KEEP_THE_ROWS = (
    FixedThresholdClassifier,
    OneVsRestClassifier,
    Pipeline,
    TransformedTargetRegressor,
    VotingClassifier,
    VotingRegressor,
)


@contextmanager
def grouped_folds(model: Estimator, sample: Sample) -> Iterator[list[Estimator]]:
    """During one fit, hand each learner that has a ``cv`` a list of splits.

    Forward splits keep periods whole, and any others keep groups whole. A learner
    within other folds sees rows that we do not know. It gets a splitter, and is yielded
    so that the groups can be sent along with those rows.
    """
    has_units = sample.groups is not None or sample.time is not None
    parts = _parts(model) if has_units else []
    own = [(part, part.cv, sees_all) for part, sees_all in parts if _makes_folds(part)]
    rows = replace(sample, positions=None)
    nested = []
    for part, cv, sees_all_rows in own:
        if is_forward_splitter(cv, rows):
            if sees_all_rows:
                part.cv = folds_of_splitter(cv, rows, MOST_FOLDS_IN_A_SEARCH)
        elif sample.groups is not None:
            part.cv = _grouped(cv, tags_of(part).estimator_type == "classifier")
            if sees_all_rows:
                timeless = replace(rows, time=None)
                part.cv = folds_of_splitter(part.cv, timeless, MOST_FOLDS_IN_A_SEARCH)
            elif uses_groups(part.cv):
                nested.append(part)
            else:
                raise unreachable(part)
    yield nested
    for part, cv, _ in reversed(own):
        part.cv = cv  # so that a clone can be fitted on other rows


def unreachable(part: Estimator) -> TypeError:
    return TypeError(
        f"{type(part).__name__} is part of folds within folds, and groups cannot reach "
        "the inner ones, so rows of one group would sit on both sides. Use a learner "
        "without folds inside, or VFoldSearchCV or StackedERMRegressor outside."
    )


def check_no_random_stopping(model: Estimator, sample: Sample) -> None:
    """Refuse a learner that would stop on random rows, if the rows belong together."""
    groups = sample.groups
    if not sample.ordered and (groups is None or len(np.unique(groups)) == len(groups)):
        return
    for part, _ in _parts(model):
        if not getattr(part, "validation_fraction", None):
            continue
        name = (
            "early_stopping" if hasattr(part, "early_stopping") else "n_iter_no_change"
        )
        value = getattr(part, name, None)
        if sample.n_rows > AUTO_STOPPING_ROWS if value == "auto" else value:
            raise ValueError(
                f"With {name}={value!r}, {type(part).__name__} stops on a random "
                "validation_fraction of its rows. With groups or in a series it has "
                "seen their neighbours, so it would overfit. Switch that off, or use "
                "BoostedRegressor, BoostedClassifier or another booster, unwrapped."
            )


def _parts(model: Estimator, sees_all: bool = True) -> Iterator[tuple[Estimator, bool]]:
    """Yield each estimator inside, and whether it is fitted on all the rows."""
    # One that takes groups looks after its own insides. Some searches ignore them.
    takes_groups = has_fit_parameter(model, "groups")
    is_foreign_search = is_search(model) and not is_ours(model)
    if isinstance(model, FrozenEstimator) or (takes_groups and not is_foreign_search):
        return
    yield model, sees_all
    for learner in learners_and_candidates(model):
        yield from _parts(learner, sees_all and isinstance(model, _KEEP_THE_ROWS))


def _makes_folds(part: Estimator) -> bool:
    """A list of splits is the user's own word on each row, and "prefit" makes none."""
    cv = getattr(part, "__dict__", {}).get("cv", "prefit")
    return not isinstance(cv, str | list | tuple)


def _grouped(cv: Any, classify: bool) -> Any:
    """Let a number of folds, or plain K-fold, mean grouped folds."""
    splitter = check_cv(cv)
    if not isinstance(splitter, KFold | StratifiedKFold):
        return splitter
    return (StratifiedGroupKFold if classify else GroupKFold)(splitter.n_splits)
