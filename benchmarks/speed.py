"""The package's own overhead, each time against a peer in the same run."""

import numpy as np
from claims import fail_on_a_miss, hold_cost, hold_limit, hold_speed_up, published
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from threadpoolctl import threadpool_limits
from timing import best_times, timed

from werm import InverseVariance, WeightedERMRegressor
from werm.dgp import LinearDensity
from werm.learners import HistogramDensity
from werm.model_selection import HistogramFamily, VFoldSearchCV
from werm.selective import risk_coverage_curve

# The first two are held to a limit. The others look for the worst case.
SHAPES = [(20_000, 20), (3000, 500), (300, 5), (300, 100), (2000, 20), (5000, 30)]
SHAPES += [(1000, 100), (1000, 1000), (200_000, 20)]


def by_hand(learner, variance, X, y, stops_early):
    """Cross-fit the learner and a variance model, plainly and then with weights."""
    folds = list(KFold(5, shuffle=True, random_state=0).split(X))
    weights = None
    for _ in range(2):
        squares = np.empty(len(y))
        for train, test in folds:
            more = {"X_val": X[test], "y_val": y[test]} if stops_early else {}
            if weights is not None:
                more["sample_weight"] = weights[train]
                more |= {"sample_weight_val": weights[test]} if stops_early else {}
            fit = clone(learner).fit(X[train], y[train], **more)
            squares[test] = (y[test] - fit.predict(X[test])) ** 2
        if not stops_early:
            clone(learner).fit(X, y, weights)
        squares = squares / squares.mean() + 1e-6
        weights = np.empty(len(y))
        for train, test in folds:
            fit = clone(variance).fit(X[train], squares[train])
            weights[test] = 1 / fit.predict(X[test])
        clone(variance).fit(X, squares)


def linear_ratio(n_rows, n_columns):
    """Every column matters, which gives the guard the most to do."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    y = X.sum(axis=1) + np.exp(X[:, 0] / 2) * rng.normal(size=n_rows)
    variance = GammaRegressor()
    model = WeightedERMRegressor(Ridge(), InverseVariance(variance), random_state=0)
    with threadpool_limits(1):
        ours, peer = best_times(
            lambda: model.fit(X, y),
            lambda: by_hand(Ridge(), variance, X, y, stops_early=False),
            repeats=5,
        )
    print(f"{n_rows:,} x {n_columns}: {ours:.2f} s, {ours / peer:.2f} times by hand")
    return ours / peer


def linear_overhead():
    tall, wide, *others = (linear_ratio(*shape) for shape in SHAPES)
    hold_limit("a linear trainer, on a tall table", tall, 2.5)
    hold_limit("a linear trainer, on a wide table", wide, 2.5)
    hold_cost("at its worst", max(tall, wide, *others), published("the worst of nine"))


def trainer_overhead():
    X, y = make_friedman1(100_000, 20, noise=1, random_state=0)
    model = WeightedERMRegressor(random_state=0).fit(X, y)
    learner = model.erm_estimator_.estimator
    variance = model.weight_model_.estimator_
    ours, peer = best_times(
        lambda: model.fit(X, y),
        lambda: by_hand(learner, variance, X, y, stops_early=True),
        repeats=1,
    )
    hold_cost(
        "trainer over the same fits by hand",
        ours / peer,
        published("the same fits called by hand |"),
    )

    same = {"max_iter": 100, "max_leaf_nodes": 31, "early_stopping": False}
    learner, weights = clone(learner).set_params(**same), model.sample_weight_
    plain = HistGradientBoostingRegressor(**same)
    ours, peer = best_times(
        lambda: clone(learner).fit(X, y, sample_weight=weights),
        lambda: plain.fit(X, y, weights),
        repeats=2,
    )
    hold_speed_up(
        "speed-up of one weighted boosting fit",
        peer / ours,
        published("own weighted binning |"),
    )


def search_overhead():
    X, y = make_friedman1(2000, 20, random_state=0)
    grid = {"alpha": np.logspace(-3, 3, 30)}
    ours, peer = best_times(
        lambda: VFoldSearchCV(Ridge(), grid).fit(X, y),
        lambda: GridSearchCV(Ridge(), grid).fit(X, y),
        repeats=5,
    )
    hold_cost(
        "VFoldSearchCV over GridSearchCV", ours / peer, published("| `GridSearchCV` |")
    )


def curve():
    losses, confidence = np.random.default_rng(0).random((2, 10_000_000))
    ours, peer = best_times(
        lambda: risk_coverage_curve(losses, confidence), lambda: np.argsort(confidence)
    )
    hold_cost(
        "risk-coverage curve over argsort",
        ours / peer,
        published("| one `np.argsort` |"),
    )


def closed_form():
    family, X = HistogramFamily.dyadic(500), LinearDensity().sample(500, 0)
    search = VFoldSearchCV(HistogramDensity(), {"bins": family.models})
    (ours,) = best_times(lambda: family.vfold(X, 5))
    peer, _ = timed(lambda: search.fit(X))
    hold_speed_up(
        "speed-up of the closed form over refitting",
        peer / ours,
        published("| refitting each |"),
    )


if __name__ == "__main__":
    linear_overhead()
    trainer_overhead()
    search_overhead()
    curve()
    closed_form()
    fail_on_a_miss()
