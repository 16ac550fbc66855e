"""How much variance each column explains, by a probe whose cost is bounded."""

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

from werm._inputs.tables import ReadTable
from werm._inputs.types import Array
from werm.tables._encoding import Encoder

# A column starts to matter when shuffling it does harm by this many standard errors.
_SURE = 3
# These bound the cost. The columns that are most related to a target come first.
_MOST_ROWS = 3_000
_MOST_COLUMNS = 500
_MOST_CURVED_COLUMNS = 20
_N_TREES = 2
_N_BINS = 63
# For each term. It suits a target of which all terms together explain two thirds.
_PENALTY = 1 / 6


def explained_variance(
    table: ReadTable, targets: Array, units: Array | None, seed: int
) -> Array:
    """Return the variance that each column explains, summed over the targets.

    It is half the rise in the probe's squared error when the column is shuffled. The
    probe is fitted on each half of the rows, by whole units, and judged on the other.
    """
    rows = np.random.default_rng(seed).permutation(len(table))[:_MOST_ROWS]
    if len(rows) < 6:
        return np.zeros(table.shape[1])
    in_first_half = np.arange(len(rows)) % 2 == 0
    if units is not None:
        by_unit = pd.factorize(units[rows])[0] % 2 == 0
        # One unit may hold nearly all the rows, and then only rows can be held out.
        if 2 < by_unit.sum() < len(rows) - 2:
            in_first_half = by_unit
    scale = targets.std(axis=0)
    # Dropping the last digits keeps a change of units from breaking the trees' ties.
    targets = (targets / np.where(scale > 0, scale, 1)).round(5)

    # For each column and target: the sum of the rises, and of their squares.
    sums = np.zeros((2, table.shape[1], targets.shape[1]))
    for half in in_first_half, ~in_first_half:
        train = rows[half]
        test = rows[~half]
        encoder = Encoder(_N_BINS)
        ranks = encoder.fit_transform(table[train], targets[train, 0], None, seed)
        probe = _Probe(ranks, targets[train], seed)
        new = encoder.transform(table[test].codes)
        sums[:, probe.columns] += probe.rises(new, targets[test])
    rise, mean_square = sums / len(rows)
    chance = _SURE**2 * (mean_square - rise**2).clip(min=0) / len(rows)
    # This is the non-negative garrote: 0 for what chance explains, and then no jump.
    shrunk = (rise**2 - chance).clip(min=0) / np.where(rise > 0, rise, np.inf)
    return shrunk / 2 @ scale**2


class _Probe:
    """A ridge regression on the columns' ranks, plus two trees for what it misses.

    The ridge finds each of many small effects, and the trees find interactions. Only
    the leading columns get a cubic term and go to the trees.
    """

    def __init__(self, ranks: Array, targets: Array, seed: int) -> None:
        self._top = ranks.max(axis=0).clip(min=1)
        self.columns = self._most_related(ranks, targets)
        self._n_curved = min(len(self.columns), _MOST_CURVED_COLUMNS)
        design = self._design(ranks)
        self._ridge = Ridge(_PENALTY * design.shape[1]).fit(design, targets)
        missed = (targets - self._ridge.predict(design)).round(5)
        rng = np.random.RandomState(seed)  # the trees share it, so that they differ
        tree = {"min_samples_leaf": 5, "max_features": 0.5, "random_state": rng}
        leading = np.asfortranarray(ranks[:, self.columns[: self._n_curved]])
        self._trees = [
            ExtraTreeRegressor(**tree).fit(leading, missed, check_input=False)
            for _ in range(_N_TREES)
        ]

    def rises(self, ranks: Array, targets: Array) -> Array:
        """Sum the rises in squared error, and their squares, for each of ``columns``.

        The rows are in random order, so rolling a column by one row shuffles it.
        """
        design = self._design(ranks)
        leading = np.ascontiguousarray(ranks[:, self.columns[: self._n_curved]])
        by_trees = self._by_trees(leading)
        errors = self._ridge.predict(design) + by_trees - targets
        # How each prediction moves, in the shape (targets, rows, columns).
        moves = (np.roll(design, 1, axis=0) - design) * self._ridge.coef_[:, np.newaxis]
        moves, of_bends = np.split(moves, [len(self.columns)], axis=2)
        moves[..., : self._n_curved] += of_bends[..., ::2] + of_bends[..., 1::2]
        for j in range(self._n_curved):
            shuffled = leading.copy()
            shuffled[:, j] = np.roll(leading[:, j], 1)
            moves[..., j] += (self._by_trees(shuffled) - by_trees).T
        rises = moves * (moves + 2 * errors.T[..., np.newaxis])
        return np.array([rises.sum(axis=1).T, np.square(rises).sum(axis=1).T])

    def _most_related(self, ranks: Array, targets: Array) -> Array:
        """Order the columns by how a line or a parabola in each follows the targets."""
        line = 2 * ranks / self._top - 1
        strength = np.zeros(ranks.shape[1])
        for term in line, line**2:
            centred = term - term.mean(axis=0)
            sizes = np.square(centred).sum(axis=0) + 1e-6
            strength += np.square(targets.T @ centred).sum(axis=0) / sizes
        return np.argsort(-strength, kind="stable")[:_MOST_COLUMNS]

    def _design(self, ranks: Array) -> Array:
        line = (2.0 * ranks / self._top - 1)[:, self.columns].astype(np.float64)
        # The bends are scaled down, so that the penalty holds them back more.
        bends = legvander(line[:, : self._n_curved], 3)[..., 2:] / 2
        return np.hstack([line, bends.reshape(len(line), -1)])

    def _by_trees(self, leading: Array) -> Array:
        return np.mean([tree.predict(leading, False) for tree in self._trees], axis=0)
