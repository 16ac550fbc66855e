"""Measuring the stack and its rivals on the same splits, on one thread."""

import time
import warnings
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import pandas as pd
from autogluon_rival import autogluon
from real_data import geometric_mean, split
from rivals import RIVALS, remembered, run
from threadpoolctl import threadpool_limits

from werm import BlendedERMRegressor, StackedERMRegressor, WermWarning
from werm.selective import selective_risk

COVERAGES = [0.1, 0.3, 0.5, 1.0]
OURS = {"stack": StackedERMRegressor, "blend": BlendedERMRegressor}


def saved_megabytes(model):
    with TemporaryDirectory() as folder:
        (path,) = joblib.dump(model, Path(folder, "model"), compress=3)
        return Path(path).stat().st_size / 1e6


def measure(method, table, seed, size, peer, with_autogluon=False):
    """Yield each fit's risks, and the CPU time to fit, predict and rank."""
    X, y, X_test, y_test = split(table, seed, *size)

    def row(method, prediction, confidence, **more):
        risks = selective_risk((prediction - y_test) ** 2, confidence, COVERAGES)
        labels = {"table": table[1], "method": method, "rows": len(y)}
        return labels | dict(zip(COVERAGES, risks, strict=True)) | more

    if method in RIVALS:
        *outputs, seconds = (run if method == peer else remembered)(
            method, table, seed, size
        )
        yield row(method, *outputs, seconds=seconds)
        return
    start = time.process_time()
    with warnings.catch_warnings(action="ignore", category=WermWarning):
        model = OURS[method](random_state=seed).fit(X, y)
    prediction, confidence = model.predict(X_test, return_confidence=True)
    seconds = time.process_time() - start
    megabytes = saved_megabytes(model) if seed == 0 else None
    if method == "stack":
        print(
            table[1],
            "effects:",
            model.effects_["strength"].round(2).to_dict(),
            flush=True,
        )
    yield row(method, prediction, confidence, seconds=seconds, MB=megabytes)
    if method == "stack" and with_autogluon:
        # It has no confidence of its own, so it gets ours.
        theirs, seconds, _ = autogluon(table, seed, size)
        yield row("AutoGluon", theirs, confidence, seconds=seconds)
    if method == "stack":
        yield row("plain stack", model.erm_estimator_.predict(X_test), confidence)


def mean_results(methods, tables, n_seeds, size, peer, with_autogluon=False):
    """Return means by method and table. The ``peer`` is timed afresh, beside ours."""
    libraries = ["scikit-learn", "lightgbm", "catboost", "ngboost"]
    print({name: version(name) for name in libraries}, flush=True)
    with threadpool_limits(1):
        rows = [
            row
            for table in tables
            for seed in range(n_seeds)
            for method in methods
            for row in measure(method, table, seed, size, peer, with_autogluon)
        ]
    return pd.DataFrame(rows).groupby(["method", "table"], sort=False).mean()


def best_of(means, rivals):
    return means.loc[list(rivals)].groupby("table", sort=False).min()


def summary(ratios, tuned_on):
    tuned = ratios.index.isin([table[1] for table in tuned_on])
    parts = {"all": ratios, "tuned on": ratios[tuned], "held back": ratios[~tuned]}
    return " | ".join(
        f"{name}: {geometric_mean(part):.3f}, median {part.median():.2f}, "
        f"{(part < 1).sum()} of {len(part)} won"
        for name, part in parts.items()
    )


def print_comparisons(means, tuned_on):
    rivals = means.index.unique("method").intersection([*RIVALS, "AutoGluon"])
    stack, best = means.loc["stack"], best_of(means, rivals)
    for coverage in (0.3, 1.0):
        print(f"Over each table's best rival, at coverage {coverage}:")
        each = means[coverage].unstack("method").div(best[coverage], axis=0)
        print(each.assign(rows=stack["rows"]).round(2).to_string())
    others = {"the best rival": best} | {
        name: means.loc[name] for name in means.index.unique("method").drop("stack")
    }
    for name, other in others.items():
        for column in [0.1, 0.3, 1.0, "seconds"]:
            if (ratios := (stack / other)[column]).notna().all():
                print(f"stack over {name}, {column}: {summary(ratios, tuned_on)}")
