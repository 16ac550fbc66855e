"""The variance and coverage of a random treatment's effect, with learned weights."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from joblib import Parallel, delayed
from real_data import HELD_BACK, TUNED_ON, geometric_mean, split
from sklearn.model_selection import KFold, cross_val_predict
from timing import report
from versus import summary

from werm import InverseScale, WermWarning
from werm.learners import BoostedRegressor
from werm.weights import learn_weights


def prepare(X, y):
    folds = KFold(5, shuffle=True, random_state=0)
    prediction = cross_val_predict(BoostedRegressor(), X, y, cv=folds)
    inputs = X.assign(prediction=prediction)
    with warnings.catch_warnings(action="ignore", category=WermWarning):
        weights = learn_weights(InverseScale(), inputs, y - prediction, cv=folds) ** 2
    return prediction, weights


def measure(table, effect=0.0, n_assignments=300):
    """The effect is in standard deviations of y."""
    X, untreated, _, _ = split(table, 0, n_train=3000)
    rng, runs, effect = np.random.default_rng(0), [], effect * untreated.std()
    for run in range(n_assignments):
        treated = rng.random(len(X)) < 0.5
        y = untreated + effect * treated
        if effect or run == 0:  # with no effect y stays the same, so one fit serves all
            prediction, weights = prepare(X, y)
        design = np.column_stack([treated, np.ones(len(y)), prediction])
        fits = [sm.WLS(y, design, each).fit(cov_type="HC3") for each in (1.0, weights)]
        found = [(fit.params[0], *fit.conf_int()[0]) for fit in fits]
        runs.append([((b - effect) ** 2, lo < effect < hi) for b, lo, hi in found])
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

    # A real effect enters y, so the prediction and the weights then see the coins.
    (houses,) = (table for table in TUNED_ON if table[1] == "SaratogaHouses")
    effects = [0.0, 0.25, 1.0]
    found = Parallel(n_jobs=-1)(delayed(measure)(houses, each) for each in effects)
    print(pd.DataFrame(found, pd.Index(effects, name="effect")).round(3).to_string())
