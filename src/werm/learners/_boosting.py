"""The default learners: histogram boosting that takes a table as it comes."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.utils import Tags

from werm._fitting.rollback import all_or_nothing
from werm._fitting.threads import one_thread_if_small
from werm._inputs.reader import TableReader, TakesTables
from werm._inputs.seeds import draw_seed
from werm._inputs.tables import fit_table, predict_table
from werm._inputs.targets import check_labels, check_numbers, drop_weightless
from werm._inputs.types import Array, Seed, Table
from werm.learners._binning import TableBinner


class _Booster(TakesTables, BaseEstimator):
    random_state: Seed

    def _boost(
        self, kind: type, X: Table, y: Array, sample_weight: ArrayLike | None
    ) -> None:
        X, y, weights = drop_weightless(X, y, sample_weight)
        # Penalties and the least weight of a leaf are in units of one average row.
        weights = None if weights is None else weights / weights.mean()
        self._reader = TableReader(X)
        table = self._reader(X)
        self._binner, is_category = TableBinner(table), table.is_category
        codes = self._binner(table)
        del table  # it is twice the size of the codes
        settings = self.get_params() | {"random_state": draw_seed(self.random_state)}
        # Early stopping would give the plain and the weighted fit different budgets.
        self._model = kind(
            early_stopping=False,
            categorical_features=is_category,
            **settings,
        )
        with one_thread_if_small(codes):
            self._model.fit(codes, y, weights)
        self.n_iter_ = self._model.n_iter_

    def _call(self, method: str, X: Table) -> Array:
        X = predict_table(self, X)
        codes = self._binner(self._reader(X))
        with one_thread_if_small(codes):
            return getattr(self._model, method)(codes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostedRegressor(RegressorMixin, _Booster):
    """The default regressor: histogram boosting on a table as it comes.

    It is scikit-learn's ``HistGradientBoostingRegressor``, without early stopping. It
    takes text, categories, dates and missing values, from pandas, polars or pyarrow.
    Only the ratios of the sample weights matter, and small tables get one thread.

    Parameters
    ----------
    loss : str, default="squared_error"
        Also "absolute_error", "gamma", "poisson" or "quantile".
    quantile : float, default=None
        The level, for quantile loss.
    learning_rate : float, default=0.15
        Multiplies each tree.
    max_iter : int, default=100
        Number of trees.
    max_leaf_nodes : int or None, default=15
        Most leaves in a tree. This is about as accurate as 31, in two thirds of the
        time.
    max_depth : int, default=None
        Most splits from the root to a leaf.
    min_samples_leaf : int, default=10
        Fewest rows in a leaf.
    l2_regularization : float, default=0.0
        Shrinks the leaves, like this many rows with a residual of 0.
    max_features : float, default=1.0
        Share of the features tried at each split.
    random_state : int, Generator or RandomState, default=None
        Seeds the choice of features.

    Attributes
    ----------
    n_iter_ : int
        Number of trees grown.

    See Also
    --------
    werm.learners.BoostedClassifier : The default classifier.

    Examples
    --------
    >>> import pandas as pd
    >>> from werm.learners import BoostedRegressor
    >>> X = pd.DataFrame({"town": ["Bath", "York"] * 20})
    >>> BoostedRegressor().fit(X, [1.0, 5.0] * 20).predict(X[:2]).round(2)
    array([1., 5.])
    """

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        quantile: float | None = None,
        learning_rate: float = 0.15,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 15,
        max_depth: int | None = None,
        min_samples_leaf: int = 10,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.loss = loss
        self.quantile = quantile
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Read the columns, and grow the trees."""
        X = fit_table(self, X)
        y = check_numbers(y, "y", X.shape[0])
        self._boost(HistGradientBoostingRegressor, X, y, sample_weight)
        return self

    def predict(self, X: Table) -> Array:
        """Return the fitted value of each row."""
        return self._call("predict", X)


class BoostedClassifier(ClassifierMixin, _Booster):
    """The default classifier: histogram boosting on a table as it comes.

    The parameters are those of :class:`BoostedRegressor`, without ``loss`` and
    ``quantile``, and their defaults are scikit-learn's.

    See Also
    --------
    werm.learners.BoostedRegressor : The default regressor.

    Examples
    --------
    >>> import pandas as pd
    >>> from werm.learners import BoostedClassifier
    >>> X = pd.DataFrame({"day": ["2024-01-31", "2024-06-30"] * 30})
    >>> model = BoostedClassifier().fit(X, ["cold", "warm"] * 30)
    >>> model.predict(pd.DataFrame({"day": ["2024-06-01"]})).tolist()
    ['warm']
    """

    def __init__(
        self,
        *,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Read the columns, and grow the trees."""
        X = fit_table(self, X)
        y = check_labels(y, X.shape[0])
        self._boost(HistGradientBoostingClassifier, X, y, sample_weight)
        self.classes_ = self._model.classes_
        return self

    def predict(self, X: Table) -> Array:
        """Return the likeliest class."""
        return self._call("predict", X)

    def predict_proba(self, X: Table) -> Array:
        """Return the probability of each class in ``classes_``."""
        # Boosting returns two columns even when it saw one class.
        if len(getattr(self, "classes_", [])) == 1:
            return np.ones((len(self.predict(X)), 1))
        return self._call("predict_proba", X)

    def decision_function(self, X: Table) -> Array:
        """Return the log-odds, with a column for each class if there are over two."""
        return self._call("decision_function", X)
