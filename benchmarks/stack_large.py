"""StackedERMRegressor against four rivals on eight raw tables of up to 50,000 rows."""

from claims import fail_on_a_miss, hold, hold_cost, published
from real_data import LARGE_HELD_BACK, LARGE_TUNED_ON, geometric_mean
from versus import best_of, mean_results, print_comparisons, summary

# NGBoost would take longer than all the rest together.
RIVALS = ["forest", "LightGBM", "CatBoost"]

if __name__ == "__main__":
    tables = LARGE_TUNED_ON + LARGE_HELD_BACK
    means = mean_results(
        ["stack", *RIVALS], tables, 1, (50_000, 15_000), "LightGBM", with_autogluon=True
    )
    print_comparisons(means, LARGE_TUNED_ON)
    stack = means.loc["stack"]
    print(stack[["rows", "seconds", "MB"]].round().to_string())
    others = {
        "the best rival": best_of(means, [*RIVALS, "AutoGluon"]),
        "forest or LightGBM": best_of(means, ["forest", "LightGBM"]),
    }
    for other, column, figure in [
        (
            "the best rival",
            0.3,
            published("| each table's best rival, at coverage 0.3 |", cell=1),
        ),
        ("the best rival", 1.0, published("| the same, at 1 |", cell=1)),
        ("forest or LightGBM", 0.1, published("the large tables give")),
        ("forest or LightGBM", 0.3, published("the large tables give", ", ")),
        ("forest or LightGBM", 1.0, published("the large tables give", " and ")),
        ("LightGBM", 0.3, published("| LightGBM, at 0.3 |", cell=1)),
        (
            "forest",
            0.3,
            published("| LightGBM, at 0.3 |", "| the forest, at 0.3 |", cell=1),
        ),
        ("forest", 1.0, published("| the forest, at 1 |", cell=1)),
        ("AutoGluon", 0.3, published("| squared error, the surest 30% |")),
        ("AutoGluon", 1.0, published("| squared error, all rows |")),
        ("plain stack", 0.3, published("| its own plain stack, at 0.3 |", cell=1)),
        ("plain stack", 1.0, published("| its own plain stack, at 1 |", cell=1)),
    ]:
        baseline = others[other] if other in others else means.loc[other]
        ratios = (stack / baseline)[column]
        hold(f"over {other}, {column}", geometric_mean(ratios), figure)
        print("   ", summary(ratios, LARGE_TUNED_ON))
    cpu = (stack / means.loc["LightGBM"])["seconds"]
    hold_cost(
        "CPU over LightGBM's",
        geometric_mean(cpu),
        published("over LightGBM's |", cell=1),
    )
    cpu = (stack / means.loc["AutoGluon"])["seconds"]
    hold_cost(
        "CPU over AutoGluon's", geometric_mean(cpu), published("| CPU, on one core |")
    )
    hold_cost(
        "MB saved, the largest",
        stack["MB"].max(),
        published("`joblib.dump(compress=3)` |", cell=1),
    )
    fail_on_a_miss()
