import subprocess
import sys
import tempfile

answered_share = by_job["coverage"]
# > the coverage is within a few points of its target
assert abs(answered_share["all"] - 0.5) < 0.06
# > more often than freelancers, and several times as often as part-timers
assert answered_share["fixed"] > answered_share["freelance"]
assert answered_share["fixed"] > 2.5 * answered_share["partime"]

# > From scratch, with $\delta = 0.05$
assert np.array_equal(gate.accept(X[held]), margin > cut)
exceeded = runs.pivot_table("exceeded", "n", "method")
# > The obvious rule misses its target about half the time
assert exceeded["obvious rule"].between(0.3, 0.7).all()
# > Learn-then-Test stays under $\delta$, up to the noise of 200 runs.
assert exceeded["Learn-then-Test"].mean() <= 0.05
assert exceeded["Learn-then-Test"].max() <= stats.binom.ppf(0.99, 200, 0.05) / 200
# > With a hundred rows it rarely accepts anything, and it takes thousands to come near
tested = runs.query("method == 'Learn-then-Test'")
assert (tested.query("n == 100")["coverage"] > 0).mean() < 0.4
assert tested.query("n == 10_000")["coverage"].mean() > 0.85 * most

of_all, of_each, conformal = (row for _, row in outcomes.iterrows())
# > many of the bad loans are approved, typically seven in ten of them
assert of_all["bad, but approved"] > 0.33
# > down to a fifth or less, up to the noise of some 150 bad test loans
assert of_each["bad, but approved"] < 0.28
# > It leaves more loans to a person.
assert of_each["answered"] < of_all["answered"]
# > The conformal rule answers more loans than our gate
assert conformal["answered"] > of_each["answered"]
# > it turns away good loans where the gate abstains
assert conformal["good, but refused"] > 0.1 > of_each["good, but refused"]
# > Each class stays within its limit, up to the noise of the test rows.
assert (by_outcome["wrong"][["died", "lived"]] < [0.07, 0.12]).all()
# > that is about half of the deaths
assert 0.38 < (by_outcome["coverage"] - by_outcome["wrong"])["died"] < 0.62
# > One threshold for both answers would flag few of them
strict = 1 - triage.class_thresholds_["died"]
assert np.mean(doctor.predict_proba(blood[outcome == "died"])[:, 0] > strict) < 0.2
# > a limit of 20% needs 17 bad loans, and a limit of 5% needs 72
needed = np.ceil(np.log(0.05 / 2) / np.log1p(-np.array([0.2, 0.05])))
assert needed.tolist() == [17, 72]
# > Here that means about 320 and 1,400 calibration loans.
assert len(club) == 9857
assert np.allclose(needed / np.mean(fate == "bad"), [320, 1400], rtol=0.03)

# > The decorator lets a function from a notebook be saved with its gate.
with tempfile.TemporaryDirectory() as folder:
    saved = [(g, g.report(X[test], y[test])) for g in (half, gate, *gates.values())]
    joblib.dump((X[test], y[test], saved), f"{folder}/gates")
    in_a_new_process = (
        "import joblib; X, y, saved = joblib.load('gates');"
        "assert all(g.report(X, y).equals(table) for g, table in saved)"
    )
    loaded = subprocess.run([sys.executable, "-c", in_a_new_process], cwd=folder)
assert loaded.returncode == 0
# > typically cuts the cost of a decision by a third, though the intervals are wide
assert 0.3 < costs["risk"].iloc[1] / costs["risk"].iloc[0] < 1
# > The living area and the value of the land lead the list
assert set(drivers.index[:2]) == {"livingArea", "landValue"}
# > far more of the gate's quotes are wrong
assert watched["risk"]["faulty"] > 1.5 * watched["risk"]["as it is"]
# > the check names the living area at once
assert alarms["faulty"].index[0] == "livingArea"
doubled = month.assign(landValue=2 * month["landValue"])
assert changed_columns(quotes, usual, doubled).index[0] == "landValue"
# > False alarms stay under the level of 5%, up to the noise of 100 runs.
assert false_alarms <= stats.binom.ppf(0.99, 100, 0.05) / 100
# > its risk is now above the target
assert after > max(0.15, before + 0.08)
# > costs only a tenth or so of the rows
assert 0.03 < reached[0] - reached[-1] < 0.17
