"""Figures 1b and 2c of the paper: selective risk against f*, at n = 20,000."""

import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold, published
from sklearn.linear_model import LogisticRegression

from werm import InverseVariance, Margin, WeightedERMClassifier, WeightedERMRegressor
from werm.dgp import NoisyMixture, SineRegression
from werm.experiments import replicate
from werm.learners import TorchMLPClassifier, TorchMLPRegressor

COVERAGES = np.arange(1, 10) / 10


def regression(rng, refit_last_layer=False):
    """By gradient steps alone, the curves part as the published ones do."""
    learner = TorchMLPRegressor(refit_last_layer=refit_last_layer)
    variance = InverseVariance(TorchMLPRegressor(loss="gamma"))
    model = WeightedERMRegressor(learner, variance, clip=None)
    return risks(model, SineRegression(), rng)


def solved_regression(rng):
    """The control: solving for the last layer removes the gain."""
    return regression(rng, refit_last_layer=True)


def classification(rng):
    model = WeightedERMClassifier(LogisticRegression(), Margin(TorchMLPClassifier()))
    return risks(model, NoisyMixture(), rng)


def risks(model, process, rng):
    """Take the cut-offs on a validation set, as the paper does."""
    X, y = process.sample(20_000, rng)
    (X_validation, _), (X_test, _) = (process.sample(n, rng) for n in (5000, 2000))
    model.set_params(weight_fit="same", random_state=rng).fit(X, y)
    cuts = np.quantile(model.weight_model_.predict(X_validation), 1 - COVERAGES)
    kept = model.weight_model_.predict(X_test) >= cuts[:, np.newaxis]
    table = pd.DataFrame({"coverage": COVERAGES})
    for name, fit in [("erm", model.erm_estimator_), ("weighted", model)]:
        # On labels 0 and 1, squared error is disagreement.
        losses = (fit.predict(X_test) - process.bayes(X_test)) ** 2
        table[name] = kept @ losses / kept.sum(axis=1)
    return table


def mean_risks(experiment, n_runs=40):
    runs = replicate(experiment, n_runs, n_jobs=-1, random_state=0)
    runs["wins"] = runs["weighted"] < runs["erm"]
    return runs.groupby("coverage").agg(
        {"erm": "mean", "weighted": "mean", "wins": "sum"}
    )


def figure_1():
    steps, solved = mean_risks(regression), mean_risks(solved_regression)
    print(steps, solved, sep="\n")
    hold("ERM at 0.5", steps["erm"][0.5], published("| Figure 1, ERM |", cell=1), 0.002)
    hold(
        "weighted at 0.5",
        steps["weighted"][0.5],
        published("| Figure 1, weighted |", cell=1),
        0.0005,
    )
    hold("the fewest wins", steps["wins"].min(), published("wins at least"), 2)
    hold(
        "solved ERM at 0.5",
        solved["erm"][0.5],
        published("| last layer solved, ERM |", cell=1),
        0.0001,
    )
    hold(
        "solved and weighted at 0.5",
        solved["weighted"][0.5],
        published("| last layer solved, weighted |", cell=1),
        0.0001,
    )
    hold(
        "solved, the worst coverage",
        solved["weighted"].max(),
        published("| last layer solved, weighted |", cell=2),
        0.0004,
    )


def figure_2():
    print(means := mean_risks(classification))
    hold(
        "the worst coverage",
        means["weighted"].max(),
        published("over those coverages is"),
        0.0011,
    )


if __name__ == "__main__":
    figure_1()
    figure_2()
    fail_on_a_miss()
