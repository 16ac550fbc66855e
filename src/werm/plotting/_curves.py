"""Plots of results: risk against coverage, ratios, and repeated runs."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from werm._inputs.arguments import check_choice, check_number
from werm._inputs.types import Array, ArrayLike
from werm.plotting._style import axes, line_styles, require_columns
from werm.selective import selective_risk

_BAND: dict[str, Any] = {"alpha": 0.15, "linewidth": 0}


def plot_risk_coverage(
    losses: Mapping[str, ArrayLike],
    confidence: ArrayLike | Mapping[str, ArrayLike],
    *,
    min_coverage: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Plot the selective risk of several models against coverage.

    Parameters
    ----------
    losses : dict of array-like
        Each model's loss per row. The names in ``COLORS`` get their usual colour.
    confidence : array-like of shape (n_samples,), or dict of them
        Higher is surer. One array ranks the rows alike for every model. A dict gives
        each model its own, under the names in ``losses``.
    min_coverage : float, default=0.05
        Where the curves start. They are noisy near 0.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    werm.selective.risk_coverage_curve : The numbers behind one curve.
    """
    check_number(min_coverage, "min_coverage", 0, 1)
    coverage = np.linspace(min_coverage, 1, 96)
    if not isinstance(confidence, Mapping):
        confidence = dict.fromkeys(losses, confidence)
    if missing := [name for name in losses if name not in confidence]:
        raise ValueError(f"confidence lacks {missing}; it has {list(confidence)}.")
    risks = [
        selective_risk(losses[name], confidence[name], coverage) for name in losses
    ]
    ax = axes(ax)
    for risk, style in zip(risks, line_styles(losses), strict=True):
        ax.plot(coverage, risk, **style)
    ax.set(xlabel="coverage", ylabel="selective risk")
    ax.legend()
    return ax


def plot_comparison(
    table: pd.DataFrame, *, label: str = "weighted ERM", ax: Axes | None = None
) -> Axes:
    """Plot the ratios of :func:`~werm.experiments.compare`, with their intervals.

    Parameters
    ----------
    table : DataFrame
        What ``compare`` returned.
    label : str, default="weighted ERM"
        Names the curve, and picks its colour from ``COLORS``.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    werm.experiments.compare : Makes the table.
    """
    require_columns(table, ["coverage", "ratio", "ratio_low", "ratio_high"])
    table = table.sort_values("coverage")
    ax = axes(ax)
    (style,) = line_styles([label])
    ax.plot(table["coverage"], table["ratio"], marker="o", markersize=3, **style)
    low = table["ratio_low"]
    high = table["ratio_high"]
    ax.fill_between(table["coverage"], low, high, color=style["color"], **_BAND)
    ax.axhline(1, color="grey", linewidth=0.8)
    ax.set(xlabel="coverage", ylabel="risk over that of ERM")
    ax.legend()
    return ax


def plot_replicates(
    runs: pd.DataFrame,
    x: str = "coverage",
    y: str = "risk",
    *,
    hue: str = "method",
    band: str = "sd",
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean of repeated runs, with a band for their spread.

    Parameters
    ----------
    runs : DataFrame
        Tidy results, as from :func:`~werm.experiments.replicate`.
    x, y : str
        The columns to plot; "coverage" and "risk" by default.
    hue : str, default="method"
        The column that separates the curves. A name in ``COLORS``, alone or before
        a comma, gets its usual colour.
    band : {"sd", "ci"}, default="sd"
        One standard deviation, or a 95% normal interval for the mean.
    ax : Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    werm.experiments.replicate : Makes the runs.
    """
    check_choice(band, "band", ["sd", "ci"])
    require_columns(runs, [x, y, hue])
    ax = axes(ax)
    curves = dict(iter(runs.groupby(hue, sort=False, observed=True)))
    for rows, style in zip(curves.values(), line_styles(curves), strict=True):
        sns.lineplot(
            rows.sort_values(x, ignore_index=True),
            x=x,
            y=y,
            estimator=_in_data_units(np.mean, ax),
            errorbar=_in_data_units(partial(_spread, band=band), ax),
            err_kws=_BAND,
            legend=False,
            ax=ax,
            **style,
        )
    ax.set(xlabel=x, ylabel=y)
    ax.legend()
    return ax


def _spread(values: Array, band: str) -> tuple[float, float]:
    half = values.std(ddof=1) * (1 if band == "sd" else 1.96 / np.sqrt(len(values)))
    # A band that ran below every run would show losses that cannot occur.
    return max(values.mean() - half, values.min()), values.mean() + half


def _in_data_units(statistic: Callable[[Array], Any], ax: Axes) -> Callable[..., Any]:
    """Undo the axis's scale, or on a log axis seaborn would take a geometric mean."""
    scale = ax.yaxis.get_transform()

    def scaled(values: pd.Series) -> Any:
        result = statistic(scale.inverted().transform(values.to_numpy(float)))
        return np.asarray(scale.transform(result)).tolist()

    return scaled
