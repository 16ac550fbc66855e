# > the result does not depend on where it runs
assert np.allclose(model.predict(X), serial)
