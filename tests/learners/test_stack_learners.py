import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV

from werm._fitting.capacity import SIZES, for_rows
from werm._fitting.forest import Forest
from werm.learners import stack_learners
from werm.learners._ridge import tuned_ridge

NAMES = [name for name, _ in stack_learners()]


def learner(name, **settings):
    return dict(stack_learners())[name].set_params(random_state=0, **settings)


@pytest.mark.parametrize("name", NAMES)
def test_each_takes_a_table_as_it_comes(messy, name):
    X, y = messy
    assert learner(name).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.6


@pytest.mark.parametrize("name", NAMES)
def test_each_follows_the_weights(name):
    rng = np.random.default_rng(0)
    X, heavy = rng.integers(4, size=(600, 1)), rng.random(600) < 0.5
    model = learner(name).fit(X, X[:, 0] + 4 * heavy, 1 + 8 * heavy)
    assert_allclose(model.predict([[0], [3]]), [3.6, 6.6], atol=0.25)


def test_each_can_be_tuned(linear):
    search = GridSearchCV(learner("boosting"), {"max_iter": [1, 30]}, cv=2)
    assert search.fit(*linear).best_params_ == {"max_iter": 30}


def test_boosting_stops_on_the_rows_that_it_is_given(linear):
    X, y = linear
    lengths = [
        learner("boosting").fit(X, y, X_val=X, y_val=each).n_iter_ for each in (-y, y)
    ]
    assert lengths[0] < 10 and lengths[1] > 100


def test_settings_grow_without_a_cliff():
    rows = np.geomspace(10, 10 * SIZES[-1], 2000)
    leaves = [for_rows(n, leaves=(6, 10, 48, 48, 128))["leaves"] for n in rows]
    assert (leaves[0], leaves[-1]) == (6, 128)
    assert set(np.diff(leaves)) == {0, 1}


@pytest.mark.parametrize("shape", [(80, 5), (20, 50)])
@pytest.mark.parametrize("noise", [0.1, 3, 30])
def test_ridge_agrees_with_scikit_learn(shape, noise):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=shape), rng.uniform(0.2, 2, shape[0])
    y = X[:, :5].sum(axis=1) + noise * rng.normal(size=len(X))
    penalties = np.logspace(-5, 3.5, 12)
    expected = RidgeCV(penalties).fit(X, y, weights)
    slopes, intercept = tuned_ridge(X, y, weights, penalties)
    assert_allclose([*slopes, intercept], [*expected.coef_, expected.intercept_])


def test_a_forest_that_forgets_details_is_smaller_and_predicts_the_same(tmp_path):
    rng = np.random.default_rng(0)
    codes, y = rng.integers(200, size=(2000, 3)), rng.integers(999, size=2000) / 8
    forest, sizes, predictions = Forest(codes, y, np.ones(2000), 3, 0), [], []
    for _ in range(2):
        joblib.dump(forest, tmp_path / "forest", compress=3)
        sizes.append((tmp_path / "forest").stat().st_size)
        predictions.append(forest.by_tree(codes[:, ::-1]))
        forest.forget_details()
    assert sizes[1] < 0.6 * sizes[0]
    assert_array_equal(*predictions)
