# > from little or nothing, as on the wages of CPS1988, to about three fifths
assert 0.25 < linear.loc["diamonds", "blended"] < 0.56
assert linear.loc["CPS1988", "blended"] > 0.88
# > weighted ERM is worse than ERM on half of the tables or more, while the blend beats
# > ERM on most of them, and loses a percent or two at worst
full = over_erm.loc[1.0]
assert (full["weighted ERM"] > 1).mean() >= 0.5
assert (full["blended"] < 1).mean() > 0.5
assert full["blended"].max() < 1.03
# > about ties with the forest on wages, and clearly beats it on the other five tables
on_all_rows = over_forest.loc[1.0, "stacked"]
assert 0.83 < on_all_rows["CPS1988"] < 1.05
assert on_all_rows.drop("CPS1988").max() < 0.9
# > That lead is there without weights.
by_weights = over_forest["stacked"] / over_forest["plain stack"]
assert abs(by_weights[1.0].mean() - 1) < 0.05
# > On the surest rows it wins on most tables too, and the weights add most on diamonds.
assert (over_forest.loc[0.3, "stacked"] < 1).mean() > 0.5
assert by_weights[0.3].idxmin() == "diamonds"

surest = summary["at 0.3"]
# > Keeping the surest 30% cuts the error by more than half.
assert summary["selection alone"].max() < 0.5
# > another quarter or so for the linear model, and a tenth to a fifth for the stack
assert 0.65 < surest["blended"] / surest["ERM"] < 0.82
assert 0.76 < surest["stacked"] / surest["plain stack"] < 0.93
# > on most tables, and by far on the whole
assert (linear["forest"] < linear["blended"]).mean() > 0.5
assert surest["blended"] > 1.3
# > On diamonds it gets much of it, and often more.
assert linear.loc["diamonds", "log y"] < 0.7
# > on concrete and Computers it tends to backfire, and the blend does better
on_two = linear.loc[["concrete", "Computers"]].mean()
assert on_two["log y"] > max(1, on_two["blended"])

# > Least squares with an intercept gets the total of its training rows right.
assert np.allclose(totals["ERM"], 1)
# > about two thirds of what was paid on average, and at worst half or so
assert 0.52 < totals.loc["mean", "weighted ERM"] < 0.78
assert totals.loc["min", "weighted ERM"] < 0.65
# > The blend is much closer on average, but on single samples it can still miss
assert abs(totals.loc["mean", "blended"] - 1) < 0.11
assert abs(totals["blended"] - 1).max() > 0.04

by_method = scores.unstack()
losses = by_method["log-loss"]
worse = losses["weighted ERM"] / losses["ERM"]
# > Margin weights gain nothing
assert (by_method["AURC", "weighted ERM"] > 0.97 * by_method["AURC", "ERM"]).all()
# > on the whole they make the log-loss worse, most clearly on `hpc_data`
assert worse.prod() > 1
assert worse.idxmax() == "hpc_data"
# > its log-loss is as low as the ensemble's, or lower
assert (losses["ERM"] < 1.03 * losses["ensemble"]).all()

# > That usually raises its error on all rows.
assert by_clip.loc["weighted", "clip=None"] > 0.95 * by_clip.loc["weighted", "clip=3"]
# > The blend stays below ERM throughout.
assert by_clip.loc["blended"].max() < 1
