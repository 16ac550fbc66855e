"""Figures 1b and 2c of the paper: selective risk against f*, at n = 20,000."""

import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold
from sklearn.linear_model import LogisticRegression

from werm import InverseVariance, Margin, WeightedERMClassifier, WeightedERMRegressor
from werm.dgp import NoisyMixture, SineRegression
from werm.experiments import replicate
from werm.learners import TorchMLPClassifier, TorchMLPRegressor

COVERAGES = np.arange(1, 10) / 10
PUBLISHED = {"regression": 0.0017, "classification": 0.0044}


def regression(rng):
    variance = InverseVariance(TorchMLPRegressor(loss="gamma"))
    model = WeightedERMRegressor(TorchMLPRegressor(), variance, clip=None)
    return risks(model, SineRegression(), rng)


def half_trained_regression(rng):
    """Stop the network early. Only then do the curves part as the published ones do."""
    learner = TorchMLPRegressor(n_steps=100, refit_last_layer=False)
    variance = InverseVariance(TorchMLPRegressor(loss="gamma", n_steps=100))
    model = WeightedERMRegressor(learner, variance, clip=None)
    return risks(model, SineRegression(), rng)


def classification(rng):
    model = WeightedERMClassifier(LogisticRegression(), Margin(TorchMLPClassifier()))
    return risks(model, NoisyMixture(), rng)


def risks(model, process, rng):
    """Take the cut-offs on a validation set, as the paper does."""
    X, y = process.sample(20_000, rng)
    (X_validation, _), (X_test, _) = (process.sample(n, rng) for n in (5000, 2000))
    model.set_params(weight_fit="same", random_state=rng).fit(X, y)
    cuts = np.quantile(model.score_samples(X_validation), 1 - COVERAGES)
    kept = model.score_samples(X_test) >= cuts[:, np.newaxis]
    table = pd.DataFrame({"coverage": COVERAGES})
    for name, fit in [("erm", model.erm_estimator_), ("weighted", model)]:
        # On labels 0 and 1, squared error is disagreement.
        losses = (fit.predict(X_test) - process.bayes(X_test)) ** 2
        table[name] = kept @ losses / kept.sum(axis=1)
    return table


if __name__ == "__main__":
    for experiment in (regression, half_trained_regression, classification):
        runs = replicate(experiment, 10, random_state=0)
        print(experiment.__name__)
        print(means := runs.groupby("coverage")[["erm", "weighted"]].mean().round(5))
        if published := PUBLISHED.get(experiment.__name__):
            hold(
                "the worst coverage", means["weighted"].max(), published, published / 4
            )
    fail_on_a_miss()
