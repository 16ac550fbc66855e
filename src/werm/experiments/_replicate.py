"""Repeating a simulation over seeds."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from werm._fitting.parallel import parallel_map, progress_bar
from werm._inputs.arguments import check_count, draw_seed
from werm._inputs.types import Seed


def replicate(
    simulation: Callable[..., Any],
    n_runs: int = 10,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Run a simulation many times, and stack the results.

    Parameters
    ----------
    simulation : callable
        Called as ``simulation(rng, **setting)`` with a fresh NumPy ``Generator``.
        Returns a dict for one row, or a list of dicts or a DataFrame for several.
    n_runs : int, default=10
        Runs for each setting. Every run of every setting has its own random stream,
        which stays the same if ``n_runs`` grows.
    grid : dict of lists, default=None
        Settings to try, in every combination.
    n_jobs : int, default=None
        Runs at once, through joblib. It does not change the result.
    random_state : int, Generator or RandomState, default=None
        Seeds all the streams.
    progress : bool, default=None
        Show a progress bar. None shows one on a terminal only, so none ends up in a
        log or a built page.

    Returns
    -------
    DataFrame
        A column "run", one for each setting, and those of the simulation.

    See Also
    --------
    werm.experiments.fit_rate : Fits a rate to repeated runs.
    werm.plotting.plot_replicates : Draws the runs.

    Examples
    --------
    >>> from werm.experiments import replicate
    >>> def sample_mean(rng, n):
    ...     return {"mean": rng.normal(size=n).mean()}
    >>> runs = replicate(sample_mean, 100, grid={"n": [4, 100]}, random_state=0)
    >>> runs.groupby("n")["mean"].std().round(1).tolist()
    [0.5, 0.1]
    """
    check_count(n_runs, "n_runs")
    seed = draw_seed(random_state)
    tasks = [
        (np.random.SeedSequence(seed, spawn_key=(number, run)), run, setting)
        for number, setting in enumerate(ParameterGrid(dict(grid or {})))
        for run in range(n_runs)
    ]
    hidden = None if progress is None else not progress
    results = parallel_map(partial(_run, simulation), tasks, n_jobs, lazy=True)
    with progress_bar(results, total=len(tasks), disable=hidden) as finished:
        return pd.DataFrame([row for rows in finished for row in rows])


def _run(
    simulation: Callable[..., Any],
    seed: np.random.SeedSequence,
    run: int,
    setting: dict[str, Any],
) -> list[dict[str, Any]]:
    result = simulation(np.random.default_rng(seed), **setting)
    if isinstance(result, pd.DataFrame):
        result = result.to_dict("records")
    rows = result if isinstance(result, list) else [result]
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError(
            "simulation must return a dict, a list of dicts or a DataFrame; "
            f"got {type(result).__name__}."
        )
    labels = {"run": run, **setting}
    if taken := {name for row in rows for name in row if name in labels}:
        raise ValueError(
            f"simulation returns {sorted(taken)}, which replicate adds itself."
        )
    return [{**labels, **row} for row in rows]
