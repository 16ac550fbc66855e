# > remove most of them, and over half of the error
assert errors["100%"] < errors["0%"] / 2
# > Move the slider to fade the weights out.
assert (np.diff(list(errors.values())) < 0).all()

of_variance = splits["variance_gain"] / splits["gain"]
# > Typically seven tenths of the scan's gain is less variance.
assert of_variance["the scan"] > 0.5
# > On diamonds and deliveries it is mostly less bias.
assert (splits["gain"] > 0).all() and of_variance.iloc[2:].max() < 0.5
