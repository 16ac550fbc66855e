"""Finding the columns that name entities, such as schools, from held-out errors.

Trees sort a number into bins, and so lose which entity a row belongs to. If that
matters, the errors in the other folds foretell an entity's errors in this one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from werm._fitting.cross_fit import OutOfFold
from werm._inputs.fading import fade_in
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Fold

# Trees tell this many values apart by themselves.
_FEW_VALUES = 30
_MOST_COLUMNS = 3
# A column's effect fades in as the fall in squared error grows over both of these
# ranges: in standard errors, and as a share of that error.
_SURE = 1.75, 3.0
_WORTH_IT = 0.003, 0.01
# An entity's sum of errors is divided by its rows plus the best of these.
_PRIOR_ROWS = np.geomspace(0.5, 500, 11)
# The errors are clipped at these quantiles, so that a few wild ones decide nothing.
_CLIP = 0.01, 0.99
# The model's figure for what a new entity adds counts as much as this many rows.
_THEORY_ROWS = 30


def find_entities(
    sample: Sample, fit: OutOfFold, folds: list[Fold]
) -> dict[int, float]:
    """Return the position of each such column, and how far its effect has faded in."""
    assert sample.table is not None
    errors = fit.residuals(sample.y)
    errors = errors.clip(*np.quantile(errors[fit.held_out], _CLIP))
    weights = fit.held_out * sample.weights / sample.weights.mean()
    for _, test in folds:
        errors[test] -= np.average(errors[test], weights=sample.weights[test])
    candidates = {}
    for j, column in enumerate(sample.table.codes.T):
        entities = pd.factorize(column)[0]
        if np.count_nonzero(np.bincount(entities + 1)[1:] > 1) > _FEW_VALUES:
            candidates[j] = entities

    found: dict[int, float] = {}
    while candidates and errors.any() and len(found) < _MOST_COLUMNS:
        trials = {
            j: _Trial.of(each, errors, weights, folds) for j, each in candidates.items()
        }
        candidates = {j: each for j, each in candidates.items() if trials[j].strength}
        if candidates:
            best = max(candidates, key=lambda j: trials[j].gain * trials[j].strength)
            found[best] = trials[best].strength
            errors = errors - trials[best].strength * trials[best].foretold
            del candidates[best]
    return found


@dataclass(frozen=True)
class _Trial:
    """How well one column's entities foretell the errors."""

    foretold: Array
    #: The share of the squared error that this removes.
    gain: float
    strength: float

    @classmethod
    def of(
        cls, entities: Array, errors: Array, weights: Array, folds: list[Fold]
    ) -> Self:
        # Only a fold's training rows count, which keeps to the groups and to the past.
        places = entities + 1
        size = places.max() + 1
        known = weights * (entities >= 0)
        sums, rows = np.zeros((2, len(errors)))
        for train, test in folds:
            sums[test] = np.bincount(places[train], (known * errors)[train], size)[
                places[test]
            ]
            rows[test] = np.bincount(places[train], known[train], size)[places[test]]
        foretold = sums / (rows + _PRIOR_ROWS[:, np.newaxis])
        falls = weights * foretold * (2 * errors - foretold)
        best = falls.sum(axis=1).argmax()
        by_entity = np.bincount(places, falls[best])
        evidence = by_entity.sum() / (by_entity.std() * np.sqrt(size) or np.inf)
        gain = by_entity.sum() / (weights @ errors**2)
        strength = fade_in(evidence, *_SURE) * fade_in(gain, *_WORTH_IT)
        return cls(foretold[best], gain, float(strength))


@dataclass(frozen=True)
class NewEntities:
    """The variance to add to a row whose entity no training row had."""

    #: By the column's position: its known entities, and what a new one adds.
    known: dict[int, pd.Index]
    variances: dict[int, float]

    def __call__(self, codes: Array) -> Array:
        added = np.zeros(len(codes))
        for j, known in self.known.items():
            added += self.variances[j] * (known.get_indexer(codes[:, j]) < 0)
        return added


def learn_new_entities(
    sample: Sample, folds: list[Fold], excess: Array, in_theory: dict[int, float]
) -> tuple[NewEntities, Array]:
    """Also return what it adds to each held-out row that was new to its fold's model.

    ``excess`` is each held-out row's squared error less its variance, or else NaN. Few
    entities are ever new there, so what they show is drawn towards ``in_theory``.
    """
    assert sample.table is not None
    codes = sample.table.codes
    known = {}
    variances = {}
    added = np.zeros(sample.n_rows)
    for j, prior in in_theory.items():
        column = codes[:, j]
        is_new = np.zeros(sample.n_rows, dtype=bool)
        for train, test in folds:
            is_new[test] = ~pd.Index(column[test]).isin(column[train])
        seen = excess[is_new & ~np.isnan(excess)]
        variances[j] = max(
            0, (seen.sum() + _THEORY_ROWS * prior) / (len(seen) + _THEORY_ROWS)
        )
        known[j] = pd.Index(column[sample.window_start :]).unique()
        added += variances[j] * is_new
    return NewEntities(known, variances), added
