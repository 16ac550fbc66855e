"""Plots. Each function takes ``ax=`` and returns the Axes that it drew on."""

from werm.plotting._curves import plot_comparison, plot_replicates, plot_risk_coverage
from werm.plotting._decomposition import plot_decomposition
from werm.plotting._labels import label_curves
from werm.plotting._models import plot_blend, plot_variance_calibration, plot_weights
from werm.plotting._slider import SliderFigure
from werm.plotting._sources import plot_sources
from werm.plotting._style import COLORS, STYLE

__all__ = [
    "COLORS",
    "STYLE",
    "SliderFigure",
    "label_curves",
    "plot_blend",
    "plot_comparison",
    "plot_decomposition",
    "plot_replicates",
    "plot_risk_coverage",
    "plot_sources",
    "plot_variance_calibration",
    "plot_weights",
]
