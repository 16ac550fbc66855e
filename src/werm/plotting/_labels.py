"""Writing on a plot: each curve's name beside it, and a note on what to see."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from scipy.spatial import KDTree

from werm._inputs.types import Array

_N_PLACES = 45
_N_POINTS = 400


def label_curves(ax: Axes, note: str | None = None, *, names: bool = True) -> Axes:
    """Write each curve's label beside it, in its colour, in place of the legend.

    Each text goes where it covers nothing, so call this last, once the scales and the
    limits are set.

    Parameters
    ----------
    ax : Axes
        The plot. Its curves are the lines that have a label.
    note : str, default=None
        Says what to see. It goes in the emptiest part of the plot.
    names : bool, default=True
        If False, only the note is written, and the legend stays.

    Returns
    -------
    Axes
        The same axes.

    See Also
    --------
    werm.plotting.plot_replicates : Draws curves with a legend.
    """
    if names and (legend := ax.get_legend()):
        legend.remove()
    figure: Any = ax.figure
    figure.figure.draw_without_rendering()
    curves = {line: _points_on(line) for line in ax.lines}
    taken = list(curves.values())
    for dots in ax.collections:
        if isinstance(dots, PathCollection):
            taken.append(ax.transData.transform(np.asarray(dots.get_offsets())))
    if legend := ax.get_legend():
        taken.append(_grid(legend.get_window_extent().get_points(), 12))
    for line, points in curves.items():
        label = str(line.get_label())
        if names and not label.startswith("_") and len(points):
            others = [each for each in taken if each is not points]
            taken.append(_place(ax, label, others, points, color=line.get_color()))
    if note:
        _place(ax, note, taken, None, color="0.3", style="italic")
    return ax


def _place(
    ax: Axes, words: str, others: list[Array], own: Array | None, **style: Any
) -> Array:
    """Put a text near its ``own`` curve, far from all else. Return what it covers."""
    style |= {"ha": "center", "va": "center", "transform": ax.transAxes}
    text = ax.text(0, 0, words, in_layout=False, **style)
    half = np.array(text.get_window_extent().size) / 2
    gap = ax.figure.dpi / 25
    frame = ax.get_window_extent().get_points()
    centres = _grid(frame + np.outer([1, -1], half + gap / 2), _N_PLACES)
    covered = centres[:, np.newaxis] + _grid(np.outer([-1, 1], half), 9)

    def distances(points: Array) -> Array:
        far_away = [[1e9, 1e9]]  # so that the tree is never empty
        return KDTree(np.vstack([points, far_away])).query(covered)[0].min(axis=1)

    room = distances(np.vstack([np.empty((0, 2)), *others]))
    if own is not None:
        astray = np.abs(distances(own) - 1.5 * gap)
        crowded = (1.5 * gap - room).clip(min=0)
        room = room.clip(max=8 * gap) - 3 * astray - 9 * crowded
    best = room.argmax()
    text.set_position(tuple(ax.transAxes.inverted().transform(centres[best])))
    return covered[best]


def _points_on(line: Line2D) -> Array:
    """Return evenly spaced points of a line, on the screen."""
    corners = line.get_transform().transform(np.asarray(line.get_xydata()))
    corners = corners[np.isfinite(corners).all(axis=1)]
    if len(corners) < 2 or line.get_linestyle() == "None":
        return corners
    along = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    evenly = np.linspace(0, along[-1], _N_POINTS)
    return np.column_stack([np.interp(evenly, along, each) for each in corners.T])


def _grid(corners: Array, n: int) -> Array:
    across, up = np.linspace(corners[0], corners[1], n).T
    return np.column_stack([np.tile(across, n), up.repeat(n)])
