"""One colour for each method, from Okabe and Ito's and Tol's colour-blind palettes."""

import itertools
from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

#: The colour of each method, in every figure.
COLORS = {
    "ERM": "#0072B2",
    "weighted ERM": "#D55E00",
    "blended": "#009E73",
    "stacked": "#882255",
}

_OTHER_COLORS = ["#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777"]
_DASHES = ["-", "--", ":", "-."]

#: The book's Matplotlib settings, for ``plt.style.use``.
STYLE: dict[str, Any] = {
    "axes.prop_cycle": plt.cycler(color=_OTHER_COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "figure.dpi": 130,
    "figure.facecolor": "white",
    "figure.figsize": (6.0, 3.4),
    "legend.fontsize": "medium",
    "legend.frameon": False,
}


def axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def require_columns(table: pd.DataFrame, names: list[str]) -> None:
    if missing := [name for name in names if name not in table]:
        raise ValueError(f"The table lacks {missing}; it has {list(table.columns)}.")


def line_styles(labels: Iterable[Any]) -> list[dict[str, Any]]:
    """Give "ERM, variant" the colour of "ERM" and its own dashes, and so on."""
    others = zip(itertools.cycle(_OTHER_COLORS), itertools.cycle(_DASHES), strict=False)
    dashes = {method: itertools.cycle(_DASHES) for method in COLORS}
    next(dashes["blended"])  # it often lies on top of weighted ERM, so it starts dashed
    styles = []
    for label in labels:
        method = str(label).split(",")[0]
        known = method in COLORS
        color, dash = (COLORS[method], next(dashes[method])) if known else next(others)
        styles.append({"color": color, "linestyle": dash, "label": str(label)})
    return styles
