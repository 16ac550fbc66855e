"""The quantities in the theorems of Zhang et al. (2024), ready to measure."""

from werm.theory._bernstein import bernstein_ratio
from werm.theory._bounds import (
    classification_sample_size,
    general_sample_size,
    regression_sample_size,
    risk_bounds,
    separation_sample_size,
    variance_sample_size,
)
from werm.theory._open_questions import (
    misspecified_bound,
    offset_complexity,
    power_loss_variance,
    tsybakov_bound,
)
from werm.theory._rademacher import local_rademacher, rademacher_fixed_point

__all__ = [
    "bernstein_ratio",
    "classification_sample_size",
    "general_sample_size",
    "local_rademacher",
    "misspecified_bound",
    "offset_complexity",
    "power_loss_variance",
    "rademacher_fixed_point",
    "regression_sample_size",
    "risk_bounds",
    "separation_sample_size",
    "tsybakov_bound",
    "variance_sample_size",
]
