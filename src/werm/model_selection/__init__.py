"""V-fold cross-validation, its bias correction, and V-fold penalties."""

from werm.model_selection._criteria import corrected_vfold, vfold, vfold_penalty
from werm.model_selection._histograms import HistogramFamily
from werm.model_selection._search import VFoldSearchCV
from werm.model_selection._variance import criterion_variance

__all__ = [
    "HistogramFamily",
    "VFoldSearchCV",
    "corrected_vfold",
    "criterion_variance",
    "vfold",
    "vfold_penalty",
]
