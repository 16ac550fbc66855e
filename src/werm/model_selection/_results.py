"""The table of a search's results."""

from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning

from werm._inputs.types import Array
from werm._inputs.warning import WermWarning, warn
from werm.model_selection._criteria import vfold_penalty
from werm.model_selection._evaluation import Outcome


class _CandidateFailedWarning(WermWarning, FitFailedWarning):
    """Filters for either category catch it."""


def tabulate(
    grid: list[dict[str, Any]],
    outcomes: list[list[Outcome]],
    sizes: list[float],
    overpenalty: float | None,
) -> dict[str, Any]:
    """Return ``cv_results_``. An ``overpenalty`` of None means plain V-fold."""
    results: dict[str, Any] = {"params": grid}
    for index, params in enumerate(grid):
        for name, value in params.items():
            empty = np.ma.masked_all(len(grid), dtype=object)
            results.setdefault(f"param_{name}", empty)[index] = value

    def summarise(name: str) -> Array:
        by_fold = np.array(
            [[getattr(each, name) for each in row[: len(sizes)]] for row in outcomes]
        )
        if name.endswith("score"):
            results.update({f"split{j}_{name}": s for j, s in enumerate(by_fold.T)})
        results[f"mean_{name}"] = by_fold.mean(axis=1)
        results[f"std_{name}"] = by_fold.std(axis=1)
        return by_fold

    # An infinite score gives NaN here, and that is reported as a failure.
    with np.errstate(invalid="ignore"):
        summarise("fit_time")
        summarise("score_time")
        test = summarise("test_score")
        results["criterion_score"] = results["mean_test_score"]
        if overpenalty is not None:
            empirical = np.array([row[-1].train_score for row in outcomes])
            results["empirical_score"] = empirical
            penalty = vfold_penalty(summarise("train_score"), test, fold_sizes=sizes)
            results["criterion_score"] = empirical + overpenalty * penalty
    results["rank_test_score"] = _ranks(results["mean_test_score"])
    results["rank_criterion_score"] = _ranks(results["criterion_score"])
    return results


def _ranks(scores: Array) -> Array:
    losses = np.where(np.isfinite(scores), -scores, np.inf)
    return rankdata(losses, "min").astype(np.int32)


def report_failures(results: dict[str, Any], outcomes: list[list[Outcome]]) -> None:
    failed = np.flatnonzero(~np.isfinite(results["criterion_score"]))
    if not len(failed):
        return
    errors = (outcome.error for outcome in outcomes[failed[0]] if outcome.error)
    cause = next(errors, "its score is NaN or infinite")
    message = (
        f"{len(failed)} of {len(outcomes)} candidates failed and cannot win. "
        f"The first is {results['params'][failed[0]]}: {cause}"
    )
    if len(failed) == len(outcomes):
        raise ValueError(message)
    warn(message, _CandidateFailedWarning)
