"""How often the intervals of `decompose` hold the split that a closed form gives."""

import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold, published_row
from sklearn.linear_model import LinearRegression

from werm import KnownWeight, WeightedERMRegressor
from werm.experiments import decompose, replicate

PARTS = ["gain", "variance_gain", "bias_gain"]


def truth(x):
    return 20 * x * (x - 0.45) * (x - 0.95)


def variance(X):
    return np.where(X[:, 0] < 0.5, 0.01, 1)


def powers(x, degree):
    return np.vander(x, degree + 1, increasing=True)[:, 1:]


def cubic(n_rows, degree, rng):
    """The book's curve, whose left half is quiet, as features of a polynomial."""
    X = powers(rng.random(n_rows), degree)
    return X, rng.normal(truth(X[:, 0]), np.sqrt(variance(X)))


def trainer():
    weights = KnownWeight(lambda X: 1 / variance(X))
    return WeightedERMRegressor(LinearRegression(), weights, weight_fit="same")


def exact_split(n_rows, degree, n_designs=3000):
    """Given x, a fit's mean and variance are exact. Average those over samples of x."""
    rng, quiet = np.random.default_rng(0), (np.arange(100) + 0.5) / 200
    new, x = np.vander(quiet, degree + 1), rng.random((n_designs, n_rows))
    design = x[..., None] ** np.arange(degree, -1, -1)
    noise = np.where(x < 0.5, 0.01, 1)
    parts = []
    for weights in np.ones_like(x), 1 / noise:
        pull = design.swapaxes(1, 2) * weights[:, None]
        solver = np.linalg.solve(pull @ design, pull)
        means = (solver @ truth(x)[..., None])[..., 0] @ new.T
        covariance = np.mean(solver * noise[:, None] @ solver.swapaxes(1, 2), axis=0)
        spread = means.var(axis=0) + np.sum(new @ covariance * new, axis=1)
        parts.append([spread.mean(), np.mean((means.mean(axis=0) - truth(quiet)) ** 2)])
    falls = np.subtract(*parts) / (sum(parts[0]) + 0.01)
    return pd.Series([falls.sum(), *falls], PARTS)


def one_table(rng, degree, n_rows):
    return decompose(
        trainer(),
        *cubic(n_rows, degree, rng),
        coverages=[0.3],
        train_sizes=200,
        random_state=rng,
    )


def shares_held(degree, n_rows, n_runs, n_jobs=None):
    grid = {"degree": [degree], "n_rows": [n_rows]}
    runs = replicate(one_table, n_runs, grid=grid, n_jobs=n_jobs, random_state=0)
    exact = exact_split(200, degree)
    print(pd.DataFrame({"exact": exact, "mean": runs[PARTS].mean()}).T.round(3))
    return pd.Series(
        {
            k: np.mean((runs[f"{k}_low"] <= exact[k]) & (exact[k] <= runs[f"{k}_high"]))
            for k in PARTS
        }
    )


if __name__ == "__main__":
    for degree, n_rows, figures in [
        (3, 800, published_row("| a cubic, from 800 rows |", 3)),
        (2, 800, published_row("| a parabola, from 800 rows |", 3)),
        (3, 4000, published_row("| a cubic, from 4,000 rows |", 3)),
    ]:
        held = shares_held(degree, n_rows, 100, n_jobs=-1)
        for part, figure in zip(PARTS, figures, strict=True):
            hold(f"degree {degree}, {n_rows} rows, {part}", held[part], figure, 0.04)
    fail_on_a_miss()
