"""StackedERMRegressor against three rivals on eight raw tables of up to 50,000 rows."""

from real_data import LARGE_HELD_BACK, LARGE_TUNED_ON, geometric_mean
from timing import report
from versus import best_of, mean_results, print_comparisons, summary

# NGBoost would take longer than all the rest together.
RIVALS = ["forest", "LightGBM", "CatBoost"]

if __name__ == "__main__":
    tables = LARGE_TUNED_ON + LARGE_HELD_BACK
    means = mean_results(["stack", *RIVALS], tables, 1, (50_000, 15_000), "LightGBM")
    print_comparisons(means, LARGE_TUNED_ON)
    stack = means.loc["stack"]
    print(stack[["rows", "seconds", "MB"]].round().to_string())
    for name, rivals in [
        ("forest or LightGBM", ["forest", "LightGBM"]),
        ("all three", RIVALS),
    ]:
        over_best = stack / best_of(means, rivals)
        for coverage, target in [(0.3, 0.85), (1.0, 1.0)]:
            title = f"over the best of {name}, {coverage}"
            report(title, geometric_mean(over_best[coverage]), at_most=target)
            print("   ", summary(over_best[coverage], LARGE_TUNED_ON))
        report("the worst table, 0.3", over_best[0.3].max(), at_most=1.03)
    over_plain, over_peer = (stack / means.loc[k] for k in ("plain stack", "LightGBM"))
    report("over its plain stack, 0.3", geometric_mean(over_plain[0.3]), at_most=0.88)
    report("CPU over LightGBM's", geometric_mean(over_peer["seconds"]), at_most=2.5)
    report("MB saved, the largest", stack["MB"].max(), at_most=100)
