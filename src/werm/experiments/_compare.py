"""Whether weighting helps on a given data set."""

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from werm._fitting.cross_fit import cross_fit
from werm._fitting.declared_loss import variance_powers
from werm._fitting.estimators import output
from werm._fitting.first_step import check_sample
from werm._fitting.folds import check_refittable, hides_forward_folds, split_sample
from werm._fitting.losses import (
    Loss,
    check_loss,
    deviance,
    estimator_losses,
)
from werm._fitting.parallel import Steps
from werm._inputs.arguments import check_count, check_coverage, draw_seed, seeded_clone
from werm._inputs.sample import Sample
from werm._inputs.types import Array, ArrayLike, Estimator, Seed, Table
from werm._inputs.warning import each_warning_once
from werm.experiments._bootstrap import (
    FoldRisks,
    ratio,
    ratio_interval,
    resampler,
)
from werm.experiments._trainers import check_trainer, trainer_of, without_bars

_NOISY_LABELS = (
    "The held-out values come from the same sources. Their noise pulls each ratio "
    "towards 1, and their bias can favour the plain fit. Only trusted values can tell "
    "how near either fit is to the truth."
)


@each_warning_once()
def compare(
    estimator: Estimator,
    X: Table,
    y: ArrayLike,
    *,
    loss: Loss | None = None,
    coverages: ArrayLike | None = None,
    cv: Any = 5,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sources: ArrayLike | None = None,
    time: ArrayLike | None = None,
    block: int | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Cross-validate a trainer against its own plain fit, at several coverages.

    Both risks use the same held-out rows, ranked by the same confidence. For a
    classifier that is the learned weight, which favours neither fit's answer. A
    coverage is a share of each fold's rows.

    Parameters
    ----------
    estimator : trainer or search
        One of werm's trainers, with any preprocessing inside its learner. A search
        around one is run in each fold, and its winner's plain fit is the baseline.
    X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        Features.
    y : array-like of shape (n_samples,)
        Target.
    loss : str or callable, default=None
        As in :func:`~werm.selective.make_selective_scorer`. None means 0-1 loss for
        classes and squared error for numbers, but the deviance for a learner with a
        Poisson, gamma or Tweedie loss.
    coverages : array-like, default=None
        None means 0.1, 0.2, ..., 1.
    cv : int, splitter or list of splits, default=5
        Folds that partition the rows, or forward folds such as ``TimeSeriesSplit``.
        A single hold-out will also do. An integer means forward folds with ``time``,
        and otherwise shuffled folds, stratified for classes.
    sample_weight : array-like of shape (n_samples,), default=None
        How much each row counts, in the fits, the risks and the coverage.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay in one fold, and are resampled together. None means
        that the copies of a row do.
    sources : array-like of shape (n_samples,), default=None
        Who or what gave each y. The trainer learns their weights within each fold's
        training rows. Its plain fit goes without them, and so do the risks.
    time : array-like of shape (n_samples,), default=None
        Each row's date or number, as in :meth:`werm.WeightedERMRegressor.fit`. The
        trainer gets it too. A period's rows are resampled together, since all series
        may share its shock, and ``groups`` then play no part in the interval.
    block : int, default=None
        For ordered rows, the number of periods in a run that is resampled together.
        Without ``time``, each row is a period. Make it several times the span over
        which errors are correlated. None means single rows or, with forward folds, the
        square root of the number of periods held out.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    progress : bool, default=False
        Show a progress bar that names each step.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, the bootstrap, and the trainer if it has no seed.

    Returns
    -------
    DataFrame
        One row per coverage: ``coverage``, ``erm_risk``, ``weighted_risk``, their
        ``ratio`` (below 1 favours weighting; 0 / 0 counts as 1), and its 95% interval
        from ``ratio_low`` to ``ratio_high``.

        With ``sources``, the trainer is also fitted without them. ``sources_ratio``,
        ``sources_low`` and ``sources_high`` set the two side by side, and so tell what
        the source weights gain by themselves. ``attrs["note"]`` holds the caveat below.

    See Also
    --------
    werm.plotting.plot_comparison : Draws the result.
    werm.selective.selective_risk : The risk at one coverage.

    Notes
    -----
    The interval is a paired bootstrap of the held-out rows, groups or blocks. It holds
    at each coverage separately, and for the models as they were fitted: it leaves out
    how they would vary with a new training set. Resampling misses that each row also
    trains the other folds' models, which can as much as double the variance that comes
    from pairs of kept rows. So the interval is widened by ``sqrt(1 + coverage / 2)``.
    With few groups or blocks it is widened again, as Student's interval is.

    With ``sources``, the held-out y is as noisy as the rest. Noise adds the same to
    both risks, which keeps their order but pulls the ratio towards 1. A bias that the
    sources share, or a source that reverses the scale, can also favour the plain fit,
    which has learned it. Only trusted labels can settle that.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from werm import WeightedERMRegressor
    >>> from werm.dgp import SineRegression
    >>> from werm.experiments import compare
    >>> X, y = SineRegression().sample(2000, random_state=0)
    >>> model = WeightedERMRegressor(Ridge())
    >>> table = compare(model, X, y, coverages=[0.3, 1.0], random_state=0)
    >>> (table["ratio"] < 1).tolist()
    [True, False]
    """
    check_trainer(estimator, "compare")
    classify = is_classifier(estimator)
    loss = _own_loss(estimator) if loss is None else loss
    check_loss(loss, probabilities=hasattr(estimator, "predict_proba"))
    levels = check_coverage(
        np.arange(1, 11) / 10 if coverages is None else coverages
    ).ravel()
    seed = draw_seed(random_state)
    target = "labels" if classify else "numbers"
    data = X, y, sample_weight, groups, sources, time
    given = check_sample(*data, target=target, learners=[estimator])
    sample, folds = split_sample(cv, given, seed, hold_out=True)
    check_refittable(estimator)
    if hides_forward_folds(estimator, sample):
        raise ValueError(
            "The trainer has forward folds, but compare's own would let later rows "
            "predict earlier ones, which flatters it. Give compare a TimeSeriesSplit "
            "too, or time."
        )
    check_count(1 if block is None else block, "block")
    is_shuffled = isinstance(cv, Integral | None) and not sample.ordered
    if block not in (None, 1) and is_shuffled and groups is None:
        raise ValueError(
            f"block={block} says that the rows are ordered, but cv={cv} shuffles them, "
            "so later rows would predict earlier ones. Give cv a TimeSeriesSplit, or "
            "pass time."
        )
    tests = [test for _, test in folds]
    _check_not_too_fine(levels, tests)

    resample = resampler(sample, folds, block)
    trainer = seeded_clone(without_bars(estimator) if progress else estimator, seed)
    held_out = partial(_held_out, loss)
    widening = np.sqrt(1 + levels / 2)
    with Steps(n_jobs, progress, 1 if sources is None else 2) as steps:
        fit = cross_fit(trainer, sample, folds, held_out, steps=steps.start("folds"))
        if sources is not None:
            steps.start("folds, without sources")
            alike = replace(sample, sources=None)
            without = cross_fit(trainer, alike, folds, held_out, steps=steps)
    confidence, plain, weighted = fit.predictions.T

    def against(baseline: Array) -> list[Array]:
        risks = FoldRisks(confidence, np.array([baseline, weighted]), tests, levels)
        both = risks(sample.weights[np.newaxis])[:, 0]
        limits = ratio_interval(risks, sample.weights, resample, widening, seed)
        return [*both, ratio(both), *limits]

    names = ["erm_risk", "weighted_risk", "ratio", "ratio_low", "ratio_high"]
    table = pd.DataFrame({"coverage": levels})
    table[names] = np.transpose(against(plain))
    if sources is not None:
        names = ["sources_ratio", "sources_low", "sources_high"]
        table[names] = np.transpose(against(without.predictions[:, 2])[2:])
        table.attrs["note"] = _NOISY_LABELS
    return table


def _own_loss(estimator: Estimator) -> Loss:
    if is_classifier(estimator):
        return "zero_one"
    power, *others = variance_powers(estimator)
    return partial(deviance, power=power) if power and not others else "squared_error"


def _check_not_too_fine(levels: Array, tests: list[Array]) -> None:
    size = np.median([len(test) for test in tests])
    if levels.min() * size < 1:
        raise ValueError(
            f"Rows are ranked within each fold, and coverage {levels.min():g} of "
            f"{size:g} rows is less than one row. Use fewer folds or higher coverages."
        )


def _held_out(loss: Loss, model: Estimator, rows: Sample) -> Array:
    """Return each row's confidence, plain loss and weighted loss."""
    trainer = trainer_of(model)
    fits = trainer.erm_estimator_, trainer
    losses = [estimator_losses(loss, fit, rows.X, rows.y) for fit in fits]
    # A classifier's confidence is in its own answer, and would favour that fit.
    if is_classifier(trainer):
        return np.column_stack([output(trainer.weight_model_, rows.X), *losses])
    return np.column_stack([trainer.score_samples(rows.X), *losses])
