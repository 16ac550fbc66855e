assert np.array_equal(gate.accept(X[held]), margin > cut)
assert abs(by_job.loc["all", "coverage"] - 0.5) < 0.03
assert (
    by_job.loc["fixed", "coverage"]
    > 1.3 * by_job["coverage"].drop(["fixed", "all"]).max()
)
exceeded = runs.pivot_table("exceeded", "n", "method")
assert exceeded["Learn-then-Test"].mean() <= 0.05
assert exceeded["Learn-then-Test"].max() <= stats.binom.ppf(0.99, 200, 0.05) / 200
assert exceeded["obvious rule"].between(0.3, 0.7).all()
assert 0.55 < costs["risk"].iloc[1] / costs["risk"].iloc[0] < 0.75
assert before < 0.15 < after
overall, by_class, conformal = outcomes.to_numpy()
assert overall[1] > 0.5 and by_class[1] < 0.2 and by_class[0] < overall[0]
assert conformal[0] > by_class[0] and conformal[2] > 0.1 > by_class[2]
needed = np.ceil(np.log(0.05) / np.log1p(-np.array([0.2, 0.05])))
assert needed.tolist() == [14, 59] and len(club) == 9857
assert np.allclose(needed / np.mean(fate == "bad"), [270, 1100], rtol=0.03)
assert 0.07 < reached[0] - reached[-1] < 0.13
import subprocess
import sys
import tempfile

# Each gate gives the same answers after a load in a new process.
with tempfile.TemporaryDirectory() as folder:
    saved = [(g, g.report(X[test], y[test])) for g in (half, gate, *gates.values())]
    joblib.dump((X[test], y[test], saved), f"{folder}/gates")
    check = (
        "import joblib; X, y, saved = joblib.load('gates');"
        "assert all(g.report(X, y).equals(table) for g, table in saved)"
    )
    subprocess.run([sys.executable, "-c", check], cwd=folder, check=True)
