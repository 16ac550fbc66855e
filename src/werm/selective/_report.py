"""Coverage and risk of a gate, with intervals, in all and by subgroup."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from werm._inputs.sample import Sample, effective_sample_size
from werm._inputs.types import Array
from werm.selective._counting import countings_of

_COLUMNS = ["n", "coverage", "risk", "risk_low", "risk_high"]


def subgroup_report(
    sample: Sample, losses: Array, accepted: Array, by: Any
) -> pd.DataFrame:
    """``accepted`` and ``by`` are for all the user's rows, even those of weight 0."""
    subgroups = {} if by is None else _subgroups(by, len(accepted))
    if "all" in subgroups:
        raise ValueError("by has the value 'all', which names the total. Rename it.")
    subgroups["all"] = np.arange(len(accepted))
    columns = {"loss": losses, "accepted": accepted[sample.kept]}
    columns |= {"weight": sample.weights, "draw": countings_of(sample)[0].draws}
    counted = pd.DataFrame(columns, np.flatnonzero(sample.kept))
    binary = bool(np.isin(losses, (0, 1)).all())
    table = [
        (len(rows), *_summary(counted[counted.index.isin(rows)], binary))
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


def _summary(rows: pd.DataFrame, binary: bool) -> tuple[float, ...]:
    kept = rows[rows["accepted"]]
    coverage = kept["weight"].sum() / rows["weight"].sum() if len(rows) else np.nan
    if kept.empty:
        return coverage, np.nan, np.nan, np.nan
    risk = np.average(kept["loss"], weights=kept["weight"])
    # Only whole draws are independent, so the interval comes from their mean losses.
    draws = pd.factorize(kept["draw"])[0]
    weights = np.bincount(draws, kept["weight"])
    losses = np.bincount(draws, kept["weight"] * kept["loss"]) / weights
    interval = _binomial_interval if binary else _mean_interval
    return coverage, risk, *interval(risk, losses, weights)


def _binomial_interval(risk: float, losses: Array, weights: Array) -> tuple[Any, Any]:
    """Clopper and Pearson's, on the number of even rows that would vary as much."""
    size = effective_sample_size(weights)
    if variance := _variance(risk, losses, weights):
        size = min(size, risk * (1 - risk) / variance)
    wrong = risk * size
    right = (1 - risk) * size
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
