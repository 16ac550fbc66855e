of_variance, of_margin = (relative[task]["final risk"] for task in tasks)
assert relative["variance"]["weight error"].max() > 10
assert (
    of_variance[[3, 6, 12, 24]].max() < 1.2 < of_variance[96] < 2 < of_variance[1]
)
assert of_margin[[2, 96]].min() > 20
assert (best_sizes[0.9] >= 2 * best_sizes[0.1]).all()
assert picked["best size"].isin([1, 96]).mean() < 0.05
by_panel = paired.groupby(["task", "measure", "n"])
ratios, halves = by_panel.mean().T, 1.96 * by_panel.sem().T
heavy, unbiased = (
    ["C = 2, V = 5", "C = 2, V = 10"],
    ratios.index.str.startswith("C = 1"),
)
assert np.allclose(ratios.loc[heavy, "margin"], 0.825, atol=0.05)
assert np.allclose(ratios.loc[heavy, ("variance", "weight error")], 1.1, atol=0.05)
assert ((ratios - halves).loc[heavy, ("variance", "weight error")] > 1).all(
    axis=None
)
assert np.allclose(ratios["variance", "final risk"], 1, atol=0.07)
assert np.allclose(ratios.loc[unbiased, "variance"], 1, atol=0.07)
assert (ratios.loc[unbiased, "margin"] > 1).all(axis=None)
assert 1.1 < ratios.loc[unbiased, "margin"].max(axis=None) < 1.17
assert (ratios.iloc[2::3].to_numpy() > 0.95 * ratios.iloc[1::3].to_numpy()).all()
assert (ratios.max() > 1).all()
fine = picked.query("task == 'margin' and rule == 'C = 1, V = 10'")
assert fine["size"].median() > fine["best size"].median()
assert largest["plain"] == 0 and largest["C = 1"] > 0.25
assert modes["final risk"].min() > 0.25
# The criteria from counts are those of the package's search.
from sklearn.model_selection import KFold

X, y = sine.sample(200, random_state=0)
residuals = y - sine.bayes(X)
search = VFoldSearchCV(
    variance, {"estimator__bins": [6]}, criterion="penalty", cv=KFold(5)
)
by_counts = criteria("variance", X[:, 0] / 10, residuals**2, 6)[1]["C = 1, V = 5"]
assert np.isclose(
    -2 * search.fit(X, residuals).best_score_,
    by_counts + np.log(2 * np.pi),
    rtol=1e-4,
)
assert over_bound.loc["held-out rows", "max"] < 1
assert over_bound.loc["training rows", "mean"] > 2
