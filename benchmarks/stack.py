"""StackedERMRegressor against four rivals on 20 raw tables of up to 2,100 rows."""

from claims import fail_on_a_miss, hold, hold_cost
from real_data import HELD_BACK, TUNED_ON, geometric_mean
from rivals import RIVALS
from versus import OURS, best_of, mean_results, print_comparisons

if __name__ == "__main__":
    means = mean_results(
        [*OURS, *RIVALS], TUNED_ON + HELD_BACK, 3, (2100, 5000), "forest"
    )
    print_comparisons(means, TUNED_ON)
    others = {"the best rival": best_of(means, RIVALS)}
    for other, column, published in [
        ("the best rival", 0.3, 0.90),
        ("the best rival", 1.0, 0.96),
        ("LightGBM", 0.3, 0.84),
        ("forest", 0.3, 0.74),
        ("forest", 1.0, 0.83),
        ("plain stack", 0.3, 0.93),
        ("plain stack", 1.0, 1.00),
    ]:
        baseline = others[other] if other in others else means.loc[other]
        ratios = (means.loc["stack"] / baseline)[column]
        hold(f"over {other}, {column}", geometric_mean(ratios), published)
    cpu = (means.loc["stack"] / means.loc["forest"])["seconds"]
    hold_cost("CPU over the forest's", geometric_mean(cpu), 5.5)
    fail_on_a_miss()
