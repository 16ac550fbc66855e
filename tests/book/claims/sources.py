assert np.corrcoef(packaged, reliability)[0, 1] > 0.95
assert np.corrcoef(packaged, by_hand)[0, 1] > 0.99
error = results["error"]
assert 0.6 < error["weighted ERM"] / error["ERM"] < 0.72
assert error["majority vote"] > error["ERM"]
assert abs(results.loc["worst dropped", "above weighted"]) < 0.005
assert -0.015 < results.loc["Dawid-Skene", "above weighted"] < 0
ratio = by_case["weighted ERM"] / by_case["ERM"]
assert 0.7 < ratio["nine are noisy"] < 0.8
assert (by_case["worst dropped"] > by_case["weighted ERM"])[:2].all()
assert (
    ratio["a large one is biased"] > 1.05 and ratio["one has the hard rows"] < 1.02
)
assert abs(ratio["all share a bias"] - 1) < 0.02
assert single.loc["weighted ERM", "error"] < 0.75 * single.loc["ERM", "error"]
assert (
    abs(single.loc["majority vote", "error"] - single.loc["ERM", "error"]) < 0.005
)
assert flat.std() < 0.2
assert by_kind.iloc[:2].max() < 0.4 * by_kind["untouched"]
assert np.allclose(as_given["weight"], 1)
assert 1.015 < verdict["sources_ratio"][0] < 1.025
