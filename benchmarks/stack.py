"""StackedERMRegressor against four rivals on 20 raw tables of up to 2,100 rows."""

from real_data import HELD_BACK, TUNED_ON, geometric_mean
from rivals import RIVALS
from timing import report
from versus import OURS, best_of, mean_results, print_comparisons

if __name__ == "__main__":
    means = mean_results(
        [*OURS, *RIVALS], TUNED_ON + HELD_BACK, 3, (2100, 5000), "forest"
    )
    print_comparisons(means, TUNED_ON)
    stack = means.loc["stack"]
    over_forest, over_plain = (stack / means.loc[k] for k in ("forest", "plain stack"))
    for column, target in [(0.1, 0.88), (0.3, 0.75), (1.0, 0.86), ("seconds", 4.5)]:
        report(
            f"over the forest, {column}",
            geometric_mean(over_forest[column]),
            at_most=target,
        )
    over_best = (stack / best_of(means, RIVALS))[0.3]
    report("over the best rival", geometric_mean(over_best), at_most=0.88)
    report("over its plain stack", geometric_mean(over_plain[0.3]), at_most=0.93)
    report(
        "the same at worst", over_plain[[0.3, 0.5, 1.0]].max(axis=None), at_most=1.02
    )
