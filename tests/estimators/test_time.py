"""Panels: many series over the same dates, in any order of rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    TimeSeriesSplit,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from werm import (
    BlendedERMRegressor,
    InverseVariance,
    KnownWeight,
    Margin,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.experiments import compare
from werm.model_selection import VFoldSearchCV
from werm.selective import ConformalRegressor
from werm.weights import learn_weights

# Ten shops over 24 months, shop by shop, and the first feature is the month.
SHOP, MONTH = np.divmod(np.arange(240), 24)
X = np.column_stack([MONTH, np.random.default_rng(0).random(240)])
Y = np.sin(MONTH) + X[:, 1] * np.random.default_rng(1).normal(1, 1, 240)
BY_MONTH = np.argsort(MONTH, kind="stable")
DATES = pd.date_range("2019-01-31", periods=24, freq="ME")[MONTH]
VARIANCE = InverseVariance(make_pipeline(StandardScaler(), GammaRegressor()))
LINE = WeightedERMRegressor(Ridge(), VARIANCE, cv=3)


class OwnForwardFolds:
    def __init__(self, window=None):
        self.window = window

    def split(self, X, y=None, groups=None):
        return TimeSeriesSplit(3, max_train_size=self.window).split(X)


@pytest.fixture
def spy():
    """A learner, and the months that each of its clones was fitted on."""
    months = []

    class Spy(Ridge):
        def fit(self, X, y, sample_weight=None):
            months.append(X[:, 0].astype(int))
            return super().fit(X, y, sample_weight)

    return Spy(), months


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize(
    "model",
    [
        LINE,
        BlendedERMRegressor(cv=3, random_state=0),
        StackedERMRegressor(cv=3, random_state=0),
        WeightedERMClassifier(LogisticRegression(), Margin(LogisticRegression()), cv=3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_rows_by_series_give_the_fit_of_rows_by_time_in_their_own_order(model):
    y = Y > 0.5 if is_classifier(model) else Y
    weights = np.arange(240) % 7  # some are 0
    given = clone(model).fit(X, y, weights, time=DATES)
    rows = BY_MONTH
    by_hand = clone(model).fit(X[rows], y[rows], weights[rows], time=MONTH[rows])
    assert given.ordered_
    assert_allclose(given.score_samples(X), by_hand.score_samples(X))
    assert_allclose(given.sample_weight_[rows], by_hand.sample_weight_)
    if not is_classifier(model):
        record = given.out_of_fold_
        assert_array_equal(record.index, np.flatnonzero((MONTH >= 12) & (weights > 0)))
        assert_allclose(
            record.loc[rows[by_hand.out_of_fold_.index]], by_hand.out_of_fold_
        )


def test_one_row_a_period_is_the_fit_of_forward_folds(linear):
    timed = clone(LINE).fit(*linear, time=range(240))
    forward = clone(LINE).set_params(cv=TimeSeriesSplit(3)).fit(*linear)
    assert_allclose(timed.out_of_fold_, forward.out_of_fold_)


def test_learn_weights_keeps_the_order_of_the_rows():
    given = learn_weights(VARIANCE, X, Y, cv=3, time=MONTH)
    by_hand = learn_weights(VARIANCE, X[BY_MONTH], Y[BY_MONTH], cv=TimeSeriesSplit(3))
    assert_allclose(given[BY_MONTH], by_hand)


@pytest.mark.parametrize(
    "time",
    [
        DATES.tz_localize("Europe/Paris"),
        DATES.to_period("M"),
        DATES.strftime("%d/%m/%Y"),
        DATES.strftime("%b %Y").tolist(),
        pd.Series(DATES.date, index=np.arange(240)[::-1]),
        pd.DataFrame({"month": pd.array(MONTH, "Int64")}),
        pd.Categorical.from_codes(MONTH, list("zyxwvutsrqponmlkjihgfedc"), True),
        pl.Series(DATES.date.tolist()),
        MONTH + 2**60,
    ],
    ids=[
        "zoned",
        "periods",
        "text",
        "months",
        "days",
        "frame",
        "ranks",
        "polars",
        "ns",
    ],
)
def test_times_in_any_type(time):
    expected = learn_weights(VARIANCE, X, Y, time=MONTH)
    assert_allclose(learn_weights(VARIANCE, X, Y, time=time), expected)


@pytest.mark.parametrize(
    ("time", "settings", "message"),
    [
        (MONTH[1:], {}, "time must have a date or a number for each of the 240"),
        ("month", {}, "time must have a date or a number for each"),
        (DATES.where(MONTH > 0), {}, "time is missing in 10 of 240"),
        (DATES.month_name(), {}, "'January' have no order"),
        (MONTH // 8, {}, "cannot cut the 3 periods"),
        (MONTH, {"cv": KFold(3)}, "With time, each fold must train on earlier"),
        (MONTH, {"cv": list(TimeSeriesSplit(3).split(X))}, "must train on earlier"),
        (MONTH, {"weight_fit": "same"}, "weight_fit='cross', and so does time"),
    ],
)
def test_bad_times_and_folds_are_named(time, settings, message):
    with pytest.raises(ValueError, match=message):
        clone(LINE).set_params(**settings).fit(X, Y, time=time)


def test_a_list_of_splits_names_the_rows_as_they_were_given():
    splits = [(end > MONTH, end // 6 == MONTH // 6) for end in (6, 12, 18)]
    splits = [tuple(map(np.flatnonzero, each)) for each in splits]
    listed = clone(LINE).set_params(cv=splits).fit(X, Y, time=MONTH)
    assert_allclose(listed.out_of_fold_, clone(LINE).fit(X, Y, time=MONTH).out_of_fold_)


def test_a_splitters_sizes_count_whole_periods(spy):
    learner, months = spy
    cv = TimeSeriesSplit(2, test_size=5, gap=1, max_train_size=8)
    search = VFoldSearchCV(learner, {"alpha": [1]}, cv=cv).fit(X, Y, time=DATES)
    for seen, start in zip(months, [5, 10, 16], strict=True):
        assert_array_equal(seen, np.arange(start, start + 8).repeat(10))
    assert search.n_splits_ == 2


@pytest.mark.parametrize(
    "cv", [TimeSeriesSplit(3, max_train_size=8), OwnForwardFolds(8)]
)
@pytest.mark.parametrize(
    "make",
    [
        lambda cv: WeightedERMRegressor(Ridge(), VARIANCE, cv=cv),
        lambda cv: BlendedERMRegressor(Ridge(), VARIANCE, cv=cv),
        lambda cv: StackedERMRegressor(
            [("line", Ridge())], weight_model=VARIANCE, cv=cv
        ),
        lambda cv: ConformalRegressor(Ridge(), cv=cv),
        lambda cv: ConformalRegressor(WeightedERMRegressor(Ridge(), VARIANCE, cv=cv)),
        lambda cv: VFoldSearchCV(Ridge(), {"alpha": [1]}, cv=cv),
    ],
    ids=["weighted", "blend", "stack", "intervals", "both", "search"],
)
def test_a_rolling_window_serves_the_latest_regime(make, cv):
    x = 10 * X[:, 1:]
    y = np.where(MONTH < 16, -2, 2) * x[:, 0] + 0.1 * Y
    assert make(cv).fit(x, y, time=MONTH).predict([[5]]) == pytest.approx(10, abs=0.3)


def test_the_weights_before_a_window_are_zero(linear):
    cv = TimeSeriesSplit(3, max_train_size=200)  # longer than any fold's training rows
    model = clone(LINE).set_params(cv=cv).fit(*linear)
    assert_array_equal(np.flatnonzero(model.sample_weight_), np.arange(40, 240))
    assert_allclose(
        model.estimator_.coef_, Ridge().fit(*linear, model.sample_weight_).coef_
    )


def test_a_booster_stops_on_whole_periods():
    cuts = []

    class Spy(HistGradientBoostingRegressor):
        def fit(self, X, y, sample_weight=None, X_val=None, y_val=None):
            if X_val is not None:
                cuts.append(X_val[:, 0].min() - X[:, 0].max())
            return super().fit(X, y, sample_weight, X_val=X_val, y_val=y_val)

    model = WeightedERMRegressor(Spy(early_stopping=True, max_iter=2), VARIANCE, cv=3)
    model.fit(X, Y, time=MONTH)
    assert set(cuts) == {1}


def test_a_learners_own_forward_splitter_cuts_periods(spy):
    learner, months = spy
    search = GridSearchCV(learner, {"alpha": [1]}, cv=TimeSeriesSplit(4))
    ConformalRegressor(search, cv=2).fit(X, Y, time=MONTH)
    assert {count for seen in months for count in np.bincount(seen)} == {10}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: make_pipeline("passthrough", model),
        TransformedTargetRegressor,
        lambda model: VFoldSearchCV(model, {"clip": [10]}, cv=2),
    ],
    ids=["bare", "piped", "transformed", "search"],
)
def test_time_reaches_a_trainer_inside_intervals(wrap):
    model = clone(LINE).set_params(cv=2)
    intervals = ConformalRegressor(wrap(model)).fit(X, Y, groups=SHOP, time=MONTH)
    assert intervals.ordered_
    assert_allclose(intervals.predict(X), model.fit(X, Y, time=MONTH).predict(X))


def test_a_users_own_forward_splitter_counts_as_time_series_split(linear):
    own, usual = (
        make_pipeline("passthrough", clone(LINE).set_params(cv=cv))
        for cv in (OwnForwardFolds(), TimeSeriesSplit(3))
    )
    limits = [ConformalRegressor(each).fit(*linear).quantiles_ for each in (own, usual)]
    assert_allclose(*limits)
    with pytest.raises(ValueError, match="The trainer has forward folds"):
        compare(own[-1], *linear)


def test_a_hold_out_at_the_end_is_no_series(linear):
    X, y = linear[0], np.random.default_rng(0).exponential(size=240) ** 3
    last = PredefinedSplit([-1] * 140 + [0] * 100)
    model = ConformalRegressor(Ridge(), cv=last).fit(X, y * X[:, 0])
    assert not model.ordered_
    assert model.predict_interval(X).min() == 0


class Offset(RegressorMixin, BaseEstimator):
    """Its plain and weighted fits are equally far from 0, so their true ratio is 1."""

    def fit(self, X, y, sample_weight=None):
        self.value_ = 0.3 if sample_weight is None else -0.3
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)


def test_compare_holds_its_level_under_a_shock_to_all_series():
    """Few runs catch only a gross fault; the benchmark measures the level."""
    shop, month = np.divmod(np.arange(1200), 24)
    model = WeightedERMRegressor(Offset(), KnownWeight(lambda X: 1 + X[:, 0]), cv=2)
    held = []
    for rng in np.random.default_rng(0).spawn(16):
        rows = rng.random((1200, 1)), rng.normal(size=24)[month] + rng.normal(size=1200)
        table = compare(model, *rows, groups=shop, time=month, cv=2, coverages=[1])
        held.append(table["ratio_low"][0] <= 1 <= table["ratio_high"][0])
    assert np.mean(held) > 0.8


def test_compare_asks_for_time_if_groups_run_side_by_side():
    model = WeightedERMRegressor(Ridge(), InverseVariance(DummyRegressor()), cv=2)
    rows, cv = (X[BY_MONTH], Y[BY_MONTH]), TimeSeriesSplit(3)
    with pytest.raises(ValueError, match="with time="):
        compare(model, *rows, groups=SHOP[BY_MONTH], cv=cv)
    assert len(compare(model, *rows, groups=MONTH[BY_MONTH], cv=cv)) == 10
    with pytest.raises(ValueError, match=r"block=7 is too long.* 18 held-out periods"):
        compare(model, X, Y, time=MONTH, cv=3, block=7)
