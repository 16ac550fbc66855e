# > as few as two get through both bones
assert 1.5 < LowDoseScan().weight(first["rays"]).min() < 2.5
# > The bands cross at 90 degrees
assert abs(np.degrees(first["rays"][first["w"].argsort()[:30], 0]) - 90).max() < 25
# > Learned weights leave about a third of the plain error, and shuffled weights do
# > harm.
assert 0.25 < ratios.loc["mean", "learned"] < 0.42
assert ratios.loc["min", "shuffled"] > 1
# > The plain fit could not close that gap by another choice of penalty.
unweighted = first["lengths"], first["y"], np.ones(12_000)
penalties = np.geomspace(0.002, 0.03, 7)
best = min(np.mean((solve(*unweighted, p) - body) ** 2) for p in penalties)
assert np.mean((first["images"]["learned"] - body) ** 2) < best / 2
# > The counts do a little better than our weights
assert ratios.loc["mean", "counts"] < ratios.loc["mean", "learned"]

# > The cubic gains about a quarter at low concentrations, and loses over all rows.
assert 0.7 < gains.loc["cubic", "under 0.5 ng/ml"] < 0.8
assert gains.loc["cubic", "all rows"] > 1
# > the weights change the error by a few percent at most, in either direction
assert gains.drop("cubic").stack().between(0.94, 1.06).all()

# > The textbook interval misses far too often in both experiments.
assert covered.loc["textbook"].max() < 0.89
# > HC3 repairs the first, but only clustering repairs the second
assert covered.loc["HC3", "wrong weights"] > 0.92
assert covered.loc["HC3", "redrawn runs"] < 0.89
assert covered.loc["clustered", "redrawn runs"] > 0.9

average = "average effect"
narrower = errors["precision-weighted effect"] / errors[average]
kept = estimates["precision-weighted effect"] / estimates[average]
# > well within one standard error of Lin's, and about as precise
assert ((estimates[average] - estimates["Lin"]) / errors["Lin"]).abs().max() < 0.7
assert (errors[average] / errors["Lin"]).between(0.9, 1.1).all()
# > they move the standard error up or down, typically by a tenth or less
assert (narrower.drop("RAND") - 1).abs().median() < 0.12
# > On RAND they cut it by a third, but they lower the estimate too.
assert 0.6 < narrower["RAND"] < 0.73
assert kept["RAND"] < 1
# > the weighted effect shows only part of the gap in calls
assert 0.2 < kept["résumés"] < 1

# > the whole gain is in the part that comes from noise
assert split["no noise"][1] > split["no noise"][0]
assert split["noise alone"][1] < split["noise alone"][0] / 3
# > the textbook error makes the intercept look much more precise
intercept = coefficients.loc["Intercept", "weighted"]
assert intercept["error"] > 1.5 * intercept["textbook"]
