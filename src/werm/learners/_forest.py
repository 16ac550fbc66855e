"""Fitted trees, kept in a third of the space."""

import numpy as np

from werm._inputs.types import Array, Estimator


class Forest:
    """A copy of what a fitted forest needs to predict from ranks, which fit a byte.

    scikit-learn also keeps each node's impurity and counts, and a stack has so many
    trees that those would make up most of its file.
    """

    def __init__(self, fitted: Estimator) -> None:
        trees = [each.tree_ for each in fitted.estimators_]
        self._roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        # The distances to a node's two children. At a leaf they are 0.
        steps = [
            np.column_stack([tree.children_left, tree.children_right])
            - np.arange(tree.node_count)[:, np.newaxis]
            for tree in trees
        ]
        self._steps = np.concatenate(steps).clip(min=0).astype(np.int32)
        features = np.concatenate([tree.feature for tree in trees])
        self._features = features.clip(min=0).astype(np.int16)
        thresholds = np.concatenate([tree.threshold for tree in trees])
        self._thresholds = thresholds.clip(min=0).astype(np.uint8)
        values = np.concatenate([tree.value.ravel() for tree in trees])
        self._values = np.where(self._steps[:, 0], 0, values)

    def by_tree(self, ranks: Array) -> Array:
        """Return each tree's predictions, in the shape (trees, rows)."""
        cells = ranks.astype(np.uint8).ravel()
        n_rows, width = ranks.shape
        leaves = self._roots.repeat(n_rows)
        starts = np.tile(np.arange(n_rows) * width, len(self._roots))
        moving = np.arange(len(leaves))
        nodes = leaves.copy()
        steps = self._steps.ravel()
        while len(moving):
            for _ in range(4):  # looking for those that have arrived costs a step too
                right = cells[starts + self._features[nodes]] > self._thresholds[nodes]
                nodes += steps[2 * nodes + right]
            leaves[moving] = nodes
            going = steps[2 * nodes] > 0
            moving = moving[going]
            nodes = nodes[going]
            starts = starts[going]
        return self._values[leaves].reshape(-1, n_rows)
