"""The std is the root mean square error of the served prediction, in every trainer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import GammaRegressor, HuberRegressor, Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from werm import (
    BlendedERMRegressor,
    InverseScale,
    InverseVariance,
    KnownWeight,
    StackedERMRegressor,
    WeightedERMRegressor,
)
from werm.plotting import plot_variance_calibration

HUBER = HuberRegressor(max_iter=1000)
TRAINERS = [WeightedERMRegressor, BlendedERMRegressor, StackedERMRegressor]


def around(trainer, learner, **params):
    if trainer is StackedERMRegressor:
        learner = [("only", learner)]
    return trainer(learner, cv=3, random_state=0).set_params(**params)


def gamma(alpha):
    return make_pipeline(StandardScaler(), GammaRegressor(alpha=alpha))


def bent(n, seed):
    """A line fits the quiet half, unless the noisy half pulls it away."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n)
    y = np.where(x < 0, 0.05, 2) * rng.normal(size=n) + 4 * x.clip(min=0)
    return x[:, np.newaxis], y


def fanned(n, seed):
    """Return X, y in large units, and the true std. The noise is not Gaussian."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 2))
    std = 1000 * np.exp(X[:, 0])
    return X, 5000 * X[:, 1] + std * rng.laplace(size=n) / np.sqrt(2), std


def std_over_error(model, X, y):
    prediction, std = model.predict(X, return_std=True)
    return np.sqrt(np.mean(std**2) / np.mean((prediction - y) ** 2))


class InOtherUnits(BaseEstimator):
    """A user's weight model, which ranks well and says nothing of sizes."""

    def fit(self, X, y, sample_weight=None):
        return self

    def predict(self, X):
        return 1e5 * np.exp(-0.7 * X[:, 0])


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize(
    "weight_model",
    [
        InverseVariance(gamma(0.01)),
        InverseVariance(gamma(3)),
        InverseScale(gamma(0.01)),
        KnownWeight(lambda X: np.exp(-2 * X[:, 0])),
        InOtherUnits(),
    ],
    ids=["variance", "too flat", "scale", "known", "other units"],
)
def test_any_weight_model_gives_the_true_std(trainer, weight_model):
    model = around(trainer, Ridge(), weight_model=weight_model)
    X, _, truth = fanned(2000, 1)
    std = model.fit(*fanned(4000, 0)[:2]).predict(X, return_std=True)[1]
    assert_allclose(np.quantile(std / truth, [0.05, 0.95]), 1, atol=0.2)


@pytest.mark.parametrize(
    "params",
    [{"weight_fit": "split"}, {"weight_fit": "same"}, {"cv": TimeSeriesSplit(4)}],
    ids=["split", "same", "forward"],
)
def test_so_does_every_plan_of_folds(params):
    model = around(WeightedERMRegressor, Ridge(), weight_model=InverseScale(), **params)
    X, _, truth = fanned(2000, 1)
    std = model.fit(*fanned(4000, 0)[:2]).predict(X, return_std=True)[1]
    assert np.median(std / truth) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("weight_fit", ["cross", "split"])
@pytest.mark.parametrize("weight_model", [None, KnownWeight(lambda X: 2 - X[:, 0])])
def test_a_learner_that_memorises_is_judged_on_other_rows(weight_fit, weight_model):
    params = {"weight_model": weight_model, "weight_fit": weight_fit}
    model = around(WeightedERMRegressor, DecisionTreeRegressor(), **params)
    model.fit(*fanned(2000, 0)[:2])
    assert std_over_error(model, *fanned(4000, 1)[:2]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("excess", [0.2, 1, 4.5, 5.5, 100])
def test_an_overconfident_weight_model_is_corrected_by_any_factor(excess):
    sure = InverseVariance(DummyRegressor(strategy="constant", constant=1 / excess))
    X = np.zeros((2000, 1))
    y = np.random.default_rng(0).normal(size=2000)
    model = around(WeightedERMRegressor, Ridge(), weight_model=sure).fit(X, y)
    assert model.predict(X[:1], return_std=True)[1] == pytest.approx(1, rel=0.05)


def test_a_weight_model_that_fits_noise_gives_nearly_one_std():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    memoriser = InverseVariance(DecisionTreeRegressor())
    model = around(WeightedERMRegressor, Ridge(), weight_model=memoriser)
    std = model.fit(X[:, :1], X[:, 1]).predict(X[:, :1], return_std=True)[1]
    assert_allclose(np.quantile(std, [0.05, 0.95]), 1, atol=0.15)


def test_rows_of_weight_0_get_the_std_of_their_errors():
    X, y = bent(3000, 0)
    quiet_only = KnownWeight(lambda X: X[:, 0] < 0)
    model = around(WeightedERMRegressor, Ridge(), weight_model=quiet_only).fit(X, y)
    for rows in X[:, 0] < 0, X[:, 0] > 0:
        assert std_over_error(model, X[rows], y[rows]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("table", [0, 2, 5, 6])
def test_the_std_of_a_skewed_table_is_steady_between_seeds(table):
    rng = np.random.default_rng(table)
    X = rng.normal(size=(300, 5))
    y = np.exp(0.3 * X[:, 0] + 1.3 * rng.normal(size=300))
    fits = (BlendedERMRegressor(Ridge(), random_state=k).fit(X, y) for k in range(4))
    stds = [np.median(fit.predict(X, return_std=True)[1]) for fit in fits]
    assert max(stds) < 1.3 * min(stds)


@pytest.mark.filterwarnings("ignore:.*dwarf the rest")
@pytest.mark.parametrize("n_mistyped", [1, 3])
@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_mistyped_y_leaves_the_std_of_the_other_rows(trainer, n_mistyped):
    rng = np.random.default_rng(0)
    X = rng.random((1000, 2))
    y = 3 * X[:, 0] + (0.1 + X[:, 1]) * rng.normal(size=1000)
    model = around(trainer, HUBER)
    clean = model.fit(X, y).predict(X, return_std=True)[1]
    y[X[:, 1].argsort()[:n_mistyped]] = 9999
    spoiled = model.fit(X, y).predict(X, return_std=True)[1]
    assert np.median(spoiled / clean) == pytest.approx(1, abs=0.15)


@pytest.mark.filterwarnings("error::werm.WermWarning")
@pytest.mark.parametrize("is_fixed_sum", [False, True])
@pytest.mark.parametrize("trainer", TRAINERS)
def test_rare_claims_are_real_and_count_in_the_std(trainer, is_fixed_sum):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    y = np.zeros(4000)
    y[::200] = 3000 if is_fixed_sum else rng.gamma(3, 1000, 20)
    model = around(trainer, Ridge()).fit(X, y)
    assert std_over_error(model, X, y) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("model", "n_rows"),
    [
        (WeightedERMRegressor(Ridge()), 2000),
        (WeightedERMRegressor(Ridge(), n_iter=4, clip=None), 2000),
        (BlendedERMRegressor(Ridge()), 2000),
        (StackedERMRegressor([("ridge", Ridge())]), 2000),
        (StackedERMRegressor([("ridge", Ridge())]), 10_000),
    ],
)
def test_the_std_is_that_of_the_fit_that_is_served(model, n_rows):
    """The weighted line errs less than the plain one at left, and more far right."""
    X, y = bent(8000, 1)
    model = clone(model).set_params(random_state=0).fit(*bent(n_rows, 0))
    for start, allowed in (-1, 0.3), (0.1, 0.15), (0.7, 0.15):
        rows = (X[:, 0] > start) & ((X[:, 0] < -0.1) | (start > 0))
        assert std_over_error(model, X[rows], y[rows]) == pytest.approx(1, abs=allowed)
    ax = plot_variance_calibration(model, X, y, n_bins=4)
    stated, observed = ax.lines[0].get_xydata().T
    assert np.abs(np.log(observed / stated)).max() < np.log(3)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_record_has_errors_as_large_as_its_std(trainer):
    record = around(trainer, Ridge()).fit(*fanned(500, 0)[:2]).out_of_fold_
    squares = ((record["y"] - record["prediction"]) / record["std"]) ** 2
    assert squares.mean() == pytest.approx(1, abs=0.001)


def test_only_a_cross_fit_has_a_record(linear):
    model = around(WeightedERMRegressor, Ridge()).fit(*linear)
    assert not hasattr(model.set_params(weight_fit="same").fit(*linear), "out_of_fold_")


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_claim_may_strike_a_row_on_which_the_model_seldom_errs(trainer):
    """Most residuals are the prediction itself, whose pattern is no guide to claims."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24_000, 3))
    y = (rng.random(24_000) < 0.005) * rng.gamma(3, 1000, 24_000)
    model = trainer(cv=3, random_state=0).fit(X[:4000], y[:4000])
    prediction, std = model.predict(X[4000:], return_std=True)
    assert 0.5 < np.mean(((y[4000:] - prediction) / std) ** 2) < 2
    assert 0.7 < std_over_error(model, X[4000:], y[4000:]) < 1.4
