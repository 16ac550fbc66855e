"""The few values that dwarf all others, as a typing error or a placeholder does."""

import numpy as np

from werm._inputs.fading import fade_in
from werm._inputs.sample import Sample
from werm._inputs.types import Array
from werm._inputs.warning import warn

# One value starts to look like a mistake at 10 times the next, and surely is one at 40
# times. The more values stand out together, the likelier they are real, as insurance
# claims are. So k values need k² times that gap, and 15 are always real.
_SUSPECT_GAP = 10
_SURE_GAP = 40
_FEW = 5
_MANY = 15


def capped_sizes(values: Array) -> Array:
    """Return the absolute values, with those that dwarf the rest drawn down to them."""
    sizes = np.abs(values).astype(np.float64, copy=False)
    most = min(_MANY, len(sizes) // 10)
    largest = -np.sort(np.partition(-sizes, most)[: most + 1])
    largest = largest[largest > 0]
    counts = np.arange(1, len(largest))
    gaps = -np.diff(np.log(largest)) - 2 * np.log(counts)
    doubts = fade_in(gaps, np.log(_SUSPECT_GAP), np.log(_SURE_GAP))
    doubts *= 1 - fade_in(counts, _FEW, _MANY)
    for doubt, next_size in zip(doubts, largest[1:], strict=True):
        if doubt:
            above = sizes > next_size
            sizes[above] = sizes[above] ** (1 - doubt) * next_size**doubt
    return sizes


def capped_values(values: Array) -> Array:
    """Return the values, with their distances from the median capped."""
    centre = np.median(values)
    apart = values - centre
    sizes = capped_sizes(apart)
    return np.where(sizes < np.abs(apart), centre + np.sign(apart) * sizes, values)


def warn_of_outliers(values: Array, name: str, sample: Sample) -> None:
    """Report the values that dwarf the others, unless a small weight tames them."""
    sizes = np.abs(values)
    dwarfing = sizes > capped_sizes(sizes)
    if dwarfing.any():
        weighted = sizes * np.sqrt(sample.weights)
        dwarfing &= weighted > capped_sizes(weighted)
    if dwarfing.any():
        worst = (sizes * dwarfing).argmax()
        where = "" if sample.positions is None else f" in row {sample.positions[worst]}"
        warn(
            f"{dwarfing.sum()} of {len(sizes)} {name} dwarf the rest, by as much as "
            f"{sizes[worst]:.3g}{where}. They are fitted as given, and sway every "
            "learner, but the std leaves them out. If they are errors or placeholders "
            "such as 99999, correct or drop them."
        )
