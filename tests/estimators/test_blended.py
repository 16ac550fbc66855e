import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

from werm import BlendedERMRegressor, KnownWeight, WeightedERMRegressor
from werm.dgp import SineRegression
from werm.selective import selective_risk

PROCESS = SineRegression()


def test_lambdas_solve_bounded_least_squares_out_of_fold():
    X, y = PROCESS.sample(600, 0)
    known, folds = KnownWeight(PROCESS.weight), KFold(3)
    model = BlendedERMRegressor(Ridge(), known, cv=folds, clip=None, n_bands=4).fit(
        X, y
    )

    weights = PROCESS.weight(X) / PROCESS.weight(X).mean()
    erm = cross_val_predict(Ridge(), X, y, cv=folds)
    weighted = cross_val_predict(
        Ridge(), X, y, cv=folds, params={"sample_weight": weights}
    )
    band = weights.argsort().argsort() // 150
    design = (weighted - erm)[:, np.newaxis] * np.eye(4)[band]
    lambdas = lsq_linear(design, y - erm, bounds=(0, 1), method="bvls").x
    assert_allclose(model.lambdas_, lambdas, atol=1e-9)

    erm, weighted = (Ridge().fit(X, y, w).predict(X) for w in (None, weights))
    assert_allclose(model.predict(X), erm + lambdas[band] * (weighted - erm))


def test_keeps_the_gain_and_drops_the_harm():
    X, y = PROCESS.sample(3000, 0)
    X_test, y_test = PROCESS.sample(20_000, 1)
    model = BlendedERMRegressor(Ridge(), random_state=0).fit(X, y)
    erm, weighted, blended = (
        selective_risk(
            (m.predict(X_test) - y_test) ** 2, model.score_samples(X_test), [0.3, 1]
        )
        for m in (model.erm_estimator_, model.estimator_, model)
    )
    assert weighted[1] > erm[1] > blended[1]
    assert blended[0] < 1.02 * weighted[0] < erm[0]


def test_shares_its_weighted_fit_with_the_weighted_trainer(linear):
    blended, weighted = (
        trainer(Ridge(), random_state=0).fit(*linear)
        for trainer in (BlendedERMRegressor, WeightedERMRegressor)
    )
    assert_array_equal(blended.estimator_.coef_, weighted.estimator_.coef_)


def test_number_of_base_fits(linear):
    fits = []

    class Counted(Ridge):
        def fit(self, X, y, sample_weight=None):
            fits.append(len(y))
            return super().fit(X, y, sample_weight)

    BlendedERMRegressor(Counted(), cv=3).fit(*linear)
    assert len(fits) == 2 * 3 + 2


def test_needs_a_band(linear):
    with pytest.raises(ValueError, match="n_bands"):
        BlendedERMRegressor(n_bands=0).fit(*linear)
