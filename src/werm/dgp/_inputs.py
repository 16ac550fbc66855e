"""Argument checks that the processes share."""

import numpy as np
from sklearn.utils import check_array

from werm._inputs.arguments import check_count, make_rng
from werm._inputs.types import Array, ArrayLike, Seed


def sampler(n: int, random_state: Seed) -> np.random.Generator:
    check_count(n, "n")
    return make_rng(random_state)


def features(X: ArrayLike, n_features: int) -> Array:
    checked = check_array(X, dtype=np.float64, input_name="X")
    if checked.shape[1] != n_features:
        raise ValueError(
            f"X has {checked.shape[1]} columns, but this process has {n_features}."
        )
    return checked


def only_feature(X: ArrayLike) -> Array:
    return features(X, 1)[:, 0]
