import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_info

from werm.dgp import LocationScale, SineRegression
from werm.learners import GaussianMLP, TorchMLPClassifier, TorchMLPRegressor

MLPS = [TorchMLPRegressor, GaussianMLP, TorchMLPClassifier]
GRID = np.linspace(0.1, 0.9, 9)[:, np.newaxis]


def test_pinball_loss_finds_the_quantile():
    process = LocationScale(0.9)
    model = TorchMLPRegressor("pinball", quantile=0.9, random_state=0)
    model.fit(*process.sample(10_000, 0))
    assert_allclose(model.predict(GRID), process.bayes(GRID), rtol=0.08)


def test_gamma_loss_and_the_joint_fit_find_the_variance():
    process, grid = SineRegression(), 10 * GRID
    X, y = process.sample(10_000, 0)
    gamma = TorchMLPRegressor("gamma", random_state=0).fit(
        X, (y - process.bayes(X)) ** 2
    )
    assert_allclose(gamma.predict(grid), process.variance(grid), rtol=0.2)
    mean, std = GaussianMLP(random_state=0).fit(X, y).predict(grid, return_std=True)
    assert_allclose(std**2, process.variance(grid), rtol=0.2)
    assert_allclose(mean, process.bayes(grid), atol=0.3)


def test_plain_sgd_without_hidden_layers_reaches_weighted_least_squares(linear):
    X, y = linear
    weights = 1 / (0.1 + X[:, 0]) ** 2
    model = TorchMLPRegressor(
        hidden_layer_sizes=(),
        solver="sgd",
        learning_rate=0.1,
        validation_fraction=0,
        refit_last_layer=False,
    ).fit(X, y, weights)
    assert_allclose(
        model.predict(X), LinearRegression().fit(X, y, weights).predict(X), atol=1e-4
    )


def test_classifier_follows_the_weights():
    X, y = np.zeros((90, 1)), np.tile(["a", "b", "c"], 30)
    model = TorchMLPClassifier(validation_fraction=0, n_steps=200, weight_decay=0)
    model.fit(X, y, np.tile([1, 2, 7], 30))
    assert_allclose(model.predict_proba(X[:1]), [[0.1, 0.2, 0.7]], atol=0.01)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("n", "n_features"), [(60, 3), (300, 100)])
def test_defaults_are_sound_on_small_and_wide_tables(n, n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + 2000, n_features))
    y = 2 * X[:, 0] + rng.normal(size=len(X))
    plain, joint, peer = (
        mlp(random_state=0).fit(X[:n], y[:n]).score(X[n:], y[n:])
        for mlp in (TorchMLPRegressor, GaussianMLP, MLPRegressor)
    )
    assert plain > 0.45  # the best possible R² is 0.8
    assert min(plain, joint) > peer - 0.05


@pytest.mark.parametrize("mlp", MLPS)
def test_memory_layout_and_type_do_not_matter(mlp):
    rng = np.random.default_rng(0)
    X, y = rng.integers(9, size=(80, 2)), rng.integers(3, size=80)
    model = mlp(n_steps=20, random_state=0)
    expected = model.fit(X.astype(float), y).predict(X)
    frozen = X.astype(float)
    frozen.setflags(write=False)
    assert expected.shape == (80,)
    for form in (X, X.astype("f4"), frozen, X[::-1].copy()[::-1], np.asfortranarray(X)):
        assert_array_equal(
            model.fit(form, y[::-1].copy()[::-1]).predict(form), expected
        )
    spoiled = np.vstack([X, [1e9, 1e9]]), np.append(y, 2), np.append(np.ones(80), 0)
    assert_array_equal(model.fit(*spoiled).predict(X), expected)


@pytest.mark.parametrize("mlp", [TorchMLPRegressor, GaussianMLP])
def test_scales_its_own_data(linear, mlp):
    X, y = linear
    model = mlp(n_steps=30, random_state=0)
    expected = model.fit(X, y).predict(X)
    for factor, shift in [(1e6, 0), (1e-6, 0), (1, 1e6)]:
        moved = model.fit(factor * X + shift, factor * y + shift).predict(
            factor * X + shift
        )
        assert_allclose((moved - shift) / factor, expected, atol=1e-3)
    assert_array_equal(model.fit(X, np.full(len(X), 0.1)).predict(X), 0.1)
    assert np.isfinite(model.fit(X, np.append(1e12, y[1:])).predict(X)).all()


@pytest.mark.parametrize("mlp", MLPS)
def test_fit_leaves_global_state_alone(linear, mlp):
    def state():
        pools = [pool["num_threads"] for pool in threadpool_info()]
        seeds = np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002
        return seeds, torch.get_num_threads(), pools

    X, y = linear
    model, threads = mlp(n_steps=5), torch.get_num_threads()
    torch.set_num_threads(2)
    before = state()
    with torch.no_grad():
        model.fit(X, y > 0 if is_classifier(model) else y)
    after = state()
    torch.set_num_threads(threads)
    np.testing.assert_equal(after, before)
    assert b"torch" not in pickle.dumps(model)


def test_variance_stays_positive_far_from_the_data(linear):
    X, y = linear
    model = TorchMLPRegressor("gamma", n_steps=50, random_state=0).fit(X, y**2)
    far = model.predict(1e6 * stats.zscore(X))
    assert np.all(np.isfinite(far) & (far > 0))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"loss": "huber"}, "loss must be"),
        ({"loss": "gamma"}, "y of at least 0"),
        ({"quantile": 1}, "quantile must be"),
        ({"hidden_layer_sizes": 64}, "tuple of widths"),
        ({"solver": "lbfgs"}, "solver must be"),
        ({"n_steps": 0}, "n_steps must be"),
        ({"device": "abacus"}, "device='abacus'"),
        ({"solver": "sgd", "learning_rate": 1e4, "n_steps": 30}, "diverged"),
    ],
)
def test_bad_settings(linear, params, message):
    with pytest.raises(ValueError, match=message):
        TorchMLPRegressor(random_state=0, **params).fit(*linear)


@pytest.mark.parametrize("is_series", [False, True])
def test_an_mlp_is_not_judged_on_neighbours_of_its_rows(is_series):
    """Each group has its own noise, which only memory can predict."""
    rng = np.random.default_rng(0)
    groups = np.arange(60).repeat(10)
    X = rng.normal(size=(60, 8))[groups]
    y = rng.normal(size=60)[groups]
    mlp = TorchMLPRegressor(n_steps=300, refit_last_layer=False, random_state=0)
    mlp.set_params(validation_fraction=0.3)
    assert mlp.fit(X, y).score(X, y) > 0.95
    declared = {"ordered": True} if is_series else {"groups": groups}
    assert mlp.fit(X, y, **declared).score(X, y) < 0.7
