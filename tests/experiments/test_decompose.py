import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from decomposition_level import PARTS, cubic, exact_split, shares_held, trainer
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.linear_model import (
    LinearRegression,
    PoissonRegressor,
    QuantileRegressor,
    Ridge,
)
from sklearn.model_selection import TimeSeriesSplit

from werm import (
    BlendedERMRegressor,
    KnownWeight,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.experiments import decompose
from werm.learners import BoostedRegressor
from werm.model_selection import VFoldSearchCV
from werm.plotting import plot_decomposition

ROWS = cubic(400, 2, np.random.default_rng(0))


@pytest.mark.parametrize(("degree", "part"), [(3, "variance_gain"), (2, "bias_gain")])
def test_it_finds_the_split_of_the_closed_form(degree, part):
    rows, exact = (
        cubic(20_000, degree, np.random.default_rng(0)),
        exact_split(200, degree),
    )
    settings = {"train_sizes": 200, "n_repeats": 50, "random_state": 0}
    found = decompose(trainer(), *rows, coverages=[0.3], **settings).iloc[0]
    assert_allclose(found[PARTS], exact, atol=0.04)
    assert found[part] > 0.85 * found["gain"] > 0.1
    assert found["variance_gain"] < found["erm_variance"]


def test_the_intervals_hold_the_truth():
    """Few runs catch only a gross fault; the benchmark measures the level."""
    assert shares_held(3, 800, 10).min() >= 0.8


def test_without_weights_there_is_nothing_to_split():
    even = trainer().set_params(weight_model=KnownWeight(lambda X: np.ones(len(X))))
    assert_allclose(
        decompose(even, *ROWS, n_repeats=2).filter(like="gain"), 0, atol=1e-9
    )


@pytest.mark.parametrize("size", [100, 150])
def test_the_samples_and_the_test_rows_share_no_group(size):
    fitted, asked = [], []

    class Spy(LinearRegression):
        def fit(self, X, y, sample_weight=None):
            fitted.append(frozenset(X[:, -1]))
            return super().fit(X, y, sample_weight)

        def predict(self, X):
            asked.append(frozenset(X[:, -1]))
            return super().predict(X)

    groups = np.arange(400) % 80
    X, model = np.c_[ROWS[0], groups], trainer().set_params(estimator=Spy())
    decompose(model, X, ROWS[1], train_sizes=size, groups=groups, n_repeats=2)
    parts = [*list(dict.fromkeys(fitted))[-3:], asked[-1]]
    assert sorted(group for part in parts for group in part) == list(range(80))
    assert [5 * len(part) for part in parts[:2]] == [size, size]


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize(
    "model",
    [
        BlendedERMRegressor(cv=2),
        StackedERMRegressor(cv=2),
        VFoldSearchCV(WeightedERMRegressor(cv=2), {"clip": [10]}, cv=2),
    ],
    ids=["blend", "stack", "search"],
)
def test_any_regression_trainer_on_a_messy_table(model, messy):
    table = decompose(model, *messy, n_repeats=2, random_state=0)
    assert table[["train_size", "coverage"]].to_numpy().tolist() == [[75, 0.3], [75, 1]]
    assert_allclose(table["gain"], table["variance_gain"] + table["bias_gain"])
    assert (table["gain_low"] < table["gain_high"]).all()


def test_workers_and_a_bar_change_nothing(capsys):
    settings = {"train_sizes": [50, 100], "n_repeats": 2, "random_state": 0}
    alone = decompose(trainer(), *ROWS, **settings)
    assert_frame_equal(
        decompose(trainer(), *ROWS, n_jobs=2, progress=True, **settings), alone
    )
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (Ridge(), {}, "decompose needs a trainer"),
        (WeightedERMClassifier(), {}, "squared loss"),
        (WeightedERMRegressor(PoissonRegressor()), {}, "squared loss"),
        (WeightedERMRegressor(QuantileRegressor()), {}, "squared loss"),
        (
            StackedERMRegressor([("a", BoostedRegressor("absolute_error"))]),
            {},
            "squared",
        ),
        (WeightedERMRegressor(cv=TimeSeriesSplit(3)), {}, "the rows are ordered"),
        (trainer(), {"train_sizes": [50, 190]}, "400 rows in 400 groups are too few"),
        (trainer(), {"train_sizes": 0.2}, "train_sizes must be an integer"),
        (trainer(), {"groups": np.arange(400) % 8}, "in 8 groups are too few"),
        (trainer(), {"n_repeats": 1}, "n_repeats must be"),
    ],
)
def test_what_it_cannot_split_is_named(model, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        decompose(model, *ROWS, **settings)


def test_the_plot_stacks_gains_and_turns_losses_to_the_left():
    parts = {"variance_gain": [0.1, 0.1], "bias_gain": [0.2, -0.3], "gain": [0.3, -0.2]}
    table = pd.DataFrame(parts).assign(train_size=1000, coverage=[0.3, 1])
    ax = plot_decomposition(table)
    spans = [(bar.get_x(), bar.get_width()) for bar in ax.patches]
    assert_allclose(spans, [(0, 0.1), (0, 0.1), (0.1, 0.2), (0, -0.3)])
    assert [each.get_text() for each in ax.get_yticklabels()] == [
        "coverage 0.3",
        "coverage 1",
    ]
    joined = plot_decomposition(pd.concat({"ames": table[:1], "CT": table[1:]}))
    assert [each.get_text() for each in joined.get_yticklabels()] == ["ames", "CT"]
    plt.close("all")
