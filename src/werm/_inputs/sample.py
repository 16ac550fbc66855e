"""The sample: training rows that travel together, and the checks of their values."""

import sys
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.sparse import issparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from werm._inputs.bins import weighted_quantile
from werm._inputs.levels import Levels
from werm._inputs.tables import ReadTable, as_table, take_rows
from werm._inputs.types import Array, ArrayLike, Table
from werm._inputs.warning import warn

# Weights have collapsed if their effective size is a smaller share of the rows.
_COLLAPSED = 0.01


@dataclass(frozen=True, eq=False)
class Sample:
    """The arguments of one fit, checked, without the rows of weight 0.

    With ``time``, the rows are sorted by it.
    """

    #: The features as the caller gave them. None if the fit needs only ``table``.
    X: Table
    #: What the fit is to predict.
    y: Any
    sample_weight: Array | None = None
    groups: Array | None = None
    #: Who or what gave each y, as codes.
    sources: Array | None = None
    #: X after it was read, if it is a table.
    table: ReadTable | None = None
    #: The labels of the whole sample, which a part of it may lack.
    classes: Array | None = None
    #: Each row's position among the user's rows, and their number. A part has None.
    positions: Any = None
    n_given: int = 0
    #: Copies of a row share a number here. None if there are groups, or no copies.
    copies: Array | None = None
    #: The copies that must share a fold share a number here. A common row's do not.
    fold_mates: Array | None = None
    #: Whether the rows are in order of time, as ``time`` or forward folds declare.
    ordered: bool = False
    #: Each row's date or number, if the user gave any. Equal values make one period.
    time: Array | None = None
    #: The first row that a served model learns from. A rolling window moves it on.
    window_start: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.X if self.table is None else self.table).shape

    @property
    def n_rows(self) -> int:
        return self.shape[0]

    @property
    def reader(self) -> Any:
        return None if self.table is None else self.table.reader

    @property
    def units(self) -> Array | None:
        """Which rows count as one draw: the user's groups, or else the copies."""
        return self.copies if self.groups is None else self.groups

    @property
    def fold_units(self) -> Array | None:
        """Which rows are held out together."""
        return self.fold_mates if self.groups is None else self.groups

    @property
    def weights(self) -> Array:
        """The sample weights, or 1 for each row if there are none."""
        given = self.sample_weight
        return np.ones(self.n_rows) if given is None else given

    @property
    def periods(self) -> Array:
        """Number the periods of ordered rows from 0. Without times, each row is one."""
        return (
            np.arange(self.n_rows) if self.time is None else pd.factorize(self.time)[0]
        )

    def take(self, rows: Array) -> Self:
        names = ["X", "y", "sample_weight", "groups", "sources", "table"]
        names += ["copies", "fold_mates", "time"]
        parts = {name: take_rows(getattr(self, name), rows) for name in names}
        return replace(self, positions=None, window_start=0, **parts)

    def select(self, rows: Array) -> Self:
        """Take these rows, and remember where they stood among the user's."""
        return replace(self.take(rows), positions=self.positions[rows])

    def in_window(self) -> Self:
        """Return the rows that a served model learns from."""
        start = self.window_start
        return self.select(np.arange(start, self.n_rows)) if start else self

    def in_given_order(self, values: Array) -> Array:
        """Return a value for each of the user's rows, and 0 for any left out."""
        given = np.zeros(self.n_given)
        given[self.positions] = values
        return given

    def scorable_by(self, training: Self) -> Self | None:
        """Leave out the rows of weight 0, and those of a class that training lacks."""
        has_loss = self.weights > 0
        if training.classes is not None:
            has_loss &= np.isin(self.y, training.y)
        if has_loss.all():
            return self
        return self.take(np.flatnonzero(has_loss)) if has_loss.any() else None

    def reweighted(self, learned: Array, clip: float | None) -> Self:
        """Return the sample with training weights, made from these learned ones.

        They are clipped to within a factor of their median, multiplied by the user's
        weights, and scaled to the user's total. Any other total would change how
        strongly a learner regularises.
        """
        given = self.weights
        if not learned.any():
            warn(
                "The weight model gave weight 0 to every row, so they count equally "
                "and the fit is plain ERM. It may have too few rows to learn from."
            )
            return replace(self, sample_weight=given)
        learned = clipped(learned / learned.max(), clip, given)
        weights = given * learned * (given.sum() / (given @ learned))
        _warn_if_collapsed(weights, None if self.classes is None else self.y)
        return replace(self, sample_weight=weights)

    def __sizeof__(self) -> int:
        # Dask sends an argument to its workers ahead of the tasks only if it is large.
        n_cells = self.X.nnz if issparse(self.X) else np.prod(self.shape)
        return 8 * int(n_cells) + sys.getsizeof(self.y)


def clipped(learned: Array, clip: float | None, given: Array) -> Array:
    """Keep weights within a factor of their median. A 0 says "ignore", and stays 0."""
    positive = learned > 0
    if clip is None or not positive.any():
        return learned
    median = weighted_quantile(learned[positive], 0.5, given[positive])
    return np.where(positive, learned.clip(median / clip, median * clip), 0)


def check_rows(
    X: Table,
    y: Any,
    sample_weight: ArrayLike | None = None,
    groups: Any = None,
    target: str | None = None,
) -> Sample:
    """Check a fit's arguments, and leave out the rows of weight 0, which need no y."""
    X = as_table(X)
    n_rows = X.shape[0]
    if y is not None and target is None and np.asarray(y).shape[1:] not in [(), (1,)]:
        y = as_table(y)
    elif y is not None or target is not None:
        y = _as_column(y, "y", n_rows)
    groups = None if groups is None else _as_column(groups, "groups", n_rows)
    if sample_weight is not None:
        sample_weight = check_sample_weight(sample_weight, n_rows)
    sample = Sample(X, y, sample_weight, groups)
    sample = replace(sample, positions=np.arange(n_rows), n_given=n_rows)
    if sample_weight is not None and not sample_weight.all():
        sample = sample.select(np.flatnonzero(sample_weight))

    y = sample.y
    groups = sample.groups
    if np.ndim(y) == 1:
        checks = {"labels": check_labels, "numbers": check_numbers, None: check_column}
        y = checks[target](y, "y")
    if groups is not None:
        groups = _of_one_type(check_column(groups, "groups"), "groups")
    classes = np.unique(y) if target == "labels" else None
    return replace(sample, y=y, groups=groups, classes=classes)


def sign_limits(y: Array, ordered: bool) -> Array:
    """Return the limits of a prediction: 0 on a side where y has never been.

    A series has none, since it may be on its way through 0.
    """
    one_sided = np.array([y.min() >= 0, y.max() <= 0]) & (not ordered)
    return np.where(one_sided, 0, [-np.inf, np.inf])


def check_column(values: Any, name: str, n_rows: int | None = None) -> Array:
    """Return one value per row, none of them missing."""
    values = _as_column(values, name, n_rows)
    if n_missing := np.count_nonzero(pd.isna(values)):
        raise ValueError(
            f"{name} contains NaN in {n_missing} of {len(values)} rows. "
            "Drop or fill those rows."
        )
    return values


def _as_column(values: Any, name: str, n_rows: int | None) -> Array:
    if values is None:
        raise ValueError(
            f"This call requires {name} to be passed, but the target {name} is None."
        )
    # NumPy would turn a NaN or a number in a list of text into text.
    is_list = isinstance(values, list | tuple)
    if is_list and len({isinstance(each, str) for each in values}) > 1:
        values = np.array(values, dtype=object)
    values = np.asarray(values)
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise ValueError(f"{name} should be a 1d array; got shape {values.shape}.")
    if n_rows is not None and len(values) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: {name} has {len(values)} "
            f"values for {n_rows} rows."
        )
    # Every fold comes through here, and the full check takes longer than a small fit.
    if values.ndim == 1 and values.dtype.kind != "c":
        return np.ascontiguousarray(values)
    return column_or_1d(values, warn=name == "y")


def check_numbers(values: Any, name: str, n_rows: int | None = None) -> Array:
    """Return one finite float per row."""
    values = check_column(values, name, n_rows)
    if values.dtype.kind in "OUS":
        text = next((v for v in values if isinstance(v, str | bytes)), None)
        if text is not None:
            raise ValueError(
                f"{name} must be numeric but holds text such as {str(text)!r}. Convert "
                "it; for decimal commas, read the file with read_csv(decimal=',')."
            )
    values = values.astype(np.float64, copy=False)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} contains infinity. Drop or fill those rows.")
    return values


def check_labels(y: Any, name: str, n_rows: int | None = None) -> Array:
    """Return one class label per row."""
    y = _of_one_type(check_column(y, name, n_rows), name)
    if y.dtype.kind == "f":
        check_numbers(y, name)
    # It sorts the labels several times, and two integers are always valid classes.
    if y.dtype.kind not in "biu" or int(y.max()) - int(y.min()) > 1:
        check_classification_targets(y)
    return y


def check_label_type(y: Array, classes: ArrayLike) -> None:
    """Refuse labels that could never equal the classes, such as "1" and 1."""
    label = _of_one_type(y, "y")[:1].item()
    known = np.asarray(classes)[:1].item()
    if isinstance(label, str) != isinstance(known, str):
        raise ValueError(
            f"y holds labels such as {label!r}, but the model was fitted on labels "
            f"such as {known!r}. Convert y to the type that it had in fit."
        )


def _of_one_type(values: Array, name: str) -> Array:
    """Unbox numbers and booleans that are held as objects, and refuse a mixture."""
    if values.dtype != object or infer_dtype(values) == "string":
        return values
    try:
        sorted(set(values))
    except TypeError:
        examples = {type(each).__name__: each for each in values}
        raise ValueError(
            f"{name} mixes values of several types, such as {examples}. Give them one "
            "type, for example with astype(str)."
        ) from None
    numeric = ("boolean", "integer", "floating", "mixed-integer-float")
    return np.array(values.tolist()) if infer_dtype(values) in numeric else values


def source_codes(sources: Any, n_rows: int) -> tuple[Array, Array]:
    """Number the sources, and return their names. Missing ones count as one more."""
    dates = isinstance(sources, np.ndarray) and sources.dtype.kind == "M"
    values = np.asarray(sources, None if dates else object)
    if values.shape not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"sources must have one value for each of the {n_rows} rows, such as "
            f"table['annotator']; got shape {values.shape}."
        )
    codes, names = pd.factorize(values.ravel(), use_na_sentinel=False)
    places, _ = pd.factorize(Levels(names).places(names), use_na_sentinel=False)
    return places[codes], names[np.unique(places, return_index=True)[1]]


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_numbers(sample_weight, "sample_weight", n_rows)
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; got {weights.min():g}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; one must be above zero.")
    return weights


def check_weights(weights: ArrayLike, n_rows: int) -> Array:
    """Hold a weight model's output to its contract."""
    checked = check_numbers(weights, "the weight model's output", n_rows)
    if checked.min() < 0:
        raise ValueError(
            f"The weight model gave a negative weight, {checked.min():g}. Its predict "
            "must return weights; wrap a regressor in InverseVariance."
        )
    return checked


def effective_sample_size(weights: Array) -> float:
    """Return Kish's count of equally weighted rows that would be as informative."""
    shares = weights / weights.sum()
    return float(1 / np.square(shares).sum())


def _warn_if_collapsed(weights: Array, labels: Array | None) -> None:
    size = effective_sample_size(weights)
    summary = f"The effective sample size is {size:.1f} of {len(weights)} rows."
    # On a small table that is under one row, so it rises to a tenth, up to ten rows.
    if size < max(_COLLAPSED * len(weights), min(0.1 * len(weights), 10)):
        warn(
            f"The weights collapse onto a few rows. {summary} Use a smoother weight "
            "model, or for a regressor a lower clip."
        )
    if labels is not None and len(lost := np.setdiff1d(labels, labels[weights > 0])):
        warn(
            f"The weights leave nothing on class {lost.tolist()}, so it will not be "
            f"predicted. {summary}"
        )
