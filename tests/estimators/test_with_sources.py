"""Source weights enter the training weights, and never a metric or a level."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from werm import (
    BlendedERMRegressor,
    KnownWeight,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.experiments import compare
from werm.model_selection import VFoldSearchCV
from werm.selective import ConformalRegressor
from werm.weights import weights_by_source

EVEN = KnownWeight(lambda X: np.ones(len(X)))
WEIGHTED = WeightedERMRegressor(Ridge(), EVEN, random_state=0)


def readings(n):
    rng = np.random.default_rng(0)
    X, who = rng.normal(size=(n, 30)), np.arange(n) % 2
    return X, X.sum(axis=1) + np.where(who, 4, 0.4) * rng.normal(size=n), who


@pytest.mark.parametrize(
    "model",
    [
        WEIGHTED,
        BlendedERMRegressor(Ridge(), EVEN, random_state=0),
        StackedERMRegressor([("ridge", Ridge())], weight_model=EVEN, random_state=0),
    ],
)
def test_regressors_gain_and_their_plain_fit_goes_without(model):
    X, y, who = readings(600)
    plain = model.fit(X, y).erm_estimator_.predict(X)
    model.fit(X, y, sources=who)
    expected = weights_by_source(Ridge(), X, y, who, random_state=0)
    assert_allclose(model.sample_weight_, expected)
    assert_allclose(model.erm_estimator_.predict(X), plain)
    assert np.var(model.predict(X) - X.sum(axis=1)) < 0.3 * np.var(
        plain - X.sum(axis=1)
    )


def test_they_multiply_the_other_weights_of_a_classifier():
    X, y, who = readings(1000)
    y, user, learner = y > 0, 1 + X[:, 0] ** 2, LogisticRegression()
    known = KnownWeight(lambda X: 1 + (X[:, 1] > 0))
    model = WeightedERMClassifier(learner, known, random_state=0)
    rest = model.fit(X, y, user, sources=who).sample_weight_ / user / known.predict(X)
    assert_allclose(rest, rest[who])
    assert rest[1] < 0.9 * rest[0]


@pytest.mark.parametrize(
    "model",
    [
        Ridge(),
        BlendedERMRegressor(Ridge(), EVEN),
        make_pipeline("passthrough", WEIGHTED),
        TransformedTargetRegressor(WEIGHTED),
        GridSearchCV(WEIGHTED, {"clip": [10]}, cv=2),
        VFoldSearchCV(WEIGHTED, {"clip": [10]}, cv=2),
    ],
)
def test_the_level_is_for_rows_from_all_sources(model):
    X, y, who = readings(5000)
    model = ConformalRegressor(model, random_state=0)
    model.fit(X[:1000], y[:1000], sources=who[:1000])
    low, high = model.predict_interval(X[1000:]).T
    assert 0.87 < np.mean((low <= y[1000:]) & (y[1000:] <= high)) < 0.94
    assert np.var(model.predict(X) - X.sum(axis=1)) < 0.08  # without them, 0.25


def test_compare_scores_every_source_alike_and_tells_their_gain():
    X, y, who = readings(400)
    settings = {"coverages": [1], "cv": KFold(4), "random_state": 0}
    table = compare(WEIGHTED, X, y, sources=who, **settings)
    errors = cross_val_predict(Ridge(), X, y, cv=KFold(4)) - y
    assert_allclose(table["erm_risk"], np.mean(errors**2))
    assert_allclose(table["sources_ratio"], table["ratio"])
    assert table["sources_high"][0] < 1 and "trusted" in table.attrs["note"]
    shuffled = np.random.default_rng(0).permutation(who)
    table = compare(WEIGHTED, X, y, sources=shuffled, **settings)
    assert_allclose(table["sources_ratio"], 1, atol=0.005)


def test_what_cannot_use_sources_says_so():
    X, y, who = readings(100)
    with pytest.raises(ValueError, match="a frozen model is not trained"):
        ConformalRegressor(FrozenEstimator(Ridge().fit(X, y))).fit(X, y, sources=who)
    with pytest.raises(TypeError, match="Only a trainer takes sources"):
        VFoldSearchCV(Ridge(), {"alpha": [1]}).fit(X, y, sources=who)
    with pytest.raises(ValueError, match="sources must have one value"):
        WEIGHTED.fit(X, y, sources=who[1:])


@pytest.mark.parametrize("is_revealed", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        WeightedERMRegressor(Ridge()),
        BlendedERMRegressor(Ridge()),
        StackedERMRegressor([("ridge", Ridge())]),
    ],
)
def test_a_sources_noise_counts_once_even_if_a_column_reveals_it(model, is_revealed):
    X = np.random.default_rng(0).normal(size=(2000, 4))
    noisy = X[:, 1 if is_revealed else 2] > 0
    y = X[:, 0] + np.where(noisy, 3, 1) * X[:, 3]
    model.set_params(cv=3, random_state=0).fit(X[:, :2], y, sources=noisy)
    weights = model.sample_weight_
    assert weights[~noisy].mean() / weights[noisy].mean() == pytest.approx(9, rel=0.2)


def test_so_does_a_labellers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    careless = X[:, 1] > 0
    y = (X[:, 0] > 0) ^ (careless & (rng.random(6000) < 0.3))
    model = WeightedERMClassifier(LogisticRegression(), cv=3, random_state=0)
    weights = model.fit(X, y, sources=careless).sample_weight_
    ratio = weights[careless].mean() / weights[~careless].mean()
    assert ratio == pytest.approx(1 - 2 * 0.3, abs=0.08)
