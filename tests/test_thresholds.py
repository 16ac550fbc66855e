"""Each choice that the code makes alone is made where the Inputs page says that it is.

Those for copies and for columns are held beside the other tests of those, and
test_no_jumps.py checks the way between the ends of a range.
"""

import contextlib

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

from werm import (
    InverseVariance,
    KnownWeight,
    StackedERMRegressor,
    WeightedERMRegressor,
    WermWarning,
)
from werm._fitting.booster_input import BoosterInput
from werm._inputs.outliers import capped_sizes
from werm._inputs.tables import ReadTable
from werm.learners import BoostedRegressor
from werm.learners._trend import drifting, sure_slopes
from werm.selective import ConformalRegressor
from werm.tables._encoding import Encoder
from werm.weights._skill import noisier_than_most, skill_at_numbers
from werm.weights._source_rows import SourceRows

pytestmark = pytest.mark.filterwarnings("error::werm.WermWarning")
FLAT = InverseVariance(DummyRegressor())


def warns_if(condition, words):
    return (
        pytest.warns(WermWarning, match=words)
        if condition
        else contextlib.nullcontext()
    )


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def with_t_statistic(x, t):
    """Return a y whose slope on x is exactly this many standard errors from 0."""
    x, noise = x - x.mean(), np.random.default_rng(1).normal(size=len(x))
    noise -= np.polyval(np.polyfit(x, noise, 1), x)
    return noise + t * x * noise.std() / np.linalg.norm(x)


@pytest.mark.parametrize(("n_weighted", "warns"), [(45, True), (55, False)])
def test_weights_collapse_at_a_hundredth_of_the_rows(n_weighted, warns):
    X, few = np.arange(5000.0)[:, None], KnownWeight(lambda X: X[:, 0] < n_weighted)
    with warns_if(warns, "collapse"):
        WeightedERMRegressor(Ridge(), few).fit(X, normal(5000))


def test_ten_gaps_in_training_halve_what_the_guard_adds_for_one():
    X, added = normal(2000, 1), []
    y = X[:, 0] + 0.01 * np.random.default_rng(1).normal(size=2000)
    for n_gaps in 0, 10:
        X[:n_gaps] = np.nan
        model = WeightedERMRegressor(BoostedRegressor(max_iter=5), FLAT, cv=2).fit(X, y)
        added.append(np.ptp(1 / model.score_samples([[0], [np.nan]])))
    assert added[1] / added[0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("share", "weighted"), [(0.03, False), (0.12, True)])
def test_a_twentieth_of_the_plain_mix_earns_a_weighted_fit(share, weighted, capsys):
    learners = [
        (name, DummyRegressor(strategy="constant", constant=constant))
        for name, constant in [("zero", 0), ("one", 1)]
    ]
    X = normal(10_000, 2)
    StackedERMRegressor(learners, weight_model=FLAT, cv=2, progress=True).fit(
        X[:, :1], share + 0.1 * X[:, 1]
    )
    assert ("weighted one" in capsys.readouterr().err) == weighted


@pytest.mark.parametrize(("slope", "n_probes"), [(0.25, 5), (1.5, 1)])
def test_a_small_gain_is_checked_on_more_rows(slope, n_probes, monkeypatch):
    fits, fit = [], HistGradientBoostingRegressor.fit
    counted = lambda *a, **k: fits.append(fit(*a, **k))  # noqa: E731
    monkeypatch.setattr(HistGradientBoostingRegressor, "fit", counted)
    X = normal(600, 2)
    BoostedRegressor().fit(X[:, :1], slope * X[:, 0] + X[:, 1])
    assert len(fits) == n_probes + 1


def test_an_outside_booster_gets_the_levels_that_have_three_rows():
    X = pd.DataFrame({"town": ["Bath"] * 2 + ["York"] * 3})
    assert BoosterInput().fit_transform(X)["town"].tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("n_rows", "n_bands"), [(142, 1), (143, 2), (237, 2), (333, 3)]
)
def test_a_band_needs_five_times_the_least_number_of_rows(n_rows, n_bands):
    X = normal(n_rows, 2)
    frozen = FrozenEstimator(DummyRegressor().fit(X, X[:, 0]))
    model = ConformalRegressor(frozen, confidence=lambda X: np.exp(X[:, 1]))
    assert len(model.fit(X, X[:, 0]).quantiles_) == n_bands


@pytest.mark.parametrize(("variance", "poor"), [(1.6, False), (2.5, True)])
def test_a_source_is_poor_at_twice_the_usual_noise(variance, poor):
    (x, noise), source = normal(2, 9000), np.arange(9000) % 3
    y = x + noise * np.where(source == 2, variance**0.5, 1)
    assert noisier_than_most(x, y, SourceRows(source)).tolist() == [False, False, poor]


def skill(x, y, source):
    return skill_at_numbers(x, y, SourceRows(source), np.ones(len(y)))


@pytest.mark.parametrize(("t", "judged"), [(0.8, False), (3, True)])
def test_slopes_are_judged_once_the_answers_follow_the_model(t, judged):
    x, source = normal(180), np.arange(180) % 2
    result = skill(x, with_t_statistic(x, t), source)
    assert ((result.high - result.low).min() > 1) == judged


@pytest.mark.parametrize(("spread", "own_slope"), [(0.35, False), (0.9, True)])
def test_an_offset_is_told_from_a_slope_only_on_a_wide_range(spread, own_slope):
    (x, noise), source = normal(2, 4000), np.arange(4000) % 4
    # The last source has the right mean, and ignores the rest.
    x = np.where(source == 3, 1 + spread * x, x)
    y = np.where(source == 3, 1, x) + noise
    assert (skill(x, y, source).weight[3] < 0.5) == own_slope


@pytest.mark.parametrize(
    ("n_rows", "signal", "own_y"),
    [(25, 0.1, True), (24, 0.1, False), (5, 2.5, True), (5, 0.8, False)],
)
def test_a_levels_mean_includes_a_rows_own_y_if_it_is_common_or_reliable(
    n_rows, signal, own_y
):
    level = np.arange(200).repeat(n_rows)
    y = signal * normal(200)[level] + np.random.default_rng(1).normal(size=len(level))
    table = ReadTable(1.0 * level[:, None], np.array([True]))
    means = Encoder(n_bins=None).fit_transform(table, y, None, 0).reshape(200, n_rows)
    assert (np.ptp(means, axis=1).max() == 0) == own_y


@pytest.mark.parametrize(
    ("count", "size", "capped"),
    [
        (1, 10, 10),
        (1, 20, 20**0.5),
        (1, 40, 1),
        (5, 250, 250),
        (5, 1000, 1),
        (10, 1e6, 1e3),
        (15, 1e6, 1e6),
    ],
)
def test_values_dwarf_the_rest_by_their_gap_and_their_count(count, size, capped):
    values = np.append(np.ones(200), [-size] * count)
    assert capped_sizes(values).max() == pytest.approx(capped)


@pytest.mark.parametrize(("cv", "guarded"), [(2, False), (TimeSeriesSplit(2), True)])
def test_a_new_groups_name_is_charged_unless_the_folds_held_groups_out(cv, guarded):
    group = np.arange(800) % 10
    X = pd.DataFrame({"shop": pd.Categorical(group)})
    model = WeightedERMRegressor(DummyRegressor(), FLAT, cv=cv, random_state=0)
    model.fit(X, normal(10)[group], groups=group)
    assert model.guard_.explained_variance.any() == guarded


@pytest.mark.parametrize(("t", "share"), [(3.9, 0), (6, 0.5), (8.1, 1)])
def test_a_trend_fades_in_from_four_to_eight_standard_errors(t, share):
    x = normal(500)
    y = with_t_statistic(x, t)
    (slope,) = sure_slopes(x[:, None], y, np.ones(500))
    assert slope / np.polyfit(x, y, 1)[0] == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize(
    ("n_rows", "counts"), [(400, [15, 25, 35]), (2000, [36, 60, 84])]
)
def test_a_column_drifts_as_more_rows_leave_the_earlier_range(n_rows, counts):
    rising = np.arange(n_rows)[:, None] - n_rows + counts + 1.0
    assert drifting(rising.clip(min=0)) == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize(("variance", "share"), [(1.15, 0), (1.36, 0.5), (1.5, 1)])
def test_sources_part_from_two_to_four_standard_errors(variance, share):
    # The log of a ratio of two variances, each from 500 rows, has the error 0.09.
    x, noise = np.tile(normal(2, 500), 2)
    source = np.arange(1000) // 500
    y = 10 * x + noise * np.where(source, variance**0.5, 1)
    first, second = skill(x, y, source).weight
    assert np.log(first / second) / np.log(variance) == pytest.approx(share, abs=0.15)
