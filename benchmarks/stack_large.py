"""StackedERMRegressor against three rivals on eight raw tables of up to 50,000 rows."""

from claims import fail_on_a_miss, hold, hold_cost
from real_data import LARGE_HELD_BACK, LARGE_TUNED_ON, geometric_mean
from versus import best_of, mean_results, print_comparisons, summary

# NGBoost would take longer than all the rest together.
RIVALS = ["forest", "LightGBM", "CatBoost"]

if __name__ == "__main__":
    tables = LARGE_TUNED_ON + LARGE_HELD_BACK
    means = mean_results(["stack", *RIVALS], tables, 1, (50_000, 15_000), "LightGBM")
    print_comparisons(means, LARGE_TUNED_ON)
    stack = means.loc["stack"]
    print(stack[["rows", "seconds", "MB"]].round().to_string())
    others = {
        "the best rival": best_of(means, RIVALS),
        "forest or LightGBM": best_of(means, ["forest", "LightGBM"]),
    }
    for other, column, published in [
        ("the best rival", 0.3, 0.88),
        ("the best rival", 1.0, 0.98),
        ("forest or LightGBM", 0.1, 0.75),
        ("forest or LightGBM", 0.3, 0.85),
        ("forest or LightGBM", 1.0, 0.98),
        ("LightGBM", 0.3, 0.84),
        ("forest", 0.3, 0.72),
        ("forest", 1.0, 0.71),
        ("plain stack", 0.3, 0.84),
        ("plain stack", 1.0, 0.99),
    ]:
        baseline = others[other] if other in others else means.loc[other]
        ratios = (stack / baseline)[column]
        hold(f"over {other}, {column}", geometric_mean(ratios), published)
        print("   ", summary(ratios, LARGE_TUNED_ON))
    cpu = (stack / means.loc["LightGBM"])["seconds"]
    hold_cost("CPU over LightGBM's", geometric_mean(cpu), 2.4)
    hold_cost("MB saved, the largest", stack["MB"].max(), 35)
    fail_on_a_miss()
