assert results["all"].between(0.87, 0.93).all()
assert (
    results.loc["one width", "least sure"]
    < 0.8
    < 0.96
    < results.loc["one width", "surest"]
)
assert results.iloc[1:, 1:].stack().between(0.85, 0.95).all()
assert results["score"].iloc[1:].max() < 0.9 * results.loc["one width", "score"]
assert after_rise < 0.75
assert log_limits.min() > 0 and 0.87 < on_log["all"] < 0.93
assert abs(on_log["score"] / results["score"].iloc[-1] - 1) < 0.1
