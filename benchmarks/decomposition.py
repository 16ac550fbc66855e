"""Where the gain comes from on real tables: less variance, or less bias."""

import warnings

import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold, published_row
from real_data import (
    HELD_BACK,
    LARGE_HELD_BACK,
    LARGE_TUNED_ON,
    TUNED_ON,
    encoded,
    load,
)
from rivals import PATIENCE, lightgbm_model
from sklearn.linear_model import Ridge

from werm import StackedERMRegressor, WeightedERMRegressor, WermWarning
from werm.experiments import decompose


def splits(make_trainer, tables, most_rows, n_repeats):
    found = {}
    for table in tables:
        rows = load(*table)
        X, y, size = (
            rows.drop(columns=table[2]),
            rows[table[2]],
            min(most_rows, len(rows) // 4),
        )
        settings = {"train_sizes": size, "n_repeats": n_repeats, "random_state": 0}
        with warnings.catch_warnings(action="ignore", category=WermWarning):
            found[table[1]] = decompose(
                make_trainer(size), X, y, coverages=[0.3], n_jobs=-1, **settings
            )
    found = pd.concat(found).droplevel(1)
    shown = [
        "train_size",
        "gain",
        "gain_low",
        "variance_gain",
        "bias_gain",
        "erm_variance",
    ]
    print(found[shown].round(3).to_string(), flush=True)
    return found


def own_lightgbm(n_rows):
    booster = lightgbm_model(n_rows, 0, early_stopping_round=PATIENCE)
    return StackedERMRegressor([("lightgbm", booster)])


if __name__ == "__main__":
    small, large = TUNED_ON + HELD_BACK, LARGE_TUNED_ON + LARGE_HELD_BACK
    for name, arguments, figures in [
        (
            "line",
            (lambda _: WeightedERMRegressor(encoded(Ridge())), small, 1000, 4),
            published_row("| a line, 20 small tables |", 4),
        ),
        (
            "booster",
            (lambda _: WeightedERMRegressor(), small, 1000, 4),
            published_row("| the default booster, the same tables |", 4),
        ),
        (
            "LightGBM",
            (own_lightgbm, large, 10_000, 2),
            published_row("| your own LightGBM, 8 large tables |", 4),
        ),
    ]:
        found = splits(*arguments)
        gains = found[found["gain"] > 0.03]
        mostly_variance = np.sum(gains["variance_gain"] > gains["bias_gain"])
        hold(
            f"{name}: from variance", 100 * found["variance_gain"].mean(), figures[0], 2
        )
        hold(f"{name}: from bias", 100 * found["bias_gain"].mean(), figures[1], 2)
        hold(f"{name}: tables that gain", len(gains), figures[2], 2)
        hold(f"{name}: mostly by variance", mostly_variance, figures[3], 2)
    fail_on_a_miss()
