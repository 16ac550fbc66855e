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

# > The textbook interval misses far too often in both experiments.
assert covered.loc["textbook"].max() < 0.89
# > HC3 repairs the first, but only clustering repairs the second
assert covered.loc["HC3", "wrong weights"] > 0.92
assert covered.loc["HC3", "runs"] < 0.89
assert covered.loc["clustered", "runs"] > 0.9

# > the whole gain is in the part that comes from noise
assert split["no noise"][1] > split["no noise"][0]
assert split["noise alone"][1] < split["noise alone"][0] / 3
# > a band that should hold 90% of new readings
held = calibration.band(readings)
assert 0.85 < readings["density"].between(held["low"], held["high"]).mean() < 0.97
