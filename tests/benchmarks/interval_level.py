"""How often the 95% intervals of `compare` cover the fitted models' true ratio."""

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import GammaRegressor, Ridge
from sklearn.model_selection import KFold

from werm import InverseVariance, WeightedERMRegressor
from werm.dgp import LocationScale
from werm.experiments import compare, replicate
from werm.selective import selective_risk

COVERAGES = [0.1, 0.3, 0.5, 1.0]
GRID = np.linspace(0, 1, 2000)[:, np.newaxis]


def interval_covers(rng, slope, weight_fit="same"):
    process = LocationScale(min_scale=0.3, slope=slope)
    X, y = process.sample(1000, rng)
    variance = InverseVariance(GammaRegressor(alpha=0, solver="newton-cholesky"))
    model = WeightedERMRegressor(
        Ridge(), variance, weight_fit=weight_fit, random_state=0
    )
    table = compare(model, X, y, coverages=COVERAGES, cv=KFold(5), random_state=rng)

    # The noise is known, so each fold's true risk needs no test sample.
    fits = [clone(model).fit(X[train], y[train]) for train, _ in KFold(5).split(X)]
    confidence = np.concatenate([fit.score_samples(GRID) for fit in fits])

    def true_risk(models):
        errors = np.array([each.predict(GRID) for each in models]) - process.bayes(GRID)
        losses = errors**2 + process.scale(GRID) ** 2
        return selective_risk(losses.ravel(), confidence, COVERAGES)

    truth = true_risk(fits) / true_risk([fit.erm_estimator_ for fit in fits])
    covered = (table["ratio_low"] <= truth) & (truth <= table["ratio_high"])
    return table[["coverage"]].assign(covered=covered)


if __name__ == "__main__":
    grid = {"slope": [0.0, 2.0], "weight_fit": ["cross"]}
    runs = replicate(interval_covers, 400, grid=grid, n_jobs=-1, random_state=0)
    print("Share of intervals that cover; slope 0 is homoscedastic")
    print(runs.pivot_table("covered", "slope", "coverage").round(3))
