"""Folds, and fitting any estimator on them."""
