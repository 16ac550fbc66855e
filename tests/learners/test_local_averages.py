import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binned_statistic
from statsmodels.nonparametric.kernel_regression import KernelReg

from werm.learners import HistogramDensity, NadarayaWatson, Regressogram


def test_regressogram_matches_scipy(linear):
    X, y = linear[0][:, :1], linear[1]
    means, _, bins = binned_statistic(X[:, 0], y, bins=7, range=(0, 1))
    assert_allclose(Regressogram(7).fit(X, y).predict(X), means[bins - 1])


def test_regressogram_weights_empty_bins_and_outside_rows():
    model = Regressogram(3).fit([[0.0], [0.1], [1.0]], [0, 4, 8], [1, 3, 4])
    assert_allclose(model.predict([[-5], [0.5], [5]]), [3, 5.5, 8])


def test_density_matches_numpy(linear):
    X, weights, edges = linear[0][:, :1], linear[0][:, 1], [0, 0.1, 0.5, 1]
    heights, _ = np.histogram(X[:, 0], edges, weights=weights, density=True)
    model = HistogramDensity(edges).fit(X, sample_weight=weights)
    assert_allclose(model.predict([[0], [0.1], [1], [1.1]]), [*heights, 0])
    assert_allclose(model.score(X, sample_weight=weights), heights**2 @ np.diff(edges))


@pytest.mark.parametrize("model", [Regressogram, HistogramDensity])
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"bins": 0}, "bins must be"),
        ({"bins": [0, 1, 0.5]}, "increasing"),
        ({"bounds": (0, 0.5)}, "outside the bins"),
    ],
)
def test_bad_bins(linear, model, params, message):
    with pytest.raises(ValueError, match=message):
        model(**params).fit(linear[0][:, :1], linear[1])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_nadaraya_watson_matches_statsmodels_across_chunks(linear, monkeypatch):
    monkeypatch.setattr("werm.learners._kernel._CELLS_PER_CHUNK", 7 * 240)
    X, y = linear
    expected, _ = KernelReg(y, X, "ccc", "lc", bw=[0.2] * 3).fit(X[:30])
    assert_allclose(NadarayaWatson(0.2).fit(X, y).predict(X[:30]), expected)
