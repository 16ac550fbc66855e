"""Blended and weighted squared error over ERM's, on the same rows of real tables."""

import joblib
import numpy as np
import pandas as pd
from real_data import REGRESSION, UNSEEN, encoded, geometric_mean, splits
from sklearn.linear_model import Ridge
from timing import report

from werm import BlendedERMRegressor
from werm.learners import BoostedRegressor
from werm.selective import selective_risk

COVERAGES = [0.1, 0.3, 0.5, 1.0]
LEARNERS = {
    "Ridge": (encoded(Ridge()), 0.75),
    "default boosting": (None, 0.90),
    # A control, since the ratio depends on the baseline as much as on the weights.
    "boosting with scikit-learn's settings": (
        BoostedRegressor(learning_rate=0.1, max_leaf_nodes=31, min_samples_leaf=20),
        0.90,
    ),
}


def ratios(learner, table, n_splits):
    risks = np.zeros((3, len(COVERAGES)))
    for seed, X, X_test, y, y_test in splits(*table, n_splits):
        model = BlendedERMRegressor(learner, random_state=seed).fit(X, y)
        confidence = model.score_samples(X_test)
        risks += [
            selective_risk((fit.predict(X_test) - y_test) ** 2, confidence, COVERAGES)
            for fit in (model.erm_estimator_, model, model.estimator_)
        ]
    return risks[1:] / risks[0]


if __name__ == "__main__":
    for title, tables, n_splits in [("", REGRESSION, 8), ("other tables, ", UNSEEN, 4)]:
        for name, (learner, target) in LEARNERS.items():
            tasks = (
                joblib.delayed(ratios)(learner, table, n_splits) for table in tables
            )
            names = [table[1] for table in tables]
            both = np.array(joblib.Parallel(n_jobs=-1)(tasks))
            result, unblended = (
                pd.DataFrame(both[:, k], names, COVERAGES) for k in (0, 1)
            )
            result.loc["geometric mean"] = result.apply(geometric_mean)
            print(f"{title}{name}\n{result.round(3)}")
            print("unblended:", unblended.apply(geometric_mean).round(3).to_dict())
            if tables is REGRESSION:
                report("mean at 0.3", result.loc["geometric mean", 0.3], at_most=target)
            report("worst ratio", result.max(axis=None), at_most=1.03)
