"""Whether each trainer's std is as large as its error, on real tables."""

import warnings

import joblib
import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold, hold_limit, published_row
from real_data import (
    HELD_BACK,
    LARGE_HELD_BACK,
    LARGE_TUNED_ON,
    TUNED_ON,
    encoded,
    split,
)
from sklearn.base import clone
from sklearn.linear_model import Ridge

from werm import (
    BlendedERMRegressor,
    InverseScale,
    StackedERMRegressor,
    WeightedERMRegressor,
    WermWarning,
)
from werm.selective import selective_risk

COVERAGES = [1.0, 0.3]
# Each trainer has its four published figures.
TRAINERS = {
    "the weighted fit": (WeightedERMRegressor(), published_row("| the weighted fit |")),
    "a weighted line": (
        WeightedERMRegressor(encoded(Ridge()), InverseScale()),
        published_row("| a weighted line |"),
    ),
    "the blend": (BlendedERMRegressor(), published_row("| the blend |")),
    "the stack": (StackedERMRegressor(), published_row("| the stack |")),
}
# The tables, the number of splits, and the most training and test rows.
SIZES = [
    (TUNED_ON + HELD_BACK, 3, (2100, 5000)),
    (LARGE_TUNED_ON + LARGE_HELD_BACK, 1, (50_000, 15_000)),
]


def mean_squared_scores(trainer, table, n_splits, size):
    """Return the mean of (error / std)², on all test rows and on the surest."""
    means = []
    for seed in range(n_splits):
        X, y, X_test, y_test = split(table, seed, *size)
        with warnings.catch_warnings(action="ignore", category=WermWarning):
            model = clone(trainer).set_params(random_state=seed).fit(X, y)
        prediction, std, confidence = model.predict(
            X_test, return_std=True, return_confidence=True
        )
        squares = ((prediction - y_test) / std) ** 2
        means.append(selective_risk(squares, confidence, COVERAGES))
    return np.mean(means, axis=0)


if __name__ == "__main__":
    for k, (tables, n_splits, size) in enumerate(SIZES):
        for label, (trainer, figures) in TRAINERS.items():
            each = joblib.Parallel(n_jobs=-1)(
                joblib.delayed(mean_squared_scores)(trainer, table, n_splits, size)
                for table in tables
            )
            result = pd.DataFrame(each, [table[1] for table in tables], COVERAGES)
            for j, (coverage, column) in enumerate(result.items()):
                name = f"{label}, up to {size[0]:,} rows, coverage {coverage}"
                median = column.median()
                hold(name, median, figures[2 * k + j], within=0.05)
                hold_limit("    its factor from 1", max(median, 1 / median), 1.25)
                n_inside = column.between(0.8, 1.25).sum()
                print(
                    f"    {n_inside} inside, {column.min():.2f} to {column.max():.2f}"
                )
    fail_on_a_miss()
