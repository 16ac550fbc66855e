import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.svm import LinearSVC

from werm import (
    InverseScale,
    InverseVariance,
    KnownWeight,
    Margin,
)
from werm.dgp import NoisyMixture, SineRegression


def test_variance_is_recovered():
    process = SineRegression()
    X, y = process.sample(20_000, 0)
    model = InverseVariance().fit(X, y - process.bayes(X))
    assert np.abs(np.log(model.predict_variance(X) / process.variance(X))).mean() < 0.1
    assert_allclose(model.predict(X) * model.predict_variance(X), 1)


def test_margin_is_recovered():
    process = NoisyMixture()
    X, y = process.sample(20_000, 0)
    assert np.mean((Margin().fit(X, y).predict(X) - process.weight(X)) ** 2) < 0.005


def test_scores_are_log_likelihoods(linear):
    X, residuals = linear
    weights = 1 + X[:, 1]
    gaussian = InverseVariance().fit(X, residuals)
    terms = stats.norm.logpdf(residuals, scale=gaussian.predict(X) ** -0.5)
    assert_allclose(
        gaussian.score(X, residuals, weights), terms @ weights / weights.sum()
    )
    laplace = InverseScale().fit(X, residuals)
    terms = stats.laplace.logpdf(residuals, scale=1 / laplace.predict(X))
    assert_allclose(laplace.score(X, residuals), terms.mean())


def test_binary_margin_and_brier_score(linear):
    X, y = linear[0], linear[1] > 0
    model = Margin(LogisticRegression()).fit(X, y)
    eta = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    assert_allclose(model.predict(X), np.abs(2 * eta - 1))
    assert_allclose(model.score(X, y), -brier_score_loss(y, eta))


def test_multiclass_margin_and_a_class_unseen_in_training():
    X, y = np.zeros((10, 1)), list("aaaaabbbcc")
    model = Margin(DummyClassifier()).fit(X, y)
    assert_allclose(model.predict(X), 0.5 - 0.3)
    assert_allclose(model.score(X[:1], ["z"]), -(0.25 + 0.09 + 0.04 + 1) / 2)


def test_margin_needs_probabilities(linear):
    with pytest.raises(TypeError, match="LinearSVC has no predict_proba"):
        Margin(LinearSVC()).fit(linear[0], linear[1] > 0)


@pytest.mark.parametrize(("model", "power"), [(InverseVariance, 2), (InverseScale, 1)])
@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_weights_rescale_with_the_residuals(linear, model, power, factor):
    X, residuals = linear
    rescaled = model().fit(X, factor * residuals).predict(X)
    assert_allclose(
        rescaled * factor**power, model().fit(X, residuals).predict(X), 1e-5
    )


@pytest.mark.parametrize("model", [InverseVariance, InverseScale])
def test_a_spread_of_zero_or_less_is_not_the_surest(model):
    X = np.linspace(0, 1, 500)[:, np.newaxis]
    fitted = model(LinearRegression()).fit(X, 0.5 + 10 * X[:, 0] ** 4)
    weights, failed = fitted.predict(X), fitted.estimator_.predict(X) <= 0
    assert failed.any() and weights[failed].max() < weights[~failed].max()
    assert weights.max() ** (-1 / model.error_power) > 0.5


@pytest.mark.parametrize("model", [InverseVariance(), InverseScale(DummyRegressor())])
def test_weightless_outlier_changes_neither_fit_nor_score(linear, model):
    X, residuals = linear
    spoiled, weights = np.append(1e300, residuals[1:]), np.arange(len(X)) > 0
    clean = model.fit(X[1:], residuals[1:]).score(X[1:], residuals[1:])
    assert_allclose(model.fit(X, spoiled, weights).score(X, spoiled, weights), clean)


def test_known_weight_needs_no_fit():
    assert_array_equal(KnownWeight(lambda X: X[:, 0]).predict([[0], [2]]), [0, 2])


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ([1, -1], "negative"),
        ([1, np.nan], "NaN"),
        ([1, np.inf], "inf"),
        ([1], "1 values"),
    ],
)
def test_known_weight_is_held_to_the_contract(output, message):
    with pytest.raises(ValueError, match=message):
        KnownWeight(lambda X: output).predict([[0], [1]])


def test_known_weight_points_arrays_to_sample_weight():
    with pytest.raises(TypeError, match="sample_weight"):
        KnownWeight([1, 2]).fit([[0], [1]])


@pytest.mark.parametrize("model", [InverseVariance(), InverseScale(), Margin()])
@pytest.mark.parametrize("scale", [2.0**-30, 2.0**20])
def test_the_scale_of_the_sample_weights_does_not_matter(linear, model, scale):
    X, y = linear[0], linear[1] > 0 if isinstance(model, Margin) else linear[1]
    usual, scaled = (model.fit(X, y, s * (1 + X[:, 1])).predict(X) for s in (1, scale))
    assert usual.max() > 2 * usual.min()
    assert_allclose(scaled, usual)


@pytest.mark.parametrize("n_freaks", [1, 5])
def test_freak_residuals_are_named_and_leave_the_variance_sound(n_freaks):
    process = SineRegression()
    X, y = process.sample(2000, 0)
    residuals = y - process.bayes(X)
    residuals[:n_freaks] = 99999
    with pytest.warns(
        UserWarning, match=f"{n_freaks} of 2000 residuals dwarf.*1e\\+05"
    ):
        model = InverseVariance().fit(X, residuals)
    assert np.abs(np.log(model.predict_variance(X) / process.variance(X))).mean() < 0.3


def test_default_variance_does_not_collapse_on_a_large_table():
    rng = np.random.default_rng(0)
    X = rng.random((600_000, 1))
    model = InverseVariance().fit(X, X[:, 0] * rng.normal(size=len(X)))
    grid = np.linspace(0, 1, 10_000)
    assert np.mean(grid**2 / model.predict_variance(grid[:, np.newaxis])) < 1.1


@pytest.mark.parametrize("n_rows", [2000, 20_000])
@pytest.mark.parametrize("quiet_share", [0.5, 0.95])
@pytest.mark.parametrize("quiet_std", [0.05, 0.01])
def test_a_very_quiet_region_gets_its_own_variance(n_rows, quiet_share, quiet_std):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 1))
    quiet = X[:, 0] < quiet_share
    residuals = np.where(quiet, quiet_std, 1) * rng.normal(size=n_rows)
    variance = InverseVariance().fit(X, residuals).predict_variance(X[quiet])
    assert np.median(variance) == pytest.approx(quiet_std**2, rel=0.2)
