"""Extra trees on a matrix that is already checked, kept small."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from werm._inputs.types import Array


class Forest:
    """``ExtraTreesRegressor`` without its checks, which outlast small trees."""

    def __init__(
        self,
        codes: Array,
        y: Array,
        weights: Array,
        n_estimators: int,
        seed: int,
        **settings: Any,
    ) -> None:
        codes, rng = np.asfortranarray(codes, np.float32), np.random.RandomState(seed)
        tree = ExtraTreeRegressor(random_state=rng, **settings)
        self.trees = [tree.fit(codes, y, weights, check_input=False).tree_]
        with config_context(skip_parameter_validation=True):
            for _ in range(n_estimators - 1):
                self.trees.append(tree.fit(codes, y, weights, check_input=False).tree_)

    def by_tree(self, codes: Array) -> Array:
        """Return predictions of shape (trees, rows, targets)."""
        codes = np.ascontiguousarray(codes, np.float32)
        return np.array([tree.value[tree.apply(codes), :, 0] for tree in self.trees])

    def importances(self) -> Array:
        """Return each column's share of the fall in squared error."""
        each = [tree.compute_feature_importances() for tree in self.trees]
        return np.mean(each, axis=0).clip(min=0)

    def forget_details(self) -> None:
        """Blank all that predictions from whole-number codes do not need.

        A compressed file then takes a third of the space.
        """
        for tree in self.trees:
            tree.impurity[:] = tree.weighted_n_node_samples[:] = 0
            tree.n_node_samples[:] = tree.value[tree.children_left >= 0] = 0
            tree.threshold[:] = np.floor(tree.threshold)
            tree.value[:] = tree.value.astype(np.float32)
