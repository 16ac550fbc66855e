import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from threadpoolctl import threadpool_info, threadpool_limits

from werm._inputs.reader import TableReader
from werm.learners import BoostedClassifier, BoostedRegressor
from werm.learners._binning import TableBinner


def test_equals_plain_boosting_when_values_are_few(linear):
    X, y = linear
    weights = (1 + X[:, 0]) / np.mean(1 + X[:, 0])
    ours = BoostedRegressor(max_depth=2).fit(X, y, weights)
    plain = HistGradientBoostingRegressor(**ours.get_params()).fit(X, y, weights)
    assert_allclose(ours.predict(X + 0.001), plain.predict(X + 0.001))
    ours, plain = BoostedClassifier(), HistGradientBoostingClassifier()
    assert_allclose(*(each.fit(X, y > 0).predict_proba(X) for each in (ours, plain)))


@pytest.mark.parametrize("kind", [BoostedRegressor, BoostedClassifier])
def test_rows_of_weight_0_sway_nothing(linear, kind):
    X, y = linear[0], (linear[1] > 0) * 1
    weighted = kind().fit(X, y, np.arange(240) < 150)
    assert_allclose(weighted.predict(X), kind().fit(X[:150], y[:150]).predict(X))


def binned(X):
    table = TableReader(X)(X)
    return TableBinner(table)(table)[:, 0]


def test_many_values_fall_into_even_ordered_bins():
    x = np.random.default_rng(0).lognormal(size=(2550, 1))
    codes = binned(np.sort(x, axis=0))
    assert_array_equal(codes, np.repeat(np.arange(255), 10))


def test_only_the_commonest_categories_are_kept():
    table = pd.DataFrame({"name": [f"rare {i}" for i in range(400)] + ["usual"] * 9})
    codes = binned(table)
    assert pd.Series(codes).nunique() == 255
    assert (codes[400:] == 0).all()


@pytest.mark.parametrize(("n_rows", "expected"), [(2000, 1), (100_000, 2)])
def test_only_small_tables_get_one_thread(n_rows, expected, monkeypatch):
    def threads():
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "openmp"]
        return min(pool["num_threads"] for pool in pools)

    seen = []

    def spy(self, *data):
        self.n_iter_ = seen.append(threads())

    monkeypatch.setattr(HistGradientBoostingRegressor, "n_iter_", 0)
    monkeypatch.setattr(HistGradientBoostingRegressor, "fit", spy)
    monkeypatch.setattr(HistGradientBoostingRegressor, "predict", spy)
    X = np.zeros((n_rows, 1))
    with threadpool_limits(2, "openmp"):
        BoostedRegressor().fit(X, X[:, 0]).predict(X)
        assert (*seen, threads()) == (expected, expected, 2)
