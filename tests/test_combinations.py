"""Every pair of a kind of column, learner, wrapper, fold, trainer and table.

A fit on the table as a user has it must equal the fit on one that was typed by hand, or
else raise the documented error. The column is all that y depends on.
"""

from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

from werm import (
    BlendedERMRegressor,
    InverseScale,
    InverseVariance,
    StackedERMRegressor,
    WeightedERMRegressor,
)
from werm.learners import BoostedRegressor
from werm.model_selection import VFoldSearchCV

pytestmark = [
    pytest.mark.filterwarnings("error::werm.WermWarning"),
    pytest.mark.filterwarnings("ignore:X does not have valid feature names"),
]

RNG = np.random.default_rng(0)
N_ROWS = 240
LEVEL = RNG.integers(24, size=N_ROWS)
Y = 3.0 * (LEVEL >= 12) + RNG.normal(0, 0.3, N_ROWS)
GROUPS = RNG.permutation(N_ROWS) // 4
SECONDS = pd.Timestamp("2024-05-01") + pd.to_timedelta(LEVEL, "s")
# Only the last row shows that the month comes first, so no fold could tell by itself.
DAYS = pd.to_datetime([f"2024-{1 + k // 2}-{1 + k % 2}" for k in LEVEL[:-1]])
DAYS = DAYS.append(pd.to_datetime([f"2024-{1 + LEVEL[-1] // 2}-13"]))
NAMES = pd.Categorical([f"shop {k % 12 * 2 + k // 12:02}" for k in LEVEL])
CODES = pd.Categorical([f"{10 + k // 2}" if k < 22 else "X9" for k in LEVEL])
LONG = 1234567890123456700 + LEVEL
GAPPY = np.where(np.arange(N_ROWS) % 40 == 0, np.nan, LEVEL / 4)

# Each column as it comes, and typed by hand.
COLUMNS = {
    "numbers": (LEVEL, 1.0 * LEVEL),
    "numbers as text": (pd.Series(GAPPY).astype(str).replace("nan", "n/a"), GAPPY),
    "dates as text": (DAYS.strftime("%m/%d/%Y"), DAYS),
    "seconds": (SECONDS.strftime("%d-%b-%y %H:%M:%S"), SECONDS),
    "names": (NAMES.astype(str), NAMES),
    "mixed codes": (
        [int(c) if k % 2 and c.isdigit() else c for k, c in enumerate(CODES)],
        CODES,
    ),
    "long codes": (LONG, pd.Categorical(LONG)),
    "amounts": ([f"${1000 + k:,}" for k in LEVEL], None),
}
FEW = {"n_estimators": 6, "learning_rate": 0.5, "max_depth": 3}
LIGHT = FEW | {"verbose": -1, "n_jobs": 1, "min_child_samples": 3}
LIGHT |= {"min_data_per_group": 3, "cat_smooth": 1, "cat_l2": 0}
CAT = FEW | {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
LEARNERS = {
    "default": BoostedRegressor(max_iter=6, learning_rate=0.5, early_stopping=False),
    "LightGBM": LGBMRegressor(**LIGHT),
    "stopping LightGBM": LGBMRegressor(early_stopping_round=2, **LIGHT),
    "XGBoost": XGBRegressor(n_jobs=1, **FEW),
    "CatBoost": CatBoostRegressor(**CAT),
}
GRID = {"learning_rate": [0.5]}
WRAPPERS = {
    "bare": clone,
    "pipeline": lambda learner: make_pipeline("passthrough", learner),
    "our search": lambda learner: VFoldSearchCV(learner, GRID, cv=2),
    "their search": lambda learner: GridSearchCV(learner, GRID, cv=2),
    "repeated search": lambda learner: GridSearchCV(
        learner, GRID, cv=RepeatedKFold(n_splits=2, n_repeats=1, random_state=0)
    ),
    "target": TransformedTargetRegressor,
    "vote": lambda learner: VotingRegressor([("only", learner)]),
}
CAN_STOP = "bare", "pipeline", "our search"
FOLDS = {
    "shuffled": (2, None),
    "groups": (2, GROUPS),
    "splitter with groups": (KFold(2), GROUPS),
    "forward": (TimeSeriesSplit(2), None),
}
FLAT = InverseVariance(DummyRegressor())
TRAINERS = {
    "weighted": lambda learner: WeightedERMRegressor(learner, FLAT),
    "in the weight model too": lambda learner: WeightedERMRegressor(
        learner, InverseScale(learner)
    ),
    "blend": lambda learner: BlendedERMRegressor(learner, FLAT),
    "stack": lambda learner: StackedERMRegressor([("own", learner)], weight_model=FLAT),
}
TABLES = {
    "pandas": lambda table: table,
    "polars": lambda table: pl.DataFrame(table.to_dict("list"), strict=False),
    "array": lambda table: table.to_numpy(),
}
FACTORS = [COLUMNS, LEARNERS, WRAPPERS, FOLDS, TRAINERS, TABLES]


def pairs_in(case):
    return set(combinations(enumerate(case), 2))


def is_refused(case):
    column, learner, wrapper, *_ = case
    hides_stopping = learner.startswith("stopping") and wrapper not in CAN_STOP
    return column == "amounts" or hides_stopping


def covering(cases):
    """Choose cases, greedily, until they hold every pair that any of them has."""
    rng = np.random.default_rng(0)
    pairs = {case: pairs_in(case) for case in cases}
    left = set().union(*pairs.values())
    chosen = []
    while left:
        wanted = min(left)
        having = [case for case in cases if wanted in pairs[case]]
        some = [having[k] for k in rng.permutation(len(having))[:100]]
        chosen.append(max(some, key=lambda case: len(pairs[case] & left)))
        left -= pairs[chosen[-1]]
    return chosen


# A refusal tests nothing else, so the cases that fit cover their own pairs.
EVERY = list(product(*FACTORS))
FITTING = covering([case for case in EVERY if not is_refused(case)])
REFUSED = covering([case for case in EVERY if is_refused(case)])


def fitted(case, X):
    _, learner, wrapper, folds, trainer, _ = case
    cv, groups = FOLDS[folds]
    model = TRAINERS[trainer](WRAPPERS[wrapper](LEARNERS[learner]))
    return model.set_params(cv=cv, random_state=0).fit(X, Y, groups=groups)


def as_it_comes(case):
    return TABLES[case[-1]](pd.DataFrame({"field": COLUMNS[case[0]][0], "same": 1}))


@pytest.mark.parametrize("case", FITTING, ids=", ".join)
def test_a_table_as_it_comes_equals_one_typed_by_hand(case):
    X = as_it_comes(case)
    typed = pd.DataFrame({"field": COLUMNS[case[0]][1], "same": 1})
    ours = fitted(case, X).predict(X, return_std=True)
    assert_allclose(ours, fitted(case, typed).predict(typed, return_std=True), 1e-5)
    assert np.mean((ours[0] - Y) ** 2) < 0.4 * Y.var()


@pytest.mark.parametrize("case", REFUSED, ids=", ".join)
def test_the_others_raise_the_documented_error(case):
    cause = r"such as '\$1,0.*thousands=|set to stop early"
    with pytest.raises((TypeError, ValueError), match=cause):
        fitted(case, as_it_comes(case))
