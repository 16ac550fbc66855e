"""No choice that the code makes alone moves a result by more than a new seed does.

Each case moves a table through the range in which one choice is made. The step with the
largest change is halved again and again: a slope shrinks with the step, and a cliff
stays. A case returns what a user would see, in units where the noise is about 1.
"""

import functools
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    GammaRegressor,
    HuberRegressor,
    LogisticRegression,
    Ridge,
)
from sklearn.tree import DecisionTreeRegressor

from werm import InverseVariance, StackedERMRegressor, WeightedERMRegressor
from werm.learners import BoostedRegressor, stack_learners
from werm.selective import ConformalRegressor
from werm.weights import describe_sources

pytestmark = pytest.mark.filterwarnings("ignore::werm.WermWarning")
FLAT = InverseVariance(DummyRegressor())
SMOOTH = InverseVariance(GammaRegressor(alpha=0.1))
CASES = {}


def between(low, high, *, random=False):
    """Register a case. Its knob runs from ``low`` to ``high`` in whole numbers.

    In a ``random`` one, any step can reshuffle the folds or a tree, as a new seed does.
    """

    def register(case):
        CASES[case.__name__] = case, low, high, random

    return register


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def seen(model, X, y, X_new, **more):
    prediction, std = model.fit(X, y, **more).predict(X_new, return_std=True)
    return prediction, std, np.log(model.sample_weight_[:100])


def trained(learner, X, y, X_new, seed, weight_model=SMOOTH, **more):
    model = WeightedERMRegressor(learner, weight_model, cv=3, random_state=seed)
    return seen(model, X, y, X_new, **more)


def memorised(rows, seed, n_changed=0):
    """A tree knows a row's y if it has seen a copy, so its std shows any leak."""
    X = normal(1000, 2)[rows]
    y = np.tanh(3 * normal(1000, seed=1))[rows]
    y[:n_changed] += 0.01
    return trained(DecisionTreeRegressor(), X, y, normal(100, 2, seed=2), seed, FLAT)


@between(10, 30, random=True)
def copies_by_their_share(n_copied, seed):
    return memorised(np.r_[:1000, :n_copied], seed)


@between(20, 40, random=True)
def copies_by_distinct_rows(n_distinct, seed):
    return memorised(np.arange(n_distinct).repeat(5), seed)


@between(0, 60, random=True)
def copies_by_agreement(n_changed, seed):
    return memorised(np.r_[:200, :200], seed, n_changed)


@between(900, 1200, random=True)
def copies_by_the_size_of_a_set(n_rows, seed):
    return memorised(np.arange(n_rows) % 100, seed)


@between(0, 1000)
def an_outlier(knob, seed):
    X = normal(300, 2)
    y = X[:, 0] + normal(300, seed=1)
    y[-1] = 10 * 30 ** (knob / 1000)
    return trained(HuberRegressor(), X, y, X, seed)


@between(0, 1000)
def shocks(knob, seed):
    X = normal(1000, 2)
    y = np.exp(X[:, 0] / 2) * normal(1000, seed=1)
    y[::100] *= 1 + 20 * knob / 1000
    return trained(HuberRegressor(), X, y, X, seed)


def rated(X, y, source, seed, learner=None):
    table = describe_sources(learner or Ridge(), X, y, source, cv=3, random_state=seed)
    return (table["weight"].to_numpy(),)


def readings(n_rows, n_sources):
    return normal(n_rows, 1), normal(n_rows, seed=1), np.arange(n_rows) % n_sources


@between(0, 1000)
def a_noisier_source(knob, seed):
    X, noise, source = readings(300, 3)
    spread = np.where(source == 0, 1 + knob / 1000, 1)
    return rated(X, 3 * X[:, 0] + spread * noise, source, seed)


@between(0, 1000)
def a_careless_labeller(knob, seed):
    X, noise, source = readings(900, 3)
    care = np.where(source == 0, 1 - knob / 1000, 1)
    return rated(X, 2 * care * X[:, 0] + noise > 0, source, seed, LogisticRegression())


@between(0, 1000)
def a_judge_that_starts_to_learn(knob, seed):
    X, noise, source = readings(600, 2)
    slope = np.where(source == 0, 0.4, 0.8 * knob / 1000 - 0.5)
    return rated(X, slope * X[:, 0] + noise, source, seed)


@between(0, 1000)
def a_source_that_leads_the_judge_astray(knob, seed):
    X, noise, source = readings(600, 4)
    slope = np.where(source == 0, 3 + 8 * knob / 1000, 3)
    return rated(X, slope * X[:, 0] + noise, source, seed)


@between(0, 1000)
def a_source_with_a_narrow_range(knob, seed):
    X, noise, source = readings(2000, 4)
    X[source == 3] = 1 + (0.3 + 0.6 * knob / 1000) * X[source == 3]
    return rated(X, np.where(source == 3, 1, X[:, 0]) + noise, source, seed)


@between(0, 1000)
def a_column_that_starts_to_matter(knob, seed):
    X = normal(400, 2)
    y = X[:, 0] + 0.5 * knob / 1000 * X[:, 1] + normal(400, seed=1)
    return trained(Ridge(), X, y, np.array([[0, 10.0]]), seed)


@between(15, 25, random=True)
def the_number_of_groups(n_groups, seed):
    shop = np.arange(25).repeat(20)
    group = shop % n_groups
    X = pd.DataFrame({"shop": pd.Categorical(group)})
    y = np.tile([-1, 1], 20)[group] + normal(len(group)) / 10
    new = pd.DataFrame({"shop": pd.Categorical([99])})
    return trained(DummyRegressor(), X, y, new, seed, FLAT, groups=group)


def stacked(n_rows, bend, seed):
    X = normal(10_100, 2)[:n_rows]
    noise = np.exp(X[:, 1] / 2) * normal(10_100, seed=1)[:n_rows]
    y = X[:, 0] + bend * (X[:, 0] > 0) + noise
    learners = [("line", Ridge()), ("step", DecisionTreeRegressor(max_depth=1))]
    model = StackedERMRegressor(learners, weight_model=SMOOTH, cv=2, random_state=seed)
    return seen(model, X, y, X[:200])


@between(9_998, 10_002, random=True)
def the_rows_of_a_stack(n_rows, seed):
    return stacked(n_rows, 0, seed)


@between(0, 200, random=True)
def a_learners_share_of_the_stack(knob, seed):
    return stacked(10_000, knob / 1000, seed)


def forecast(x, y, seed):
    ridge = dict(stack_learners())["ridge"].set_params(random_state=seed)
    ridge.fit(x[:, np.newaxis], y, ordered=True)
    return (ridge.predict([[2 * x.max()]]),)


@between(0, 1000)
def a_trend_by_its_slope(knob, seed):
    x = np.linspace(0, 1, 300)
    return forecast(x, 2 * knob / 1000 * x + normal(300), seed)


@between(30, 90)
def a_trend_by_the_rows_that_drift(n_drifting, seed):
    x = np.tile([0.0, 1.0], 1000)
    x[-n_drifting:] = np.linspace(1.01, 1.1, n_drifting)
    return forecast(x, x + normal(2000) / 10, seed)


@between(0, 100, random=True)
def the_boosters_probe(knob, seed):
    X = normal(600, 1)
    y = (0.3 + knob / 100) * X[:, 0] + normal(600, seed=1)
    return (BoostedRegressor(random_state=seed).fit(X, y).predict(X),)


def by_category(learner, n_rows, n_levels, signal, seed):
    level = np.arange(n_rows) % n_levels
    X = pd.DataFrame({"shop": pd.Categorical(level).rename_categories("s{}".format)})
    y = signal * normal(n_levels)[level] + normal(2000, seed=1)[:n_rows]
    return trained(learner, X, y, X[:n_levels], seed, FLAT)


@between(1100, 1300, random=True)
def a_category_by_its_rows(n_rows, seed):
    return by_category(BoostedRegressor(max_iter=10), n_rows, 40, 0.3, seed)


@between(0, 100, random=True)
def a_category_by_its_signal(knob, seed):
    level = np.arange(400) % 80
    X = pd.DataFrame({"shop": pd.Categorical(level)})
    y = (0.8 + knob / 80) * normal(80)[level] + normal(400, seed=1)
    return (BoostedRegressor(random_state=seed).fit(X, y).predict(X),)


@between(200, 300, random=True)
def a_rare_category_for_an_outside_booster(n_rows, seed):
    booster = LGBMRegressor(n_estimators=10, learning_rate=0.3, verbose=-1, n_jobs=1)
    return by_category(booster, n_rows, 100, 1, seed)


@between(140, 340, random=True)
def the_bands_of_an_interval(n_rows, seed):
    """The confidence ranks well and is far too flat, so that bands matter."""
    X = normal(400, 1, seed=seed)
    y = np.exp(-X[:, 0]) * normal(400, seed=seed + 10)
    zero = FrozenEstimator(DummyRegressor().fit([[0]], [0]))
    model = ConformalRegressor(zero, confidence=lambda X: 10 + X[:, 0])
    limits = model.fit(X[:n_rows], y[:n_rows]).predict_interval(normal(200, 1))
    return (np.log(np.ptp(limits, axis=1)),)


def change(one, other):
    return np.sqrt(np.mean((one - other) ** 2))


def worst_step(result, low, high):
    n_parts = 4
    while high - low > 1:
        cuts = np.unique(np.linspace(low, high, n_parts + 1).astype(int)).tolist()
        low, high = max(pairwise(cuts), key=lambda s: change(*map(result, s)))
        n_parts = 2
    return low, high


def largest_jumps(case, low, high, random):
    """Yield each output's change across its worst single step, and a new seed's."""
    case = functools.cache(case)
    for k in range(len(case(low, 0))):
        step = worst_step(lambda at, k=k: case(at, 0)[k], low, high)
        if not random:
            yield change(*(case(at, 0)[k] for at in step)), 0
            continue
        # Seed 0 chose the step, and may have chosen it for its luck.
        sides = np.array([[case(at, seed)[k] for seed in (1, 2, 3)] for at in step])
        by_seed = change(sides, np.roll(sides, 1, axis=1))
        yield change(*sides.mean(axis=1)), by_seed


@pytest.mark.parametrize("name", CASES)
def test_no_step_moves_a_result_by_more_than_a_new_seed(name):
    for jump, by_seed in largest_jumps(*CASES[name]):
        assert jump <= by_seed + 0.03


def test_the_search_finds_a_cliff_on_a_slope():
    assert worst_step(lambda at: at / 1000 + 0.2 * (at > 613), 0, 1000) == (613, 614)
