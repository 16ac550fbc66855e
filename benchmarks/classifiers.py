"""The area under the risk-coverage curve of classifiers, each by its own margin."""

import joblib
import numpy as np
import pandas as pd
from real_data import CLASSIFICATION, encoded, geometric_mean, split
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from timing import report

from werm import WeightedERMClassifier
from werm.selective import augrc, aurc


def models(seed):
    forest = RandomForestClassifier(
        min_samples_leaf=3, max_features=0.5, random_state=seed
    )
    trees = ExtraTreesClassifier(
        criterion="entropy", min_samples_leaf=2, max_features=0.7, random_state=seed
    )
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.04,
        max_iter=130,
        max_leaf_nodes=12,
        min_samples_leaf=5,
        l2_regularization=5,
        max_features=0.3,
        random_state=seed,
    )
    members = [
        ("boosting", boosting),
        ("trees", trees),
        ("linear", LogisticRegression(max_iter=1000)),
    ]
    return {
        "forest": encoded(forest),
        "ensemble": encoded(
            VotingClassifier(members, voting="soft", weights=[3, 2, 1])
        ),
        "WeightedERMClassifier": WeightedERMClassifier(random_state=seed),
    }


def measure(table, seed):
    X, y, X_test, y_test = split(table, seed)
    rows = []
    for name, model in models(seed).items():
        wrong = model.fit(X, y).predict(X_test) != y_test
        if hasattr(model, "score_samples"):
            margin = model.score_samples(X_test)
        else:
            margin = np.diff(np.sort(model.predict_proba(X_test))[:, -2:])[:, 0]
        areas = {"AURC": aurc(wrong, margin), "AUGRC": augrc(wrong, margin)}
        rows.append({"method": name, "table": table[1], **areas})
    return rows


if __name__ == "__main__":
    tasks = (
        joblib.delayed(measure)(table, seed)
        for table in CLASSIFICATION
        for seed in range(3)
    )
    rows = [row for rows in joblib.Parallel(n_jobs=-1)(tasks) for row in rows]
    means = pd.DataFrame(rows).groupby(["table", "method"], sort=False).mean().unstack()
    for area in ("AURC", "AUGRC"):
        ratios = means[area].div(means[area, "forest"], axis=0).drop(columns="forest")
        summary = {
            "geometric mean": ratios.apply(geometric_mean),
            "median": ratios.median(),
            "wins": (ratios < 1).sum(),
        }
        ratios_and_summary = pd.concat([ratios, pd.DataFrame(summary).T])
        print(f"{area} over the forest's\n{ratios_and_summary.round(3)}")
        if area == "AURC":
            report("the ensemble", geometric_mean(ratios["ensemble"]), at_most=0.93)
