"""The variance and coverage of a random treatment's effect, with learned weights."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from real_data import HELD_BACK, TUNED_ON, geometric_mean, split
from sklearn.model_selection import KFold, cross_val_predict
from timing import report
from versus import summary

from werm import InverseScale, WermWarning
from werm.learners import BoostedRegressor
from werm.weights import learn_weights


def measure(table, n_assignments=300):
    """With no effect, y does not depend on the treatment, so one fit serves all."""
    X, y, _, _ = split(table, 0, n_train=3000)
    folds = KFold(5, shuffle=True, random_state=0)
    prediction = cross_val_predict(BoostedRegressor(), X, y, cv=folds)
    inputs = X.assign(prediction=prediction)
    with warnings.catch_warnings(action="ignore", category=WermWarning):
        weights = learn_weights(InverseScale(), inputs, y - prediction, cv=folds) ** 2

    rng, runs = np.random.default_rng(0), []
    for _ in range(n_assignments):
        design = np.column_stack(
            [rng.random(len(y)) < 0.5, np.ones(len(y)), prediction]
        )
        fits = [sm.WLS(y, design, each).fit(cov_type="HC3") for each in (1.0, weights)]
        runs.append([(fit.params[0] ** 2, fit.pvalues[0] > 0.05) for fit in fits])
    (plain, plain_covers), (weighted, covers) = np.mean(runs, axis=0)
    return {
        "rows": len(y),
        "ratio": weighted / plain,
        "covers": covers,
        "OLS covers": plain_covers,
    }


if __name__ == "__main__":
    results = pd.DataFrame(
        {table[1]: measure(table) for table in TUNED_ON + HELD_BACK}
    ).T
    print(results.round(3).to_string())
    print(summary(results["ratio"], TUNED_ON))
    for name, part in [
        ("tuned on", results[: len(TUNED_ON)]),
        ("held back", results[len(TUNED_ON) :]),
    ]:
        report(f"{name}, variance ratio", geometric_mean(part["ratio"]), at_most=0.5)
        report(f"{name}, coverage", part["covers"].mean(), at_least=0.93)
        report("the same", part["covers"].mean(), at_most=0.97)
