assert (np.diff(list(errors.values())) < 0).all() and errors["100%"] < errors[
    "0%"
] / 3
quiet = {name: np.mean(miss[:90] ** 2) for name, miss in misses.items()}
assert quiet["weighted ERM"] < quiet["ERM"] / 1.5
clean = points[mixture.weight(points) > 0.9]
fits = classifier.erm_estimator_, classifier
before, after = (np.mean(f.predict(clean) != mixture.bayes(clean)) for f in fits)
assert after < before / 5
