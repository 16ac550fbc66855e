# > remove most of them, and over half of the error
assert errors["100%"] < errors["0%"] / 2
# > Move the slider to fade the weights out.
assert (np.diff(list(errors.values())) < 0).all()

# > drag the plain boundary into the clean rows
clean = points[mixture.weight(points) > 0.9]
plain_wrong = classifier.erm_estimator_.predict(clean) != mixture.bayes(clean)
weighted_wrong = classifier.predict(clean) != mixture.bayes(clean)
assert weighted_wrong.mean() < plain_wrong.mean() / 5
# > the weighted network is nearer the truth where x is small
quiet = {name: np.mean(miss[:90] ** 2) for name, miss in misses.items()}
assert quiet["weighted ERM"] < quiet["ERM"] / 1.5
