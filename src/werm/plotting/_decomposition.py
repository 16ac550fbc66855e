"""The plot of a gain's two parts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from werm.plotting._style import axes, require_columns

_PARTS = {
    "variance_gain": ("less variance", "#332288"),
    "bias_gain": ("less bias", "#DDCC77"),
}


def plot_decomposition(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the parts of each gain from :func:`~werm.experiments.decompose`, stacked.

    A part that is a loss extends to the left of 0. A dot marks the whole gain, with its
    interval if the table has one.

    Parameters
    ----------
    table : DataFrame
        What ``decompose`` returned. Each row gets a bar, labelled by its size and its
        coverage, as far as those vary. To name the bars, as when you have joined
        several results, give the table an index of text.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    werm.experiments.decompose : Makes the table.
    """
    require_columns(table, ["gain", *_PARTS])
    ax = axes(ax)
    places = np.arange(len(table))
    before = np.zeros(len(table))
    for column, (label, color) in _PARTS.items():
        part = table[column].to_numpy(float)
        start = np.where(before * part > 0, before, 0)
        ax.barh(places, part, 0.7, start, color=color, label=label)
        before = part
    if "gain_low" in table:
        ax.hlines(places, table["gain_low"], table["gain_high"], "#777777", linewidth=1)
    ax.plot(table["gain"], places, "ko", mfc="white", ms=4, label="whole gain")
    ax.axvline(0, color="grey", linewidth=0.8)
    ax.set_yticks(places, _labels(table))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="share of ERM's squared error", ylim=(len(table) - 0.5, -0.5))
    ax.legend()
    return ax


def _labels(table: pd.DataFrame) -> list[str]:
    """Join the index's text, and the size and the coverage where those are needed."""
    keys = table.index.to_frame(index=False).select_dtypes(exclude="number").astype(str)
    for column, form in ("coverage", "coverage {:g}"), ("train_size", "{:,} rows"):
        if column not in table:
            continue
        is_needed = keys.empty or (
            keys.duplicated().any() and table[column].nunique() > 1
        )
        if is_needed and (table[column].nunique() > 1 or column == "train_size"):
            keys[column] = table[column].map(form.format).to_numpy()
    return [", ".join(row) for row in keys.to_numpy()]
