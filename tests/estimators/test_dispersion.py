"""Under a Poisson, gamma or Tweedie loss, the weight is one over the dispersion."""

import numpy as np
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import (
    GammaRegressor,
    PoissonRegressor,
    Ridge,
    TweedieRegressor,
)
from sklearn.metrics import mean_tweedie_deviance
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RandomizedSearchCV,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from werm import (
    BlendedERMRegressor,
    InverseVariance,
    StackedERMRegressor,
    WeightedERMRegressor,
)
from werm._fitting.declared_loss import variance_power
from werm.experiments import compare
from werm.learners import BoostedRegressor

GLM = PoissonRegressor(alpha=0, solver="newton-cholesky")
SMOOTH = InverseVariance(GammaRegressor(alpha=1e-3))
TRAINERS = [
    WeightedERMRegressor(GLM, SMOOTH, random_state=0),
    BlendedERMRegressor(GLM, SMOOTH, random_state=0),
    StackedERMRegressor([("glm", GLM)], random_state=0),
]


def counts(n_rows, seed, exposure=1.0):
    """Return X, a rate, its mean and its dispersion, which the second column sets."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=n_rows), rng.integers(2, size=n_rows)])
    mean, dispersion = np.exp(2 + 0.8 * X[:, 0]), 1 + 5 * X[:, 1]
    exposure = np.broadcast_to(exposure, n_rows)
    return (
        X,
        dispersion * rng.poisson(exposure * mean / dispersion) / exposure,
        mean,
        dispersion,
    )


@pytest.mark.parametrize(
    ("learner", "power"),
    [
        (Ridge(), 0),
        (GLM, 1),
        (GammaRegressor(), 2),
        (TweedieRegressor(power=1.3), 1.3),
        (TweedieRegressor(), 0),
        (BoostedRegressor("gamma"), 2),
        (RandomForestRegressor(criterion="poisson"), 1),
        (LGBMRegressor(objective="tweedie"), 1.5),
        (LGBMRegressor(objective="tweedie", tweedie_variance_power=1.2), 1.2),
        (XGBRegressor(objective="count:poisson"), 1),
        (XGBRegressor(objective="reg:gamma"), 2),
        (XGBRegressor(gamma=1), 0),
        (CatBoostRegressor(loss_function="Tweedie:variance_power=1.9"), 1.9),
        (make_pipeline(StandardScaler(), GridSearchCV(GLM, {"alpha": [1]})), 1),
        (VotingRegressor([("a", GLM), ("b", Ridge())]), 0),
        (TransformedTargetRegressor(GLM), 0),
        (LGBMRegressor(application="poisson"), 1),
        (LGBMRegressor(app="gamma"), 2),
        (LGBMRegressor(objective_type="tweedie"), 1.5),
        (CatBoostRegressor(objective="Poisson"), 1),
        (GridSearchCV(LGBMRegressor(), {"objective": ["poisson"], "n_jobs": [1]}), 1),
        (GridSearchCV(BoostedRegressor("gamma"), {"loss": ["absolute_error"]}), 0),
        (GridSearchCV(make_pipeline(Ridge()), {"ridge": [GLM]}), 1),
        (RandomizedSearchCV(GLM, {"alpha": stats.uniform()}), 1),
    ],
)
def test_the_loss_that_a_learner_declares(learner, power):
    assert variance_power(learner) == power


@pytest.mark.parametrize("model", TRAINERS)
def test_weights_follow_the_dispersion_and_the_std_the_whole_variance(model):
    X, y, mean, dispersion = counts(4000, 0)
    logs = np.log(model.fit(X, y).sample_weight_)
    slopes = np.linalg.lstsq(np.c_[X, np.ones(4000)], logs)[0]
    assert_allclose(slopes[:2], [0, -np.log(6)], atol=0.25)
    std = model.predict(X, return_std=True)[1]
    assert_allclose(
        np.quantile(std / np.sqrt(dispersion * mean), [0.1, 0.9]), 1, atol=0.25
    )
    ratios = model.score_samples(X) * dispersion * mean
    assert_allclose(np.quantile(ratios, [0.1, 0.9]) ** 0.5, 1, atol=0.25)


@pytest.mark.parametrize("model", TRAINERS)
def test_an_exposure_counts_once_even_if_a_column_foretells_it(model):
    exposure = np.where(counts(4000, 0)[0][:, 0] > 0, 10.0, 1.0)
    X, y, _, dispersion = counts(4000, 0, exposure)
    over_ideal = model.fit(X, y, exposure).sample_weight_ * dispersion / exposure
    long, short = (np.median(over_ideal[exposure == each]) for each in (10, 1))
    assert long / short == pytest.approx(1, abs=0.25)


def test_the_weights_cut_the_error_of_the_slope():
    errors = []
    for seed in range(30):
        model = TRAINERS[0].fit(*counts(600, seed)[:2])
        errors.append(
            [m.coef_[0] - 0.8 for m in (model.estimator_, model.erm_estimator_)]
        )
    weighted, plain = np.square(errors).mean(axis=0)
    assert weighted < 0.75 * plain  # the true weights would give 0.49


@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_compare_scores_by_the_deviance(power):
    X, y, *_ = counts(300, 0)
    learner, y = TweedieRegressor(power=power), y + (power == 2)
    table = compare(WeightedERMRegressor(learner, SMOOTH), X, y, cv=KFold(3))
    held_out = cross_val_predict(learner, X, y, cv=KFold(3))
    expected = mean_tweedie_deviance(y, held_out, power=power)
    assert table["erm_risk"].iloc[-1] == pytest.approx(expected)


def test_in_a_stack_each_loss_gets_its_own_weights_in_any_order():
    (X, y, *_), seen = counts(1000, 0), []

    class Line(Ridge):
        def fit(self, X, y, sample_weight=None):
            if sample_weight is not None:
                seen.append(np.polyfit(X[:, 0], np.log(sample_weight), 1)[0])
            return super().fit(X, y, sample_weight)

    learners = [("line", Line()), ("glm", GLM)]
    first, second = (
        StackedERMRegressor(each, cv=2, random_state=0).fit(X, y).sample_weight_
        for each in (learners, learners[::-1])
    )
    assert np.corrcoef(first, second)[0, 1] > 0.99
    assert abs(np.polyfit(X[:, 0], np.log(first), 1)[0]) < 0.25
    assert_allclose(seen, -0.8, atol=0.25)


@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(BoostedRegressor(), {"loss": ["squared_error", "poisson"]}),
        GridSearchCV(make_pipeline(Ridge()), [{"ridge": [GLM]}, {"ridge__alpha": [1]}]),
        RandomizedSearchCV(TweedieRegressor(), {"power": stats.uniform(1, 1)}),
    ],
)
def test_a_search_over_losses_that_need_different_weights_is_refused(search):
    with pytest.raises(ValueError, match="put the search around the trainer"):
        WeightedERMRegressor(search).fit(*counts(100, 0)[:2])


def test_that_remedy_works_in_compare():
    trainer = WeightedERMRegressor(TweedieRegressor(), SMOOTH, cv=2)
    search = GridSearchCV(trainer, {"estimator__power": [0, 1]}, cv=2)
    X, y, *_ = counts(200, 0)
    assert compare(search, X, y, cv=2, coverages=[1])["erm_risk"][0] < y.var()


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_a_tiny_rate_is_fitted_as_the_same_rate_per_100_000(loss):
    X, y, *_ = counts(1000, 0)
    model = WeightedERMRegressor(BoostedRegressor(loss), cv=2, random_state=0)
    usual, tiny = (
        np.divide(model.fit(X, unit * (y + 1)).predict(X, return_std=True), unit)
        for unit in (1, 1e-7)
    )
    assert_allclose(tiny, usual, rtol=0.01)
