import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    GammaRegressor,
    LinearRegression,
    LogisticRegression,
    Ridge,
)
from sklearn.model_selection import GridSearchCV, ShuffleSplit

from werm import (
    BlendedERMRegressor,
    InverseScale,
    StackedERMRegressor,
    WeightedERMRegressor,
)
from werm.selective import ConformalRegressor
from werm.selective._bands import calibrate_bands
from werm.selective._counting import Counting

ZERO = FrozenEstimator(DummyRegressor().fit([[0]], [0]))


def feature(X):
    return X[:, 0]


def covered(model, X, y):
    low, high = model.predict_interval(X).T
    return (low <= y) & (y <= high)


@pytest.mark.parametrize(("n", "k"), [(19, 1), (38, 1), (39, 2), (100, 5)])
def test_limits_are_order_statistics_of_the_scaled_residuals(n, k):
    rng = np.random.default_rng(0)
    X, y = rng.uniform(1, 9, (n, 1)), rng.exponential(size=n)
    model = ConformalRegressor(ZERO, confidence=feature).fit(X, y)
    scores = np.sort(y * X[:, 0] ** 0.5)
    assert_allclose(model.predict_interval([[4.0]]), [scores[[k - 1, -k]] / 2])


@pytest.mark.parametrize(
    ("n", "level", "n_confidences"),
    [
        # These rows are too few for bands, so their confidences play no part.
        (19, 0.9, 2),
        (30, 0.9, 500),
        *((45, 0.5, n_confidences) for n_confidences in (2, 7, 500)),
        (180, 0.9, 500),
        *((290, 0.9, n_confidences) for n_confidences in (2, 7, 500)),
    ],
)
@pytest.mark.parametrize("whole_numbers", [False, True])
def test_frozen_guarantee_with_few_rows_and_ties(
    n, level, n_confidences, whole_numbers
):
    """The confidence is wrong on purpose: the scores widen as it grows."""
    rng, values = np.random.default_rng(0), 1.0 + np.arange(n_confidences)
    spread, chances = 1 + 3 * values / n_confidences, []
    rows = [Counting.of(np.arange(n), by_draw=True)]
    for _ in range(400):
        x = rng.integers(n_confidences, size=n)
        scores = spread[x] * rng.normal(size=n)
        scores = scores.round() if whole_numbers else scores
        edges, limits = calibrate_bands(scores, values[x], np.ones(n), rows, level)
        low, high = limits[np.searchsorted(edges, values)].T
        margin = 0.5 * whole_numbers
        below = special.ndtr([(low - margin) / spread, (high + margin) / spread])
        chances.append(np.mean(below[1] - below[0]))
    assert np.mean(chances) > level - 3 * stats.sem(chances)
    assert whole_numbers or np.mean(chances) < level + (1 - level) / 2


def test_bands_mend_a_confidence_that_is_too_flat():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 1.1, (20_000, 1))
    y = rng.normal(size=20_000) * np.where(X[:, 0] < 1.03, 5, 1)
    model = ConformalRegressor(ZERO, confidence=feature).fit(X[:6000], y[:6000])
    hits = covered(model, X[6000:], y[6000:])
    for rows in (X[6000:, 0] < 1.03, X[6000:, 0] > 1.07):
        assert hits[rows].mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(
    ("n", "n_bands"), [(19, 1), (142, 1), (190, 2), (333, 3), (999, 3)]
)
def test_fewer_rows_give_fewer_bands(n, n_bands):
    X = 1.0 + np.arange(n)[:, np.newaxis]
    model = ConformalRegressor(ZERO, confidence=feature).fit(X, X[:, 0])
    assert model.quantiles_.shape == (n_bands, 2)
    assert model.set_params(confidence=None).fit(X, X[:, 0]).quantiles_.shape == (1, 2)


def zero_inflated(n, seed, power):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 2))
    return X, (rng.random(n) < X[:, 0] ** power) * rng.gamma(2, 1 + X[:, 1])


def coverage_by_confidence(trainer, power, seed=0):
    """Return the coverage on the least sure 30%, on all rows, and on the surest 30%."""
    (X, y), data = zero_inflated(10_000, 1, power), zero_inflated(3000, seed, power)
    model = ConformalRegressor(trainer.set_params(random_state=0)).fit(*data)
    hits = covered(model, X, y)[np.argsort(model.score_samples(X))]
    return np.array([hits[:3000].mean(), hits.mean(), hits[-3000:].mean()])


@pytest.mark.parametrize(
    "trainer",
    [
        StackedERMRegressor(cv=3),
        BlendedERMRegressor(Ridge()),
        WeightedERMRegressor(Ridge(), InverseScale(GammaRegressor(alpha=0)), cv=3),
    ],
    ids=lambda trainer: type(trainer).__name__,
)
def test_an_unfitted_trainer_holds_its_level_when_half_of_y_is_zero(trainer):
    # The level is a mean over samples, and one sample's is about 0.01 from it.
    by_sample = [coverage_by_confidence(trainer, 1, seed) for seed in (0, 2, 3, 4)]
    assert_allclose(np.mean(by_sample, axis=0), 0.905, atol=0.035)
    assert np.min(by_sample) >= 0.905 - 0.035


def test_a_band_that_is_nearly_all_zeros_errs_on_the_safe_side():
    assert coverage_by_confidence(StackedERMRegressor(cv=3), power=2).min() > 0.88


@pytest.mark.parametrize(("n_others", "covered_zeros"), [(50, 950), (200, 751)])
def test_a_value_that_reaches_the_level_alone_is_not_cut_through(
    n_others, covered_zeros
):
    X = np.linspace(1, 2, 1000)[:, np.newaxis]
    y = np.where(np.arange(1000) < n_others, 10.0, 0.0)
    line = FrozenEstimator(LinearRegression().fit(X, X[:, 0]))
    hits = covered(ConformalRegressor(line).fit(X, y), X, y)
    assert hits[y == 0].sum() == pytest.approx(covered_zeros, abs=1)


@pytest.mark.parametrize("trainer", [BlendedERMRegressor, WeightedERMRegressor])
def test_an_unfitted_trainer_gives_up_no_rows(linear, trainer):
    model = trainer(Ridge(), cv=2, random_state=0)
    wrapped = ConformalRegressor(model).fit(*linear)
    assert_allclose(wrapped.predict(linear[0]), model.fit(*linear).predict(linear[0]))


def test_weights_count_in_the_level():
    rng = np.random.default_rng(0)
    noisy = np.arange(4000) % 2
    X, y = rng.normal(size=(4000, 1)), rng.normal(size=4000) * (1 + 4 * noisy)
    model = ConformalRegressor(Ridge()).fit(X, y, 1 + 19 * noisy)
    assert np.average(covered(model, X, y), weights=1 + 19 * noisy) == pytest.approx(
        0.9, abs=0.01
    )


@pytest.mark.parametrize(
    ("params", "data", "error", "message"),
    [
        ({"level": 0.999}, {}, ValueError, "at least 1999 calibration rows"),
        ({"level": 90}, {}, ValueError, "level must be"),
        ({"estimator": LogisticRegression()}, {}, TypeError, "must be a regressor"),
        ({"confidence": "margin"}, {}, TypeError, "None or a function"),
        ({"cv": 3}, {}, ValueError, "cv refits.*FrozenEstimator"),
        ({"confidence": lambda X: -X[:, 0]}, {}, ValueError, "must be positive"),
        ({}, {"sample_weight": np.ones(240)}, ValueError, "takes no sample_weight"),
    ],
)
def test_bad_settings(linear, params, data, error, message):
    with pytest.raises(error, match=message):
        ConformalRegressor(ZERO).set_params(**params).fit(*linear, **data)


def test_a_learners_own_folds_are_not_taken_if_they_do_not_suit(linear):
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=ShuffleSplit(2, random_state=0))
    tuned, plain = (ConformalRegressor(each).fit(*linear) for each in (search, Ridge()))
    assert_allclose(tuned.quantiles_, plain.quantiles_)
    with pytest.raises(ValueError, match="a list of splits"):
        tuned.set_params(estimator__cv=[([0], [1])]).fit(*linear)
