one_width = results.loc["one width"]
with_scale = results.drop("one width")
# > Every method covers 85% to 95% of all the houses.
assert results["all"].between(0.85, 0.95).all()
# > only about seven in ten of the least sure, and nearly all of the surest
assert 0.58 < one_width["least sure"] < 0.84
assert one_width["surest"] > 0.96
# > Scaling mends that, and lowers the score.
assert with_scale["score"].max() < 0.9 * one_width["score"]
# > chance alone gives its share a standard error of about 0.03
assert np.allclose(with_scale[["least sure", "surest"]], 0.9, atol=0.09)

# > The level holds as before, and the score is much the same
assert log_limits.min() > 0
assert 0.85 < on_log["all"] < 0.95
assert abs(on_log["score"] / results["score"].iloc[-1] - 1) < 0.1
