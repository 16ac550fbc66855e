assert 1.5 < LowDoseScan().weight(first["rays"]).min() < 2.5
assert 0.25 < ratios.loc["mean", "learned"] <= ratios.loc["max", "learned"] < 1 / 3
assert ratios.loc["min", "shuffled"] > 1
assert ratios.loc["mean", "counts"] < ratios.loc["mean", "learned"]
assert abs(np.degrees(first["rays"][first["w"].argsort()[:30], 0]) - 90).max() < 25
# No penalty, even one chosen against the truth, would rescue the plain fit.
rows = first["lengths"], first["y"], np.ones(12_000)
best = min(
    np.mean((solve(*rows, p) - body) ** 2) for p in np.geomspace(0.002, 0.03, 7)
)
assert np.mean((first["images"]["plain"] - body) ** 2) < 1.15 * best
assert split["no noise"][1] > split["no noise"][0]
assert split["noise alone"][1] < split["noise alone"][0] / 3

assert 0.7 < gains.iloc[0, 0] < 0.8 and gains.loc["cubic", "all rows"] > 1
assert gains.drop("cubic").stack().between(0.9, 1).all()
assert (
    curve.get_robustcov_results("cluster", groups=runs).bse[-1]
    > 1.5 * curve.bse[-1]
)
assert (
    covered.loc["textbook"].max() < 0.89
    and covered.loc["HC3", "redrawn runs"] < 0.89
)
assert covered.loc["HC3", "wrong weights"] > 0.92
assert covered.loc["clustered", "redrawn runs"] > 0.9

average, weighted = "average effect", "precision-weighted effect"
assert ((estimates[average] - estimates["Lin"]).abs() < errors["Lin"] / 2).all()
assert (errors[average] / errors["Lin"]).between(0.9, 1.1).all()
narrower, kept = (each[weighted] / each[average] for each in (errors, estimates))
assert narrower.drop("RAND").between(0.855, 1.145).all()
assert 0.6 < narrower["RAND"] < 0.73 and kept["RAND"] < 1
assert effects.loc[("résumés", "their difference"), "p"] < 0.05
assert 0.4 < kept["résumés"] < 0.6
