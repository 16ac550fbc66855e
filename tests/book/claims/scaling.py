assert np.allclose(model.predict(X), serial)
