from sklearn.model_selection import KFold

from werm.learners import Regressogram

typical = reruns.groupby("figure").mean()
chosen, unweighted = typical["plain, V = 5"], typical["no weights"]
# > the worst candidate is no better than no weights, and the chosen one has a far lower
assert typical["the worst"][2] > 0.85 * unweighted[2]
assert chosen[2] < 0.7 * unweighted[2]
# > In Figure 1, the chosen network beats the worst too.
assert chosen[1] < typical["the worst"][1]
# > also does far better than the worst
assert (typical["the default"] < 0.8 * typical["the worst"]).all()

# > The held-out choice stays under the bound in all 100 runs, and the control breaks
assert over_bound.loc["held-out rows", "max"] < 1
assert over_bound.loc["training rows", "mean"] > 2

# > The code computes all nine rules from the counts and sums in each bin.
X, y = sine.sample(200, random_state=0)
residuals = y - sine.bayes(X)
variance = InverseVariance(Regressogram(bounds=(0, 10)))
search = VFoldSearchCV(
    variance, {"estimator__bins": [6]}, criterion="penalty", cv=KFold(5)
).fit(X, residuals)
by_counts = criteria("variance", X[:, 0] / 10, residuals**2, 6)[1]["C = 1, V = 5"]
assert np.isclose(-2 * search.best_score_, by_counts + np.log(2 * np.pi), rtol=1e-4)
# > The best size varies within each task and between them, and is seldom at an end
assert (best_sizes[0.9] >= 2 * best_sizes[0.1]).all()
assert picked["best size"].isin([1, 96]).mean() < 0.05

ratios = paired.groupby(["task", "measure", "n"]).mean().T
heavy = ratios.loc[["C = 2, V = 5", "C = 2, V = 10"]]
unbiased = ratios.filter(like="C = 1", axis=0)
# > it lowers both the weight error and the final risk, on average by a sixth or so
assert heavy["margin"].max(axis=None) < 1
assert 0.76 < heavy["margin"].mean(axis=None) < 0.88
# > It *raises* the variance model's weight error by about a tenth.
assert 1.05 < heavy["variance", "weight error"].mean(axis=None) < 1.15
# > Every rule has a final risk within about a tenth of that of plain 5-fold.
assert np.allclose(ratios["variance", "final risk"], 1, atol=0.12)
# > For the variance, $C = 1$ is on average level with plain 5-fold.
assert abs(unbiased["variance"].mean(axis=None) - 1) < 0.03
# > For the margin, its errors are larger, most of all with two folds.
assert unbiased["margin"].mean(axis=1).min() > 1
assert unbiased["margin"].mean(axis=1).idxmax() == "C = 1, V = 2"
# > On average over the panels they gain a few percent at best, with any criterion.
over_panels = ratios.mean(axis=1).to_numpy()
assert (over_panels[2::3] > 0.95 * over_panels[1::3]).all()
# > So the Brier score favours more bins than are best for the margin.
fine = picked.query("task == 'margin' and rule == 'C = 1, V = 10'")
assert fine["size"].median() > fine["best size"].median()
# > No other rule is clearly better on every task here
by_task = ratios.T.groupby("task").mean()
assert by_task.max().min() > 0.97
