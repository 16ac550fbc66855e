"""Figures 1 and 2 of the paper, with the weight networks chosen by V-fold rules."""

from chapter_code import definitions
from claims import fail_on_a_miss, hold, published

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
    print(n, by_figure.agg(["mean", "sem"]).stack().T.round(4), sep="\n", flush=True)
    return by_figure.mean()


if __name__ == "__main__":
    columns = [row for n in SIZES for _, row in mean_risks(n).iterrows()]
    for cell, risks in enumerate(columns):
        for name in ["the worst", "the default", "plain, V = 5", "C = 1, V = 5"]:
            figure = published("## Tuning the paper's", f"| {name} |", cell=cell)
            hold(f"{name}, column {cell + 1}", risks[name], figure, figure / 3)
    fail_on_a_miss()
