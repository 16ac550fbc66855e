"""How rows that belong together count towards a level or a guarantee.

There can be two right ways to count. Copies may be an accident or real repeats, and a
new row may be a random one of a new group or of many new groups. So a promise is
checked with each counting, and must hold with all of them.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from werm._inputs.sample import Sample, effective_sample_size
from werm._inputs.types import Array


@dataclass(frozen=True)
class Counting:
    """One way to count the rows of a sample."""

    #: Numbers the independent draws. Rows with one number were drawn together.
    draws: Array
    #: Whether each draw counts the same, or else each row does.
    by_draw: bool
    #: How much each row counts. It keeps that share in any part of the sample.
    weights: Array

    @classmethod
    def of(cls, draws: Array, by_draw: bool) -> Self:
        sizes = np.bincount(draws)[draws]
        return cls(draws, by_draw, 1 / sizes if by_draw else np.ones(len(draws)))

    def take(self, rows: Array) -> Self:
        draws = pd.factorize(self.draws[rows])[0]
        return replace(self, draws=draws, weights=self.weights[rows])

    @property
    def size(self) -> float:
        """The number of independent rows that would tell as much."""
        return round(effective_sample_size(np.bincount(self.draws, self.weights)), 6)


def countings_of(sample: Sample) -> list[Counting]:
    """Return the countings of a sample. The first has the fewest draws."""
    rows = np.arange(len(sample.weights))
    units = rows if sample.units is None else pd.factorize(sample.units)[0]
    if units.max() == rows.max():
        return [Counting.of(rows, by_draw=True)]
    by_row = Counting.of(rows if sample.groups is None else units, by_draw=False)
    return [Counting.of(units, by_draw=True), by_row]


def name_of_draws(sample: Sample) -> str:
    if sample.groups is not None:
        return "groups"
    return "rows" if sample.copies is None else "rows that are not copies"
