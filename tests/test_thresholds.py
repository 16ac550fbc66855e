"""Each choice that the code makes alone flips where the Inputs page says that it does.

Those for copies and for columns are held beside the other tests of those.
"""

import contextlib

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

from werm import (
    InverseVariance,
    KnownWeight,
    StackedERMRegressor,
    WeightedERMRegressor,
    WermWarning,
)
from werm._fitting.categories import TextAsCategories
from werm._inputs.sample import capped_sizes
from werm._inputs.tables import ReadTable
from werm.learners import BoostedRegressor
from werm.learners._trend import drifting, sure_slopes
from werm.selective import ConformalRegressor
from werm.tables._encoding import Encoder
from werm.weights._skill import noisier_than_most, skill_at_numbers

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


@pytest.mark.parametrize(("size", "capped"), [(19, 19), (21, 1)])
def test_a_value_dwarfs_the_rest_at_twenty_times(size, capped):
    assert capped_sizes(np.append(np.ones(99), size)).max() == capped


@pytest.mark.parametrize(("n_weighted", "warns"), [(45, True), (55, False)])
def test_weights_collapse_at_a_hundredth_of_the_rows(n_weighted, warns):
    X, few = np.arange(5000.0)[:, None], KnownWeight(lambda X: X[:, 0] < n_weighted)
    with warns_if(warns, "collapse"):
        WeightedERMRegressor(Ridge(), few).fit(X, normal(5000))


@pytest.mark.parametrize(("excess", "variance"), [(4.5, 1 / 4.5), (5.5, 1)])
def test_a_weight_model_is_corrected_from_a_fivefold_excess(excess, variance):
    sure = InverseVariance(DummyRegressor(strategy="constant", constant=1 / excess))
    X, y = np.zeros((2000, 1)), normal(2000)
    with warns_if(variance == 1, "overconfident"):
        model = WeightedERMRegressor(Ridge(), sure, random_state=0).fit(X, y)
    assert 1 / model.score_samples(X[:1])[0] == pytest.approx(variance, rel=0.05)


def test_ten_gaps_in_training_halve_what_the_guard_adds_for_one():
    X, added = normal(2000, 1), []
    y = X[:, 0] + 0.01 * np.random.default_rng(1).normal(size=2000)
    for n_gaps in 0, 10:
        X[:n_gaps] = np.nan
        model = WeightedERMRegressor(BoostedRegressor(max_iter=5), FLAT, cv=2).fit(X, y)
        added.append(np.ptp(1 / model.score_samples([[0], [np.nan]])))
    assert added[1] / added[0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("n_groups", "guarded"), [(10, True), (40, False)])
def test_from_twenty_groups_a_column_must_matter_in_new_groups(n_groups, guarded):
    group = np.arange(800) % n_groups
    X, y = pd.DataFrame({"shop": pd.Categorical(group)}), normal(40)[group]
    model = WeightedERMRegressor(DummyRegressor(), FLAT, cv=2).fit(X, y, groups=group)
    known, new = model.score_samples(pd.DataFrame({"shop": pd.Categorical([0, 99])}))
    assert (new < 0.9 * known) == guarded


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


@pytest.mark.parametrize(("t", "followed"), [(5.5, False), (6.5, True)])
def test_a_trend_needs_six_standard_errors(t, followed):
    x = normal(500)
    assert (
        sure_slopes(x[:, None], with_t_statistic(x, t), np.ones(500)).any() == followed
    )


@pytest.mark.parametrize(("n_rows", "needed"), [(400, 25), (2000, 60)])
def test_a_column_drifts_if_enough_rows_leave_the_earlier_range(n_rows, needed):
    rising = np.arange(n_rows)[:, None] - n_rows + [needed, needed + 1] + 1.0
    assert drifting(rising.clip(min=0)).tolist() == [False, True]


def test_an_outside_booster_gets_the_levels_that_have_three_rows():
    X = pd.DataFrame({"town": ["Bath"] * 2 + ["York"] * 3})
    assert TextAsCategories().fit_transform(X)["town"].tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(("n_rows", "n_bands"), [(189, 1), (190, 2), (285, 3)])
def test_a_band_needs_five_times_the_least_number_of_rows(n_rows, n_bands):
    X = normal(n_rows, 2)
    frozen = FrozenEstimator(DummyRegressor().fit(X, X[:, 0]))
    model = ConformalRegressor(frozen, confidence=lambda X: np.exp(X[:, 1]))
    assert len(model.fit(X, X[:, 0]).quantiles_) == n_bands


@pytest.mark.parametrize(("variance", "poor"), [(1.6, False), (2.5, True)])
def test_a_source_is_poor_at_twice_the_usual_noise(variance, poor):
    (x, noise), source = normal(2, 9000), np.arange(9000) % 3
    y = x + noise * np.where(source == 2, variance**0.5, 1)
    assert noisier_than_most(x, y, source).tolist() == [False, False, poor]


def skill(x, y, source):
    return skill_at_numbers(x, y, source, np.ones(len(y), dtype=bool))


@pytest.mark.parametrize(("variance", "differ"), [(1.3, False), (1.5, True)])
def test_sources_differ_from_three_standard_errors(variance, differ):
    # The log of a ratio of two variances, each from 500 rows, has the error 0.09.
    (x, noise), source = np.tile(normal(2, 500), 2), np.arange(1000) // 500
    y = 10 * x + noise * np.where(source, variance**0.5, 1)
    assert (np.ptp(skill(x, y, source).weight) > 0) == differ


@pytest.mark.parametrize(("t", "judged"), [(1.2, False), (3, True)])
def test_slopes_are_judged_once_the_answers_follow_the_model(t, judged):
    x, source = normal(180), np.arange(180) % 2
    result = skill(x, with_t_statistic(x, t), source)
    assert ((result.high - result.low).min() > 1) == judged


@pytest.mark.parametrize(("spread", "own_slope"), [(0.4, False), (0.9, True)])
def test_an_offset_is_told_from_a_slope_only_on_a_wide_range(spread, own_slope):
    (x, noise), source = normal(2, 4000), np.arange(4000) % 4
    # The last source has the right mean, and ignores the rest.
    x = np.where(source == 3, 1 + spread * x, x)
    y = np.where(source == 3, 1, x) + noise
    assert (skill(x, y, source).weight[3] < 0.5) == own_slope


@pytest.mark.parametrize(
    ("n_rows", "signal", "own_y"),
    [(20, 0.1, True), (19, 0.1, False), (5, 2.5, True), (5, 0.8, False)],
)
def test_a_levels_mean_includes_a_rows_own_y_if_it_is_common_or_reliable(
    n_rows, signal, own_y
):
    level = np.arange(200).repeat(n_rows)
    y = signal * normal(200)[level] + np.random.default_rng(1).normal(size=len(level))
    table = ReadTable(1.0 * level[:, None], np.array([True]))
    means = Encoder(n_bins=None).fit_transform(table, y, None, 0).reshape(200, n_rows)
    assert (np.ptp(means, axis=1).max() == 0) == own_y
