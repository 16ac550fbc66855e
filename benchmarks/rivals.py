"""The strongest alternatives that a user has, run as a careful user would run them.

Each maps (X, y, X_test, seed) to predictions and confidences, on one thread. Each
booster is the mean of five fold models that stop early on their held-out folds.
"""

import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor, early_stopping
from ngboost import NGBRegressor
from real_data import encoder, split
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

LARGE_FROM = 5000
PATIENCE = 30


def one_hot(X, X_test):
    columns = encoder().fit(X)
    return columns.transform(X), columns.transform(X_test)


def as_categories(X, X_test):
    text = X.select_dtypes(exclude=["number", "bool"])
    types = {name: pd.Categorical(column).dtype for name, column in text.items()}
    return X.astype(types), X_test.astype(types)


def folds(y, seed):
    return KFold(5, shuffle=True, random_state=seed).split(y)


def forest(X, y, X_test, seed):
    X, X_test = one_hot(X, X_test)
    model = RandomForestRegressor(
        min_samples_leaf=3, max_features=0.5, random_state=seed
    )
    by_tree = np.array([tree.predict(X_test) for tree in model.fit(X, y).estimators_])
    return by_tree.mean(axis=0), -by_tree.std(axis=0)


def lightgbm_model(n_rows, seed, **settings):
    leaves, rate = (63, 0.08) if n_rows >= LARGE_FROM else (15, 0.05)
    return LGBMRegressor(
        n_estimators=2000,
        num_leaves=leaves,
        learning_rate=rate,
        colsample_bytree=0.7,
        min_child_samples=10,
        verbose=-1,
        n_jobs=1,
        random_state=seed,
    ).set_params(**settings)


def stopped_lightgbm(X, y, X_test, seed, **settings):
    """Return out-of-fold predictions, test predictions, and the mean tree count."""
    held_out, on_test, lengths = np.empty(len(y)), [], []
    for train, test in folds(y, seed):
        model = lightgbm_model(len(y), seed, **settings).fit(
            X.iloc[train],
            y[train],
            eval_X=X.iloc[test],
            eval_y=y[test],
            callbacks=[early_stopping(PATIENCE, verbose=False)],
        )
        held_out[test] = model.predict(X.iloc[test])
        on_test.append(model.predict(X_test))
        lengths.append(model.best_iteration_)
    return held_out, np.mean(on_test, axis=0), round(np.mean(lengths))


def lightgbm(X, y, X_test, seed):
    X, X_test = as_categories(X, X_test)
    held_out, prediction, _ = stopped_lightgbm(X, y, X_test, seed)
    X, X_test = X.assign(predicted=held_out), X_test.assign(predicted=prediction)
    sizes = np.abs(y - held_out)
    # Gamma loss diverges here.
    _, size, _ = stopped_lightgbm(
        X, sizes / sizes.mean(), X_test, seed, objective="poisson"
    )
    return prediction, -size


def mean_of_normals(fit_fold, y, seed):
    """Average the folds' means and variances. Their losses work best near unit y."""
    standard = (y - y.mean()) / y.std()
    mean, variance = np.mean([fit_fold(standard, *f) for f in folds(y, seed)], axis=0)
    return y.mean() + y.std() * mean, -variance


def catboost(X, y, X_test, seed):
    text = list(X.select_dtypes(exclude=["number", "bool"]))
    X, X_test = (each.astype(dict.fromkeys(text, str)) for each in (X, X_test))
    depth, rate = (8, 0.12) if len(y) >= LARGE_FROM else (6, 0.05)

    def fit_fold(y, train, test):
        model = CatBoostRegressor(
            loss_function="RMSEWithUncertainty",
            depth=depth,
            learning_rate=rate,
            early_stopping_rounds=PATIENCE,
            cat_features=text,
            random_seed=seed,
            thread_count=1,
            verbose=0,
            allow_writing_files=False,
        )
        model.fit(X.iloc[train], y[train], eval_set=(X.iloc[test], y[test]))
        return model.predict(X_test).T

    return mean_of_normals(fit_fold, y, seed)


def ngboost(X, y, X_test, seed):
    X, X_test = one_hot(X, X_test)
    # Its default trees of depth 3 are far too small for a large table.
    large = len(y) >= LARGE_FROM
    tree = (
        lightgbm_model(
            len(y), seed, n_estimators=1, learning_rate=1, colsample_bytree=1
        )
        if large
        else DecisionTreeRegressor(max_depth=3, random_state=seed)
    )

    def fit_fold(y, train, test):
        model = NGBRegressor(
            Base=tree,
            n_estimators=1000,
            learning_rate=0.08 if large else 0.05,
            random_state=seed,
            verbose=False,
        )
        model.fit(X[train], y[train], X[test], y[test], early_stopping_rounds=PATIENCE)
        normal = model.pred_dist(X_test, max_iter=model.best_val_loss_itr + 1)
        return normal.loc, normal.scale**2

    return mean_of_normals(fit_fold, y, seed)


RIVALS = {
    "forest": forest,
    "LightGBM": lightgbm,
    "CatBoost": catboost,
    "NGBoost": ngboost,
}


def run(name, table, seed, size):
    """Return a rival's predictions, its confidences and its CPU seconds."""
    X, y, X_test, _ = split(table, seed, *size)
    start = time.process_time()
    return *RIVALS[name](X, y, X_test, seed), time.process_time() - start


# The rivals take over an hour in all, so `make clean` alone has them run again.
remembered = joblib.Memory(Path(__file__).parents[1] / "_build", verbose=0).cache(run)
