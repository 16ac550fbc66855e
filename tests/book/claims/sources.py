# > `weights_by_source` does the same
assert np.corrcoef(packaged, by_hand)[0, 1] > 0.99
# > The weights rise with the true reliability
assert np.corrcoef(packaged, reliability)[0, 1] > 0.9

error = results["error"]
# > The weights take off a third of ERM's error.
assert 0.6 < error["weighted ERM"] / error["ERM"] < 0.72
# > Majority vote does worse than ERM
assert error["majority vote"] > error["ERM"]
# > comes within a percentage point of weighting, and Dawid-Skene is a little better
assert abs(results.loc["worst dropped", "above weighted"]) < 0.01
assert -0.015 < results.loc["Dawid-Skene", "above weighted"] < 0

ratio = by_case["weighted ERM"] / by_case["ERM"]
# > the weights typically remove a quarter of the error
assert 0.62 < ratio["nine are noisy"] < 0.87
# > Dropping the poor ones gains less, if anything, and it costs far more
assert (by_case["worst dropped"] > by_case["weighted ERM"])[:2].all()

# > the typical student's is within a fifth of 1
assert (as_given["weight"] - 1).abs().median() < 0.2
# > about three of our 128 students
assert len(as_given) == 128
# > Taken together, the spoiled raters lose most of their weight.
assert by_kind[["always 3", "reversed"]].mean() < 0.5 * by_kind["untouched"]
# > For the real students the intervals are wide
assert (as_given["high"] - as_given["low"]).median() > 1
# > the error stays where it was, or rises by a percent or two
assert 0.985 < verdict["sources_ratio"][0] < 1.035

# > the accurate ones lose their weight, and the fit is worse than ERM
assert ratio["a large one is biased"] > 1.05
# > The weights stay near 1, and the error stays too.
assert abs(ratio["all share a bias"] - 1) < 0.02
# > no other source does better there, so it keeps its weight
assert ratio["one has the hard rows"] < 1.02

# > The vote is now ERM
assert abs(single.loc["majority vote", "error"] - single.loc["ERM", "error"]) < 0.005
# > The weights still take off much of the error.
assert single.loc["weighted ERM", "error"] < 0.75 * single.loc["ERM", "error"]
# > They fall back to 1, or close to it.
assert flat.std() < weights.std() / 3
