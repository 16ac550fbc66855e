"""How often the 95% intervals of `compare` cover the fitted models' true ratio."""

import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold, published, published_row
from scipy import signal, stats
from sklearn.linear_model import GammaRegressor, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit

from werm import InverseVariance, WeightedERMRegressor
from werm.dgp import LocationScale
from werm.experiments import compare, replicate
from werm.selective import selective_risk

COVERAGES = [0.1, 0.3, 0.5, 0.7, 1.0]
GRID = np.linspace(0, 1, 2000)[:, np.newaxis]


def covers(process, X, y, rng, inner_folds, **settings):
    true_risks = []

    class Watched(WeightedERMRegressor):
        """The noise is known, so each fold's true risks need no test sample."""

        def fit(self, X, y, time=None):
            confidence = super().fit(X, y, time=time).score_samples(GRID)
            for fit in (self.erm_estimator_, self):
                errors = fit.predict(GRID) - process.bayes(GRID)
                losses = errors**2 + process.scale(GRID) ** 2
                true_risks.append(selective_risk(losses, confidence, COVERAGES))
            return self

    variance = InverseVariance(GammaRegressor(alpha=0, solver="newton-cholesky"))
    model = Watched(Ridge(), variance, cv=inner_folds)
    table = compare(model, X, y, coverages=COVERAGES, random_state=rng, **settings)
    truth = sum(true_risks[1::2]) / sum(true_risks[::2])
    covered = (table["ratio_low"] <= truth) & (truth <= table["ratio_high"])
    return table[["coverage"]].assign(covered=covered)


def interval_covers(rng, slope, inner_folds=5):
    process = LocationScale(min_scale=0.3, slope=slope)
    return covers(process, *process.sample(1000, rng), rng, inner_folds, cv=KFold(5))


def forward_interval_covers(rng, block, inner_folds=5):
    """The feature and the noise each keep 0.8 of their last value."""
    process, shocks = (
        LocationScale(min_scale=0.3, slope=2.0),
        rng.normal(size=(2, 2050)),
    )
    drift, noise = signal.lfilter([0.6], [1, -0.8], shocks)[:, 50:]
    X = stats.norm.cdf(drift)[:, np.newaxis]
    y = process.bayes(X) + process.scale(X) * noise
    return covers(process, X, y, rng, inner_folds, cv=TimeSeriesSplit(3), block=block)


def panel_interval_covers(rng, n_months, told):
    """Each month gives 30 shops one feature and one shock, beside their own."""
    process, month = (
        LocationScale(min_scale=0.3, slope=2.0),
        np.arange(n_months).repeat(30),
    )
    shared, own = (
        rng.normal(size=(2, n_months))[:, month],
        rng.normal(size=(2, len(month))),
    )
    feature, noise = (shared + own) / np.sqrt(2)
    X = stats.norm.cdf(feature)[:, np.newaxis]
    y = process.bayes(X) + process.scale(X) * noise
    layout = {"time": month} if told else {"block": 1}
    return covers(process, X, y, rng, 3, cv=TimeSeriesSplit(3), **layout)


if __name__ == "__main__":
    grid = {"slope": [0.0, 2.0]}
    runs = replicate(interval_covers, 400, grid=grid, n_jobs=-1, random_state=0)
    print("Share of intervals that cover; slope 0 is homoscedastic")
    print(shares := runs.pivot_table("covered", "slope", "coverage").round(3))
    hold(
        "the lowest share",
        shares.min(axis=None),
        published("| uneven noise |", cell=1),
        0.025,
    )
    grid = {"block": [1, None]}
    runs = replicate(forward_interval_covers, 300, grid=grid, n_jobs=-1, random_state=0)
    print("Forward folds on autocorrelated rows")
    shares = runs.fillna("default").pivot_table("covered", "block", "coverage").round(3)
    print(shares)
    hold(
        "the lowest share, in blocks",
        shares.loc["default"].min(),
        published("in blocks of the default length |"),
        0.025,
    )
    grid = [{"n_months": [16, 48], "told": [True]}, {"n_months": [48], "told": [False]}]
    runs = pd.concat(
        replicate(panel_interval_covers, 200, grid=each, n_jobs=-1, random_state=0)
        for each in grid
    )
    shares = runs.pivot_table("covered", ["told", "n_months"], "coverage").round(3)
    print(f"Panels\n{shares}")
    for n_months, figures in [
        (48, published_row("a panel of 48 months, with `time` |", 5)),
        (16, published_row("a panel of 16 months, with `time` |", 5)),
    ]:
        lowest = shares.loc[True, n_months].min()
        hold(f"the lowest share, {n_months} months", lowest, min(figures), 0.03)
    fail_on_a_miss()
