# > The paper runs the same steps on the variance
for name, (values, B) in classes.items():
    centred = values - values.mean(axis=1, keepdims=True)
    by_variance = rademacher_fixed_point(centred, scale=B, random_state=0)
    assert np.isclose(by_variance, fixed[name], rtol=0.1)
# > The table sets each bound beside the mean risk of 200 fits.
assert (beside["fitted"] < beside["bound"]).all()
# > The weighted bound is below 1, so up to constants it rules that mistake out.
assert beside.loc["weighted ERM", "bound"] < 1
assert beside.loc["weighted ERM", "wrong at +0.1"] < 0.01
# > ERM's bound is above 1, and ERM makes the mistake in about three runs out of five.
assert beside.loc["ERM", "bound"] > 1
assert 0.47 < beside.loc["ERM", "wrong at +0.1"] < 0.73
