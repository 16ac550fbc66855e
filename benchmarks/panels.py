"""The stack's effects for entities, on five real panels as they come."""

from unittest.mock import patch

import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold, hold_cost, published
from real_data import PANELS, geometric_mean, load
from versus import mean_results

from werm import StackedERMRegressor
from werm.selective import ConformalRegressor

SIZE = 50_000, 15_000
ENTITIES = {
    "wagepan": "nr",
    "PSID7682": "id",
    "Chem97": "school",
    "MathAchieve": "School",
}


def shares_covered(table):
    """Keep a fifth of the entities out of training, and a quarter of the other rows."""
    rows, rng = load(*table), np.random.default_rng(0)
    X, y = rows.drop(columns=table[2]), rows[table[2]]
    entities = pd.factorize(X[ENTITIES[table[1]]])[0]
    is_new = (rng.random(entities.max() + 1) < 0.2)[entities]
    train = ~is_new & (rng.random(len(y)) < 0.75)
    model = ConformalRegressor(StackedERMRegressor(random_state=0)).fit(
        X[train], y[train]
    )
    inside = y.between(*model.predict_interval(X).T)
    return {"seen": inside[~train & ~is_new].mean(), "new": inside[is_new].mean()}


def hold_ratios(rival, ratios, surest, everything, cpu):
    hold(f"over {rival}, 0.3", geometric_mean(ratios[0.3]), surest)
    hold(f"over {rival}, 1", geometric_mean(ratios[1.0]), everything)
    hold_cost(f"CPU over {rival}", geometric_mean(ratios["seconds"]), cpu)


if __name__ == "__main__":
    means = mean_results(["stack"], PANELS, 1, SIZE, None, with_autogluon=True)
    with patch("werm.estimators._stack.plain.find_entities", return_value={}):
        without = mean_results(["stack"], PANELS, 1, SIZE, None).loc["stack"]
    columns = [0.3, 1.0, "seconds"]
    over_autogluon = (means.loc["stack"] / means.loc["AutoGluon"])[columns]
    over_without = (means.loc["stack"] / without)[columns]
    print(
        pd.concat(
            {"AutoGluon": over_autogluon, "no effects": over_without}, axis=1
        ).round(3)
    )
    hold_ratios(
        "AutoGluon",
        over_autogluon,
        published("| squared error, the surest 30% |", cell=3),
        published("| squared error, all rows |", cell=3),
        published("| CPU, on one core |", cell=3),
    )
    hold_ratios(
        "no effects",
        over_without,
        published("| geometric mean of the five |", cell=1),
        published("| geometric mean of the five |", cell=2),
        published("Where it finds effects, the stack takes"),
    )

    covered = pd.DataFrame(
        {t[1]: shares_covered(t) for t in PANELS if t[1] in ENTITIES}
    )
    print(covered.round(3))
    hold(
        "seen entities",
        covered.loc["seen"].mean(),
        published("its 90% intervals cover"),
    )
    hold(
        "new entities",
        covered.loc["new"].mean(),
        published("entities that it has seen, and"),
    )
    fail_on_a_miss()
