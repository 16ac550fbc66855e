"""How rows that belong together count towards a level or a guarantee.

Copies may be an accident or real repeats, and a new row may be a random one of a new
group or of many new groups. A promise is checked under each counting, and must hold in
all of them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from werm._inputs.sample import Sample, effective_sample_size
from werm._inputs.types import Array


@dataclass(frozen=True)
class Counting:
    #: Numbers the independent draws. Rows with one number were drawn together.
    draws: Array
    #: Whether each draw counts the same, or else each row does.
    by_draw: bool

    def take(self, rows: Array) -> "Counting":
        return Counting(pd.factorize(self.draws[rows])[0], self.by_draw)

    @property
    def weights(self) -> Array:
        sizes = np.bincount(self.draws)[self.draws]
        return 1 / sizes if self.by_draw else np.ones(len(sizes))

    @property
    def size(self) -> float:
        """The number of independent rows that would tell as much."""
        return round(effective_sample_size(np.bincount(self.draws, self.weights)), 6)


def countings_of(sample: Sample) -> list[Counting]:
    """Return the countings of a sample. The first has the fewest draws."""
    rows = np.arange(len(sample.weights))
    units = rows if sample.units is None else pd.factorize(sample.units)[0]
    if units.max() == rows.max():
        return [Counting(rows, by_draw=True)]
    by_row = Counting(rows if sample.groups is None else units, by_draw=False)
    return [Counting(units, by_draw=True), by_row]


def name_of_draws(sample: Sample) -> str:
    if sample.groups is not None:
        return "groups"
    return "rows" if sample.copies is None else "rows that are not copies"
