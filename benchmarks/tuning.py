"""Figures 1 and 2 of the paper, with the weight networks chosen by V-fold rules."""

import pandas as pd
from chapter_code import definitions
from claims import fail_on_a_miss, hold, published_row

from werm.experiments import replicate

CHOICES = definitions("tuning")["choices"]
# The number of rows: runs, the candidates' widths and steps, and Figure 1's learner.
SIZES = {
    1000: (30, [2, 32], [10, 150], {"hidden_layer_sizes": (32, 32), "n_steps": 150}),
    20_000: (10, [2, 64], [10, 200], {}),
}


def mean_risks(n):
    n_runs, widths, steps, learner = SIZES[n]
    grid = {
        "estimator__hidden_layer_sizes": [(each, each) for each in widths],
        "estimator__n_steps": steps,
    }
    runs = replicate(
        lambda rng, figure: CHOICES(rng, figure, n, grid, learner, (2, 5, 10)),
        n_runs,
        grid={"figure": [1, 2]},
        random_state=0,
    )
    by_figure = runs.drop(columns="run").groupby("figure")
    print(
        n, by_figure.mean().T.round(4), by_figure.sem().T.round(4), sep="\n", flush=True
    )
    return by_figure.mean()


if __name__ == "__main__":
    risks = pd.concat({n: mean_risks(n) for n in SIZES})
    for name, figures in [
        ("the worst", published_row("| the worst candidate |")),
        ("the default", published_row("| the default network |")),
        ("plain, V = 5", published_row("| plain, 5 folds |")),
        ("C = 1, V = 5", published_row("| C = 1, 5 folds |")),
    ]:
        for (column, risk), figure in zip(risks[name].items(), figures, strict=True):
            hold(f"{name}, {column}", risk, figure, figure / 3)
    fail_on_a_miss()
