"""The plot of sources' weights."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from werm.plotting._style import COLORS, axes

_MOST_NAMES = 25


def plot_sources(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot each source's weight with its interval, from the poorest up.

    Parameters
    ----------
    table : DataFrame
        The result of :func:`~werm.weights.describe_sources`, or some of its rows. Up to
        25 sources are named.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on. Sources that are surely below average are marked.

    See Also
    --------
    werm.weights.describe_sources : Makes the table.
    """
    if not {"weight", "low", "high"} <= set(getattr(table, "columns", [])):
        raise TypeError("table must be the result of describe_sources.")
    table = table.sort_values("weight", kind="stable")
    ax = axes(ax)
    places = np.arange(1, len(table) + 1)
    named = len(table) <= _MOST_NAMES
    top = max(1.2, 2 * table["weight"].max())
    poor = (table["high"] < 1).to_numpy()
    high = table["high"].clip(upper=top)
    for rows, color, marker, label in [
        (poor, COLORS["weighted ERM"], "X", "surely below average"),
        (~poor, "black", "o", "the others"),
    ]:
        lines = places[rows], table["low"][rows], high[rows]
        ax.hlines(*lines, color, linewidth=1 if named else 0.5, alpha=0.6)
        points = table["weight"][rows], places[rows], marker
        ax.plot(*points, color=color, markersize=5 if named else 3, label=label)
    ax.axvline(1, color="grey", linewidth=0.8)
    ax.set(xlabel="weight, with its 95% interval", ylabel="source, by rank")
    if named:
        ax.set_yticks(places, [str(name) for name in table.index], parse_math=False)
        ax.set_ylabel("source")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
