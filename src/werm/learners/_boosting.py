"""The default learners: histogram boosting that takes a table as it comes."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.utils import Tags
from threadpoolctl import ThreadpoolController

from werm._fitting.copies import find_copies
from werm._fitting.folds import stopping_folds
from werm._fitting.periods import in_order_of_time
from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import draw_seed
from werm._inputs.sample import Sample, check_rows
from werm._inputs.types import Array, ArrayLike, Seed, Table
from werm.learners._table_learner import (
    RateUnits,
    TableLearner,
    TargetUnits,
    of_mean_one,
)
from werm.tables._encoding import Encoder
from werm.tables._reader import read_table

#: The numbers of rows at which settings are stated. They were chosen at the middle
#: three, on the tables that the benchmarks list as tuned on.
SIZES = 200, 1_700, 12_000, 40_000, 1_000_000
_FOR_NUMBERS = {
    "learning_rate": (0.12, 0.12, 0.12, 0.1, 0.2),
    "max_iter": (200, 200, 1400, 1200, 800),
    "max_leaf_nodes": (6, 10, 28, 48, 128),
    "min_samples_leaf": (5, 8, 6, 4, 4),
    "l2_regularization": (0.0, 0.0, 2.0, 5.0, 5.0),
    "max_features": (0.7, 0.7, 0.7, 0.7, 0.7),
    "n_iter_no_change": (12, 12, 16, 20, 10),
    "max_bins": (255, 255, 255, 255, 255),
}
# A regressor that is given rows to stop on is usually one of a trainer's fold models.
# Larger steps take a third less time, and the mean of those models smooths them out.
_FOR_FOLD_MODELS = _FOR_NUMBERS | {
    "learning_rate": (0.14, 0.17, 0.18, 0.15, 0.2),
    "max_iter": (170, 140, 1400, 1200, 800),
    "n_iter_no_change": (10, 8, 13, 16, 10),
    "max_bins": (127, 127, 255, 255, 255),
}
_FOR_CLASSES = _FOR_NUMBERS | {
    "learning_rate": (0.08, 0.08, 0.1, 0.1, 0.2),
    "max_iter": (200, 200, 700, 800, 800),
    "max_leaf_nodes": (4, 8, 8, 24, 128),
    "min_samples_leaf": (5, 10, 20, 20, 20),
    "l2_regularization": (5.0, 10.0, 10.0, 10.0, 10.0),
    "max_features": (0.3, 0.3, 0.5, 0.7, 0.7),
    "n_iter_no_change": (10, 10, 12, 20, 10),
}
# The trees' gain is taken as no accident once the share of the loss that they remove,
# times the number of rows set aside, reaches this.
_CLEAR_GAIN = 50
_SMALL_CELLS = 400_000
# A category gets a column for the share of each class, up to this many.
_MOST_CLASSES = 10
_OPENMP = ThreadpoolController().select(user_api="openmp")


def for_rows(n_rows: int, at_sizes: dict[str, Any]) -> dict[str, Any]:
    """Interpolate each setting in log rows. One stated in integers stays an integer."""
    settings = {}
    for name, values in at_sizes.items():
        value = float(np.interp(np.log(n_rows), np.log(SIZES), values))
        settings[name] = round(value) if isinstance(values[0], int) else value
    return settings


def _threads_for(codes: Array) -> AbstractContextManager[Any]:
    """Limit OpenMP, in this thread only, for boosting on a small table.

    Its threads wait for each other at every node of every tree. On a small table
    that gains nothing, and it takes many times longer if one core is busy.
    """
    small = len(codes) * max(codes.shape[1], 10) <= _SMALL_CELLS
    return _OPENMP.limit(limits=1 if small else None)


class _Booster(TableLearner):
    _target: str
    early_stopping: bool
    random_state: Seed

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        X_val: Table = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        ordered: bool = False,
        time: ArrayLike | None = None,
    ) -> Self:
        """Read the columns, and grow trees while the loss on held-out rows falls.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,)
            Target.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the rows, in the fit and in the loss that stops it.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group are held out together, as are copies of a row.
        X_val, y_val, sample_weight_val : array-like, default=None
            Rows to stop on. Without them, a random fifth of the rows is set aside to
            find the number of trees, and those are then grown on all rows.
        ordered : bool, default=False
            Whether the rows are in order of time, as a trainer's forward folds say. The
            latest fifth is then set aside, and a prediction may have either sign.
        time : array-like of shape (n_samples,), default=None
            Each row's date or number, which puts the rows in order. Rows with equal
            values are set aside together.

        Returns
        -------
        self
            The fitted booster.
        """
        given = check_rows(X, y, sample_weight, groups, self._target)
        given = in_order_of_time(given, time)
        sample, table = self._read(given, ordered or given.ordered)
        validation = None
        if self.early_stopping and X_val is not None:
            rows = check_rows(X_val, y_val, sample_weight_val, target=self._target)
            validation = replace(rows, table=read_table(rows.X, table.reader))

        rules = _FOR_NUMBERS if validation is None else _FOR_FOLD_MODELS
        if sample.classes is not None:
            rules = _FOR_CLASSES
            self.classes_ = sample.classes
        own = {k: v for k, v in self.get_params().items() if v is not None}
        settings = for_rows(sample.n_rows, rules) | own
        settings["random_state"] = draw_seed(self.random_state)
        if self.early_stopping and validation is None:
            settings |= _length_by_probe(sample, settings)
        self._trees = _Trees(sample, validation, settings)
        self.n_iter_ = self._trees.model.n_iter_
        return self

    def _ask(self, method: str, X: Table) -> Array:
        codes = self._codes(X)
        ranks = self._trees.encoder.transform(codes)
        with _threads_for(ranks):
            return getattr(self._trees.model, method)(ranks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = getattr(self, "loss", None) == "gamma"
        return tags


class _Trees:
    """One run of scikit-learn's boosting, with the encoding of its X and y."""

    def __init__(self, sample: Sample, held_out: Sample | None, settings: Any) -> None:
        assert sample.table is not None
        self.units: TargetUnits | RateUnits | None = None
        if sample.classes is None:
            is_rate = settings["loss"] in ("gamma", "poisson")
            self.units = RateUnits(sample) if is_rate else TargetUnits(sample)
        y = self.units.from_y(sample.y) if self.units else sample.y
        targets = y
        kind = HistGradientBoostingRegressor
        if sample.classes is not None:
            kind = HistGradientBoostingClassifier
            classes, sizes = np.unique(y, return_counts=True)
            common = classes[np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]]
            targets = y[:, np.newaxis] == common[: 1 if len(common) < 3 else None]

        # Penalties and the least weight of a leaf are in units of one average row.
        weights = of_mean_one(sample.weights)
        seed = settings["random_state"]
        more = {}
        self.encoder = Encoder(settings["max_bins"], keep_gaps=True)
        codes = self.encoder.fit_transform(sample.table, targets, weights, seed)
        codes = codes.astype(np.float64)  # or boosting would copy it, and hold both
        if (rows := held_out and held_out.scorable_by(sample)) and rows.table:
            more["X_val"] = self.encoder.transform(rows.table.codes)
            more["y_val"] = self.units.from_y(rows.y) if self.units else rows.y
            more["sample_weight_val"] = rows.weights / sample.weights.mean()
        # Each node pays for every bin, even for those that no column fills.
        n_bins = int(np.fmax.reduce(codes, axis=None, initial=1)) + 1
        own = {"early_stopping": bool(more), "tol": 0, "max_bins": n_bins}
        self.model = kind(**settings | own)
        with _threads_for(codes):
            self.model.fit(codes, y, weights if np.ptp(weights) else None, **more)


def _length_by_probe(sample: Sample, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that grow as many trees as did best on rows set aside."""
    loss = np.zeros(settings["max_iter"] + 1)
    n_rows = 0
    for train, aside in stopping_folds(find_copies(sample), settings["random_state"]):
        probe = _Trees(sample.take(train), sample.take(aside), settings).model
        scores = probe.validation_score_
        n_rows = n_rows + len(aside)
        loss -= len(aside) * np.pad(scores, (0, len(loss) - len(scores)), "edge")
        # A small gain on a few rows may be chance, so it is checked on more.
        if n_rows * (loss[0] - loss.min()) > _CLEAR_GAIN * abs(loss[0]):
            break
    if best := int(loss.argmin()):
        # All the rows can bear more trees than four fifths of them.
        return {"max_iter": min(settings["max_iter"], best + best // 4 + min(best, 10))}
    return {"max_iter": 1, "learning_rate": 1e-3}  # all but the constant


class BoostedRegressor(RegressorMixin, _Booster):
    """The default regressor: histogram boosting on a table as it comes.

    It is scikit-learn's ``HistGradientBoostingRegressor``, and stops early. It takes
    dates, missing values, and text or categories with any number of levels, from
    pandas, polars or pyarrow. Only the ratios of the sample weights matter. If y is
    never negative, nor is a prediction. A setting that is None grows with the rows.

    Parameters
    ----------
    loss : str, default="squared_error"
        Also "absolute_error", "gamma", "poisson" or "quantile".
    quantile : float, default=None
        The level, for quantile loss.
    learning_rate : float, default=None
        Multiplies each tree. None means 0.1 to 0.2. It is at the high end if ``fit``
        gets ``X_val``, as a trainer's fold models do, since those are averaged.
    max_iter : int, default=None
        Most trees. None means 140 to 1,400.
    max_leaf_nodes : int, default=None
        Most leaves in a tree. None means 6 to 128.
    max_depth : int, default=None
        Most splits from the root to a leaf. None means no limit.
    min_samples_leaf : int, default=None
        Fewest rows in a leaf.
    l2_regularization : float, default=None
        Shrinks the leaves, like this many rows with a residual of 0.
    max_features : float, default=None
        Share of the features tried at each split.
    early_stopping : bool, default=True
        If False, grow all ``max_iter`` trees.
    n_iter_no_change : int, default=None
        Stop after this many trees that do not lower the held-out loss.
    random_state : int, Generator or RandomState, default=0
        Seeds the choice of features, and of the rows that are set aside.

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

    _target = "numbers"

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        quantile: float | None = None,
        learning_rate: float | None = None,
        max_iter: int | None = None,
        max_leaf_nodes: int | None = None,
        max_depth: int | None = None,
        min_samples_leaf: int | None = None,
        l2_regularization: float | None = None,
        max_features: float | None = None,
        early_stopping: bool = True,
        n_iter_no_change: int | None = None,
        random_state: Seed = 0,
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
        self.early_stopping = early_stopping
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def predict(self, X: Table) -> Array:
        """Return the fitted value of each row."""
        fitted = self._ask("predict", X)
        units = self._trees.units
        return units.to_y(fitted) if units else fitted


class BoostedClassifier(ClassifierMixin, _Booster):
    """The default classifier: histogram boosting on a table as it comes.

    The parameters are those of :class:`BoostedRegressor`, without ``loss`` and
    ``quantile``, and it stops by the same rule. Its own defaults are more cautious.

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

    _target = "labels"

    def __init__(
        self,
        *,
        learning_rate: float | None = None,
        max_iter: int | None = None,
        max_leaf_nodes: int | None = None,
        max_depth: int | None = None,
        min_samples_leaf: int | None = None,
        l2_regularization: float | None = None,
        max_features: float | None = None,
        early_stopping: bool = True,
        n_iter_no_change: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.early_stopping = early_stopping
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def predict(self, X: Table) -> Array:
        """Return the likeliest class."""
        return self._ask("predict", X)

    def predict_proba(self, X: Table) -> Array:
        """Return the probability of each class in ``classes_``."""
        # Boosting returns two columns even when it saw one class.
        if len(getattr(self, "classes_", [])) == 1:
            return np.ones((len(self.predict(X)), 1))
        return self._ask("predict_proba", X)

    def decision_function(self, X: Table) -> Array:
        """Return the log-odds, with a column for each class if there are over two."""
        return self._ask("decision_function", X)
