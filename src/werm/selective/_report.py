"""Coverage and risk of a gate, with intervals, in all and by subgroup."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from werm._fitting.copies import find_copies
from werm._fitting.first_step import check_sample
from werm._inputs.sample import Sample, effective_sample_size
from werm._inputs.types import Array, Table
from werm.selective._counting import countings_of

_COLUMNS = ["n", "labelled", "coverage", "risk", "risk_low", "risk_high", "wrong"]


def labelled_sample(X: Table, y: Any, weights: Array, groups: Any) -> Sample | None:
    """Return the rows that have a label and a weight, or None if there are none."""
    if y is None:
        return None
    is_labelled = ~pd.isna(np.asarray(y, object)).ravel()
    if len(is_labelled) == len(weights):  # any other length gets its usual error
        weights = weights * is_labelled
    if not weights.any():
        return None
    sample = check_sample(X, y, weights, groups, target=None)
    y = sample.y
    # The gaps may have made objects of all the labels.
    y = pd.Series(y).infer_objects().to_numpy() if np.ndim(y) == 1 else y
    return find_copies(replace(sample, y=y))


def subgroup_report(
    labelled: Sample | None, losses: Array, accepted: Array, weights: Array, by: Any
) -> pd.DataFrame:
    """The losses are those of the labelled rows. All else is for every row."""
    subgroups = {} if by is None else _subgroups(by, len(accepted))
    if "all" in subgroups:
        raise ValueError("by has the value 'all', which names the total. Rename it.")
    subgroups["all"] = np.arange(len(accepted))
    rows = pd.DataFrame({"accepted": accepted, "weight": weights})
    rows[["loss", "draw"]] = np.nan
    if labelled is not None:
        rows.loc[labelled.positions, "loss"] = losses
        rows.loc[labelled.positions, "draw"] = countings_of(labelled)[0].draws
    binary = bool(np.isin(losses, (0, 1)).all())
    summaries = [_summary(rows.iloc[each], binary) for each in subgroups.values()]
    names = pd.Index(list(subgroups), dtype=object, name=getattr(by, "name", None))
    table = pd.DataFrame(summaries, names, _COLUMNS)
    all_labelled = len(losses) == np.count_nonzero(weights)
    return table.drop(columns="labelled") if all_labelled else table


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
    labelled = rows.dropna()
    head = len(rows), len(labelled), _coverage(rows)
    kept = labelled[labelled["accepted"]]
    if kept.empty:
        return *head, np.nan, np.nan, np.nan, _coverage(labelled)
    risk = np.average(kept["loss"], weights=kept["weight"])
    # Only whole draws are independent, so the interval comes from their mean losses.
    draws = pd.factorize(kept["draw"])[0]
    weights = np.bincount(draws, kept["weight"])
    losses = np.bincount(draws, kept["weight"] * kept["loss"]) / weights
    interval = _binomial_interval if binary else _mean_interval
    return *head, risk, *interval(risk, losses, weights), risk * _coverage(labelled)


def _coverage(rows: pd.DataFrame) -> float:
    total = rows["weight"].sum()
    return rows["weight"] @ rows["accepted"] / total if total else np.nan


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
