"""Splitting the gain from weights into less variance and less bias."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from scipy.stats import rankdata

from werm._fitting.copies import find_copies
from werm._fitting.cross_fit import fit_clone
from werm._fitting.declared_loss import has_other_loss
from werm._fitting.estimators import output
from werm._fitting.first_step import check_sample
from werm._fitting.folds import check_refittable, hides_forward_folds
from werm._fitting.parallel import Steps
from werm._inputs.arguments import check_count, check_coverage, draw_seed, seeded_clone
from werm._inputs.sample import Sample
from werm._inputs.types import Array, ArrayLike, Estimator, Seed, Table
from werm._inputs.warning import each_warning_once
from werm.experiments._trainers import check_trainer, trainer_of, without_bars

# Each sample and each set of test rows needs this many rows, and this many groups.
_FEWEST_ROWS = 20
_FEWEST_GROUPS = 5
_MOST_TEST_ROWS = 20_000
_MOST_REPEATS = 1_000
# Each gain, from a row's plain loss, its fall in loss, and its fall in variance.
_GAINS = {"gain": [0, 1, 0], "variance_gain": [0, 0, 1], "bias_gain": [0, 1, -1]}


@each_warning_once()
def decompose(
    estimator: Estimator,
    X: Table,
    y: ArrayLike,
    *,
    coverages: ArrayLike | None = None,
    train_sizes: Any = None,
    n_repeats: int = 10,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Split a trainer's gain over its plain fit into less variance and less bias.

    The trainer is fitted on two samples that share no row. At a test row, half the
    squared difference between a method's two predictions estimates its variance without
    bias. The noise in y is the same for both methods, so::

        gain = fall in variance + fall in squared bias.

    A third sample's fit ranks the test rows, so that their choice favours neither fit.
    The chapter :doc:`/book/three-effects` derives it.

    Parameters
    ----------
    estimator : regression trainer or search
        As in :func:`compare`, with squared loss and without forward folds.
    X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        Features.
    y : array-like of shape (n_samples,)
        Target.
    coverages : array-like, default=None
        None means 0.3 and 1.
    train_sizes : int or list of int, default=None
        The rows in each training sample. None means a quarter of the table. Beyond
        that, the third sample and the test rows share what the first two leave.
    n_repeats : int, default=10
        How often to draw the samples anew, with three fits each time.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one sample. None means that the copies of a row do.
    n_jobs : int, default=None
        Repeats to run at once, through joblib.
    progress : bool, default=False
        Show a progress bar.
    random_state : int, Generator or RandomState, default=None
        Seeds the samples, and each fit of the trainer if it has no seed.

    Returns
    -------
    DataFrame
        A row for each ``train_size`` and ``coverage``. ``erm_risk`` is the plain fit's
        squared error. ``gain``, ``variance_gain`` and ``bias_gain`` are shares of it,
        where above 0 favours weighting. Each has a 95% interval, as in ``gain_low`` and
        ``gain_high``. ``erm_variance`` is the plain fit's own variance as such a share,
        which is the most that ``variance_gain`` could be.

    See Also
    --------
    werm.plotting.plot_decomposition : Draws the result.
    werm.experiments.compare : Measures the gain alone, with more of the rows.

    Notes
    -----
    The intervals are for the mean over new training samples and new test rows. All
    repeats reuse one table, so more of them cannot remove that table's own luck. The
    intervals allow for it by the share of the table that the samples take, in the
    manner of Nadeau and Bengio.

    References
    ----------
    Yang, Yu, You, Steinhardt and Ma, "Rethinking Bias-Variance Trade-off for
    Generalization of Neural Networks", ICML, 2020.

    Nadeau and Bengio, "Inference for the Generalization Error", Machine Learning 52,
    2003.

    Examples
    --------
    A line cannot follow a sine wave, so its gain is nearly all less bias.

    >>> from sklearn.linear_model import Ridge
    >>> from werm import KnownWeight, WeightedERMRegressor
    >>> from werm.dgp import SineRegression
    >>> from werm.experiments import decompose
    >>> process = SineRegression()
    >>> X, y = process.sample(4000, random_state=0)
    >>> model = WeightedERMRegressor(Ridge(), KnownWeight(process.weight), cv=2)
    >>> (row,) = decompose(model, X, y, coverages=[0.1], random_state=0).itertuples()
    >>> bool(row.bias_gain > 5 * abs(row.variance_gain))
    True
    """
    check_trainer(estimator, "decompose")
    if has_other_loss(estimator):
        raise ValueError(
            "decompose needs a regressor with squared loss, since only squared error "
            "is the sum of a variance and a squared bias. Otherwise use compare."
        )
    check_refittable(estimator)
    check_count(n_repeats, "n_repeats", 2, _MOST_REPEATS)
    levels = check_coverage([0.3, 1] if coverages is None else coverages).ravel()
    given = check_sample(X, y, None, groups, target="numbers", learners=[estimator])
    sample = find_copies(given)
    if hides_forward_folds(estimator, sample):
        raise ValueError(
            "The trainer has forward folds, so the rows are ordered. decompose needs "
            "independent training samples, which a series cannot give. Use compare."
        )
    sizes = sample.n_rows // 4 if train_sizes is None else train_sizes
    rng = np.random.default_rng(draw_seed(random_state))
    plans = {
        size: [_draw_samples(sample, size, levels, rng) for _ in range(n_repeats)]
        for size in np.ravel(sizes).tolist()
    }
    if not plans:
        raise ValueError("train_sizes is empty. Give at least one size, or None.")

    measure = partial(
        _measure, without_bars(estimator) if progress else estimator, levels
    )
    tables = []
    with Steps(n_jobs, progress, len(plans)) as steps:
        for size, plan in plans.items():
            repeats = steps.start(f"{size} rows").map(measure, sample, plan)
            shares = 2 * size / sample.n_rows, len(plan[0][1]) / sample.n_rows
            tables.append(_summarise(repeats, *shares))
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "train_size", np.repeat(list(plans), len(levels)))
    table.insert(1, "coverage", np.tile(levels, len(plans)))
    return table


def _units(sample: Sample) -> Array:
    units = sample.fold_units
    return np.arange(sample.n_rows) if units is None else pd.factorize(units)[0]


def _draw_samples(
    sample: Sample, size: int, levels: Array, rng: np.random.Generator
) -> tuple[list[Array], Array, bool, int]:
    """Return three samples, the test rows, whether all are of a size, and a seed."""
    n_rows = sample.n_rows
    check_count(size, "Each of train_sizes", 0)
    third = max(0, min(size, (n_rows - 2 * size) // 2))
    units = _units(sample)
    order = rng.permutation(units.max() + 1)
    ends = np.bincount(units)[order].cumsum()[order.argsort()]
    cuts = np.cumsum([size, size, third, _MOST_TEST_ROWS])
    part = cuts.searchsorted(ends)[units]
    *samples, test = (np.flatnonzero(part == k) for k in range(4))
    n_groups = min(len(np.unique(units[rows])) for rows in [*samples, test])
    if (
        third < _FEWEST_ROWS
        or n_groups < _FEWEST_GROUPS
        or levels.min() * len(test) < 1
    ):
        raise ValueError(
            f"{n_rows} rows in {units.max() + 1} groups are too few for two samples "
            f"of {size} rows, a third sample and test rows. Each needs "
            f"{_FEWEST_ROWS} rows and {_FEWEST_GROUPS} groups, and each coverage must "
            "keep a test row. Change train_sizes or coverages, or supply more data."
        )
    return samples, test, third == size, draw_seed(rng)


def _measure(
    estimator: Estimator,
    levels: Array,
    sample: Sample,
    samples: list[Array],
    test: Array,
    take_turns: bool,
    seed: int,
) -> list[tuple[Array, Array]]:
    """Judge each pair of fits, on the rows that the remaining fit is surest of."""
    rows = sample.take(test)
    confidences = []
    predictions = []
    for k, train in enumerate(samples):
        fit = trainer_of(
            fit_clone(seeded_clone(estimator, seed + k), sample.take(train))
        )
        both = fit.erm_estimator_, fit
        predictions.append([output(each, rows.X, table=rows.table) for each in both])
        confidences.append(output(fit, rows.X, "score_samples", rows.table))
    results = []
    for judge in [0, 1, 2] if take_turns else [2]:
        first, second = np.delete(predictions, judge, axis=0)
        loss = ((first - rows.y) ** 2 + (second - rows.y) ** 2) / 2
        variance = (first - second) ** 2 / 2
        terms = [loss[0], loss[0] - loss[1], variance[0] - variance[1], variance[0]]
        results.append(_means(np.transpose(terms), confidences[judge], levels, rows))
    return results


def _means(
    terms: Array, confidence: Array, levels: Array, rows: Sample
) -> tuple[Array, Array]:
    """Return the terms' means at each coverage, and their covariance over test sets."""
    n_surer = rankdata(-confidence, "min") - 1
    n_tied = rankdata(-confidence, "max") - n_surer
    means = []
    covariances = []
    for n_kept in levels * len(terms):
        shares = ((n_kept - n_surer) / n_tied).clip(0, 1) / n_kept
        means.append(shares @ terms)
        surprises = pd.DataFrame(shares[:, np.newaxis] * (terms - means[-1]))
        by_unit = surprises.groupby(_units(rows)).sum().to_numpy()
        covariances.append(by_unit.T @ by_unit)
    return np.array(means), np.array(covariances)


def _summarise(repeats: list[Any], in_pair: float, in_test: float) -> pd.DataFrame:
    """``in_pair`` and ``in_test`` are the shares of the table that those rows make."""
    means, covariances = map(
        np.array, zip(*(p for r in repeats for p in r), strict=True)
    )
    overall = means.mean(axis=0)
    risk = overall[:, 0]
    unit = np.where(risk > 0, risk, np.inf)
    table = pd.DataFrame({"erm_risk": risk, "erm_variance": overall[:, 3] / unit})
    for name, signs in _GAINS.items():
        gain = overall[:, :3] @ signs / unit
        # How the gain moves with each mean, to first order.
        slopes = (np.append(signs, 0) - np.outer(gain, [1, 0, 0, 0])) / unit[
            :, np.newaxis
        ]
        between = np.einsum("plk,lk->pl", means, slopes).var(axis=0, ddof=1)
        of_test = np.einsum("lj,ljk,lk->l", slopes, covariances.mean(axis=0), slopes)
        # Draws from one table vary less than new rows would, by the share they take.
        of_training = (between - (1 - in_test) * of_test).clip(min=0) / (1 - in_pair)
        of_table = in_pair * of_training + in_test * of_test.clip(min=0)
        half = stdtrit(len(means) - 1, 0.975) * np.sqrt(
            of_table + between / len(repeats)
        )
        table[name] = gain
        table[f"{name}_low"] = gain - half
        table[f"{name}_high"] = gain + half
    return table
