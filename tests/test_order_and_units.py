"""Sorting the rows, or changing a column's units, matters no more than a new seed."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier

from werm import (
    BlendedERMRegressor,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.learners import BoostedClassifier, Regressogram, stack_learners
from werm.model_selection import VFoldSearchCV
from werm.selective import ConformalRegressor

LIGHT = LGBMRegressor(n_estimators=200, early_stopping_round=10, verbose=-1, n_jobs=1)
MODELS = dict(stack_learners()) | {
    "classifier": BoostedClassifier(),
    "weighted classifier": WeightedERMClassifier(cv=3),
    "weighted": WeightedERMRegressor(cv=3),
    "same rows": WeightedERMRegressor(weight_fit="same"),
    "LightGBM": WeightedERMRegressor(LIGHT, cv=3),
    "LightGBM, same rows": WeightedERMRegressor(LIGHT, weight_fit="same"),
    "stack": StackedERMRegressor(cv=3),
}
each_model = pytest.mark.parametrize("name", MODELS)


def shops(seed, n_rows):
    """The size matters only up to 3, so a line through it would go wrong far out."""
    rng, effects = np.random.default_rng(seed), 3 * np.sin(np.arange(20) ** 2)
    shop, size = rng.integers(20, size=n_rows), rng.lognormal(size=n_rows)
    X = pd.DataFrame({"shop": [f"s{k}" for k in shop], "size": size})
    return X, effects[shop] + size.clip(max=3) + 0.5 * rng.normal(size=n_rows)


def fitted(name, X, y, seed=0):
    model = clone(MODELS[name]).set_params(random_state=seed)
    return model.fit(X, y > 1 if is_classifier(model) else y)


def error(model, X, y):
    if is_classifier(model):
        return np.mean((model.predict_proba(X)[:, 1] - (y > 1)) ** 2)
    return np.mean((model.predict(X) - y) ** 2)


@each_model
def test_sorted_rows_teach_what_shuffled_ones_do(name):
    (X, y), new = shops(0, 600), shops(1, 4000)
    shuffled = [error(fitted(name, X, y, seed), *new) for seed in range(2)]
    for key in X["shop"], X["size"], y:
        rows = np.argsort(np.asarray(key), kind="stable")
        assert error(fitted(name, X.iloc[rows], y[rows]), *new) < 1.2 * max(shuffled)


@pytest.mark.usefixtures("few_trees")
@each_model
def test_other_units_give_the_same_fit(name):
    (X, y), (new, _) = shops(0, 300), shops(1, 50)
    rows = np.r_[
        :300, :60
    ]  # whether copies are found must not hang on the units either
    X, y = X.iloc[rows].round(2), y[rows]

    def predictions(convert):
        model = fitted(name, X.assign(size=convert(X["size"])), y)
        method = model.predict_proba if is_classifier(model) else model.predict
        return method(new.assign(size=convert(new["size"])))

    in_metres = predictions(lambda size: size)
    in_centimetres = predictions(lambda size: (100 * size).round(6))
    assert_allclose(in_centimetres, in_metres, atol=0.02)


def test_sorting_by_a_column_starts_no_trend():
    X, y = shops(0, 400)
    rows, far = np.argsort(X["size"].to_numpy()), X[:20].assign(size=100.0)
    model = fitted("stack", X.iloc[rows], y[rows])
    assert_allclose(model.predict(far), model.predict(far.assign(size=1e4)), atol=0.1)


def test_intervals_on_a_table_sorted_by_shop():
    (X, y), (new, truth) = shops(0, 600), shops(1, 4000)
    rows = np.argsort(X["shop"].to_numpy())
    model = ConformalRegressor(BlendedERMRegressor(cv=3, random_state=0))
    low, high = model.fit(X.iloc[rows], y[rows]).predict_interval(new).T
    assert 0.87 < np.mean((low <= truth) & (truth <= high)) < 0.95


def test_a_search_on_sorted_rows():
    rng = np.random.default_rng(0)
    X = np.sort(rng.random((500, 1)), axis=0)
    y = np.sin(30 * X[:, 0]) + 0.3 * rng.normal(size=500)
    search = VFoldSearchCV(Regressogram(), {"bins": [1, 3, 30]}).fit(X, y)
    assert search.best_params_ == {"bins": 30}
