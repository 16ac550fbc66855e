import gc
import os
from itertools import product

# Test workers run side by side, so each keeps to one thread.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

# Trees are grown from many small objects, which set off needless collections.
gc.set_threshold(50_000)
matplotlib.use("Agg")
settings.register_profile(
    "seeded", derandomize=True, max_examples=25, deadline=None, database=None
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector the libraries' objects, which never go."""
    gc.freeze()


@pytest.fixture
def few_trees(monkeypatch):
    """Ten trees at most, for a test of an interface or an identity, not of accuracy."""

    def shortened(fit, setting):
        def fit_ten_trees(self, *args, **kwargs):
            setattr(self, setting, min(getattr(self, setting), 10))
            return fit(self, *args, **kwargs)

        return fit_ten_trees

    for kind, setting in [
        (HistGradientBoostingClassifier, "max_iter"),
        (HistGradientBoostingRegressor, "max_iter"),
        (ExtraTreesClassifier, "n_estimators"),
        (ExtraTreesRegressor, "n_estimators"),
    ]:
        monkeypatch.setattr(kind, "fit", shortened(kind.fit, setting))


@pytest.fixture
def linear():
    """A linear model whose noise grows with the first feature."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (240, 3))
    return X, X @ [1.0, -2.0, 0.5] + (0.1 + X[:, 0]) * rng.normal(size=240)


@pytest.fixture
def messy():
    """A table with every kind of column and a useless index, and a target."""
    rng, n = np.random.default_rng(0), 300
    size = rng.uniform(0, 1, n)
    gap = rng.random(n) < 0.1
    table = pd.DataFrame(
        {
            "size": size,
            "text": rng.choice(np.array(["north", "south", None]), n),
            "string": pd.array(rng.choice(np.array(["a", "b", None]), n), "string"),
            "category": pd.Categorical(rng.choice([10, 20, 30], n)),
            "flag": rng.random(n) < 0.5,
            "nullable_flag": pd.array(np.where(gap, None, size > 0.5), "boolean"),
            "count": pd.array(np.where(gap, None, rng.integers(9, size=n)), "Int64"),
            "gappy": np.where(gap, np.nan, rng.normal(size=n)),
            "empty": np.nan,
            "identifier": [
                "row " + "".join(each) for each in product("abcdefg", repeat=3)
            ][:n],
            "day": pd.date_range("2020-01-01", periods=n).where(~gap),
        }
    ).set_axis(rng.integers(5, size=n))
    y = 3 * (table["text"] == "north").to_numpy() + size * rng.normal(size=n)
    return table, y
