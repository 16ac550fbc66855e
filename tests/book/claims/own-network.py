over_erm = summary["error over ERM's"].unstack()
surest = over_erm.loc[0.3]
# > weighted ERM beats ERM, typically with about three fifths of its error
assert 0.35 < surest["weighted ERM"] < 1
# > The Gaussian loss does about as well.
assert 0.5 < surest["Gaussian"] / surest["weighted ERM"] < 1.7
# > it does worse than the Gaussian loss
assert surest["β = 1/2"] > surest["Gaussian"]
# > so it has the same error on all rows
assert np.isclose(over_erm.loc[1.0, "faithful"], 1)
# > it differs only by its own ranking, which seldom matters much
assert 0.75 < surest["faithful"] < 1.3
# > On all rows the gains shrink or vanish
assert (over_erm.loc[1.0] / surest)[["weighted ERM", "Gaussian"]].prod() > 1
assert over_erm.loc[1.0].min() > 0.6

# > the fit is worse than with the right ones
assert errors["weighted"] < errors["shuffled"]
# > the training residuals give only about half of the variance
assert np.allclose(variances["in sample"] / variances["out of fold"], 0.5, atol=0.2)
