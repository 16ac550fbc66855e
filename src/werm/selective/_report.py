"""Coverage and risk of a gate, with intervals, in all and by subgroup."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from werm._inputs.sample import effective_sample_size
from werm._inputs.types import Array

_COLUMNS = ["n", "coverage", "risk", "risk_low", "risk_high"]


def subgroup_report(
    losses: Array, accepted: Array, weights: Array, by: Any, *, binary: bool
) -> pd.DataFrame:
    subgroups = {} if by is None else _subgroups(by, len(losses))
    if "all" in subgroups:
        raise ValueError("by has the value 'all', which names the total. Rename it.")
    subgroups["all"] = np.arange(len(losses))
    table = [
        _summary(losses[rows], accepted[rows], weights[rows], binary)
        for rows in subgroups.values()
    ]
    names = pd.Index(list(subgroups), dtype=object, name=getattr(by, "name", None))
    return pd.DataFrame(table, names, _COLUMNS)


def _subgroups(by: Any, n_rows: int) -> dict[Any, Array]:
    """Return each value's rows. Those with no value form a subgroup too."""
    if np.ndim(by) != 1 or len(by) != n_rows:
        raise ValueError(
            f"by must have one value for each of the {n_rows} rows, such as "
            f"X['region']; got shape {np.shape(by)}."
        )
    codes, values = pd.factorize(pd.Series(by), sort=True, use_na_sentinel=False)
    return {value: np.flatnonzero(codes == code) for code, value in enumerate(values)}


def _summary(
    losses: Array, accepted: Array, weights: Array, binary: bool
) -> tuple[Any, ...]:
    kept = accepted & (weights > 0)
    coverage = weights[kept].sum() / weights.sum() if weights.any() else np.nan
    if not kept.any():
        return len(losses), coverage, np.nan, np.nan, np.nan
    risk = np.average(losses[kept], weights=weights[kept])
    interval = _binomial_interval if binary else _mean_interval
    return len(losses), coverage, risk, *interval(risk, losses[kept], weights[kept])


def _binomial_interval(risk: float, losses: Array, weights: Array) -> tuple[Any, Any]:
    """Clopper and Pearson's, on the number of even rows that would vary as much."""
    size = effective_sample_size(weights)
    if 0 < risk < 1:
        size = min(size, risk * (1 - risk) / _variance(risk, losses, weights))
    wrong, right = risk * size, (1 - risk) * size
    low = stats.beta.ppf(0.025, wrong, right + 1) if risk > 0 else 0.0
    return low, stats.beta.ppf(0.975, wrong + 1, right) if risk < 1 else 1.0


def _mean_interval(risk: float, losses: Array, weights: Array) -> tuple[Any, Any]:
    if len(losses) < 2:
        return np.nan, np.nan
    n = len(losses)
    error = np.sqrt(_variance(risk, losses, weights) * n / (n - 1))
    half = stats.t.ppf(0.975, max(1, effective_sample_size(weights) - 1)) * error
    return max(risk - half, min(0, losses.min())), risk + half


def _variance(risk: float, losses: Array, weights: Array) -> float:
    """Estimate the variance of the weighted mean."""
    return float(np.sum((weights * (losses - risk) / weights.sum()) ** 2))
