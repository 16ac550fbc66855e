"""Weights that need no learning."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from werm._fitting.rollback import all_or_nothing
from werm._inputs.sample import check_weights
from werm._inputs.tables import as_table, predict_table, record_columns
from werm._inputs.types import Array, ArrayLike, Table


class KnownWeight(BaseEstimator):
    """A weight that is a known function of the features, as in a simulation.

    The weight is ``w(x) = func(x)``. The chapter :doc:`/book/why-weights` starts from
    such weights, and the theorems call them the true ones. They are used as given, so
    a trainer's ``clip`` does not apply to them.

    Errors that are known row by row, and not as a function of X, belong in the
    learner's own ``sample_weight``.

    Parameters
    ----------
    func : callable
        Maps X to one weight per row, finite and at least 0.

    See Also
    --------
    werm.InverseVariance : The weight for squared loss.
    werm.Margin : The weight for classification.

    Examples
    --------
    >>> from werm import KnownWeight
    >>> KnownWeight(lambda X: 1 / X[:, 0] ** 2).predict([[1.0], [2.0]])
    array([1.  , 0.25])
    """

    def __init__(self, func: Callable[[Table], ArrayLike]) -> None:
        self.func = func

    @all_or_nothing
    def fit(
        self, X: Table, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Record the columns of X. There is nothing to learn."""
        if not callable(self.func):
            raise TypeError(
                f"func must be a function of X; got {type(self.func).__name__}. "
                "Weights that are known row by row go in sample_weight."
            )
        record_columns(self, as_table(X))
        return self

    def predict(self, X: Table) -> Array:
        """Return ``func(X)``."""
        X = predict_table(self, X)
        return check_weights(self.func(X), X.shape[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.no_validation = True
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
