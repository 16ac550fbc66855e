"""Several learners, plain and weighted, mixed by confidence."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.utils import estimator_html_repr, gen_batches

from werm._fitting.cross_fit import OutOfFold
from werm._fitting.declared_loss import variance_power
from werm._fitting.estimators import named_learners
from werm._fitting.folds import split_sample
from werm._fitting.parallel import Steps
from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count, draw_seed
from werm._inputs.outliers import capped_sizes
from werm._inputs.sample import Sample, sign_limits
from werm._inputs.tables import ReadTable, take_rows
from werm._inputs.types import Array, ArrayLike, Estimator, Fold, Seed, Table
from werm.estimators._base import Answer, RegressionTrainer
from werm.estimators._guard import learn_guard
from werm.estimators._mix import (
    MOST_BANDS,
    Mix,
    band_levels,
    check_all_or_none_monotone,
    smooth_mix,
)
from werm.estimators._parts import checked_sample, checked_weight_model
from werm.estimators._stack.confidence import (
    ConfidenceLearner,
    LearnedConfidence,
    confidence_features,
)
from werm.estimators._stack.effects import describe_effects
from werm.estimators._stack.entities import learn_new_entities
from werm.estimators._stack.error_size import ErrorSize
from werm.estimators._stack.learners import (
    WEIGHTED,
    checked_learners,
    cross_fit_learner,
    held_out_outputs,
    mean_over_folds,
    outputs_by_fold,
)
from werm.estimators._stack.plain import PlainStack
from werm.estimators._stack.shares import held_out_errors, worth_weighting
from werm.tables._reader import read_table
from werm.weights import InverseScale
from werm.weights._contract import clip_for
from werm.weights._sources import weigh_sources

_ROWS_AT_ONCE = 20_000


class StackedERMRegressor(RegressionTrainer):
    """Mix several learners, plain and weighted, in shares that follow the confidence.

    This is the trainer to use when you are free to choose the model. Each learner is
    cross-fitted twice, without and with the weights ``1 / variance(x)``, and predicts
    by the mean of its fold models. With ``f_k`` these fits, the prediction is::

        sum_k share_k(confidence(x)) * f_k(x).

    Least squares on the out-of-fold predictions gives shares that sum to 1 at a few
    levels of confidence, and a row's shares are interpolated. The chapter
    :doc:`/book/stacking` derives it.

    The weights are learned from the residuals of the plain stack. The confidence is
    learned afterwards from the residuals of the mix, since those are the errors that it
    should describe. From 10,000 rows, a learner with under 5% of the plain mix at every
    confidence gets no weighted fit. In a notebook, a fitted stack displays its shares.

    If the held-out errors show that a column names entities, such as schools or
    people, the default learners are given a random effect for each. A row of a new
    entity gets a larger std. Your own learners get the table as it is.

    Learners that all have a monotone constraint get the same shares at every level, so
    the mix keeps any constraint that they share. Mixing them with free learners is an
    error. If y is never negative, nor is a prediction, except under forward folds.

    Parameters
    ----------
    estimators : list of (str, regressor), default=None
        Learners that take sample weights. None means
        :func:`~werm.learners.stack_learners`: boosting, extra trees and a smooth ridge
        regression, which take a table as it comes and grow with its rows. LightGBM,
        XGBoost or CatBoost that is set to stop early, and any learner whose ``fit``
        takes ``X_val``, gets the held-out fold to stop on.
    weight_model : estimator, default=None
        Such as :class:`InverseVariance`. It is fitted to out-of-fold residuals, on a
        matrix of numbers with NaN for gaps: the table, with codes for its categories,
        and then the plain stack's prediction, the spread between its learners, and the
        spread within them. None means three small models of the absolute residual.
    cv : int, splitter or list of splits, default=5
        As in :class:`WeightedERMRegressor`. With forward folds, each learner predicts
        by one more fit, which reaches the latest rows.
    clip : float or None, default=10.0
        Keep the training weights within this factor of their median. A
        :class:`KnownWeight` is never clipped.
    n_bands : int, default=3
        Number of confidence quantiles, evenly spaced from 0 to 1, that get shares.
        The limit is 100.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    progress : bool, default=False
        Show a progress bar that names each step.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Attributes
    ----------
    mix_ : DataFrame
        The shares. There is a row for each confidence quantile, which sums to 1, and
        a column for each fit, such as "ridge" and "weighted ridge".
    effects_ : DataFrame
        A row for each column that got an effect, and usually none. It has the number of
        ``entities``, the ``std`` of their effects in the units of y, and a ``strength``
        that grows from 0 to 1 with the evidence.
    erm_estimator_ : regressor
        The plain stack: the unweighted fits, with any effects, in the same shares for
        every row.
    out_of_fold_ : DataFrame
        How the stack did on each row that was held out, indexed by the row's position.
        The columns are ``y``, ``prediction``, ``std`` and ``confidence``. The few
        shares were chosen on these same rows.
    guard_ : :class:`~werm.estimators.Guard` or None
        Says which column makes a row unlike the training rows.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights of the weighted fits. If the learners' losses differ, these
        are for the loss that divides by the highest power of the mean.
    effective_sample_size_ : float
        The squared sum of the training weights over their sum of squares.

    See Also
    --------
    BlendedERMRegressor : For one learner that must stay as it is.

    References
    ----------
    Breiman, "Stacked Regressions", Machine Learning 24, 1996.

    Examples
    --------
    >>> from werm import StackedERMRegressor
    >>> from werm.dgp import SineRegression
    >>> X, y = SineRegression().sample(500, random_state=0)
    >>> model = StackedERMRegressor(random_state=0).fit(X, y)
    >>> quiet, noisy, far_away = model.score_samples([[1.0], [9.0], [99.0]])
    >>> bool(quiet > noisy > far_away)
    True
    >>> model.mix_.shape
    (3, 6)
    """

    def __init__(
        self,
        estimators: Any = None,
        *,
        weight_model: Estimator = None,
        cv: Any = 5,
        clip: float | None = 10.0,
        n_bands: int = 3,
        n_jobs: int | None = None,
        progress: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.weight_model = weight_model
        self.cv = cv
        self.clip = clip
        self.n_bands = n_bands
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sources: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """Make the plain stack, the confidence, the weighted fits and the mix.

        The arguments are those of :meth:`WeightedERMRegressor.fit`, except that X
        cannot be sparse. The first learner judges the ``sources``.
        """
        check_count(self.n_bands, "n_bands", most=MOST_BANDS)
        data = X, y, sample_weight, groups, sources, time
        seed = draw_seed(self.random_state)
        learners = checked_learners(self, seed)
        self._is_monotone = check_all_or_none_monotone(learners)
        # A rough model is good enough for training weights. Ranking needs the full one.
        rough_model = InverseScale(ErrorSize(seed, rough=True))
        full_model = InverseScale(ErrorSize(seed))
        if self.weight_model is not None:
            full_model = checked_weight_model(self, data, seed)
            rough_model = full_model
        clip = clip_for(full_model, self.clip)

        # 1. Check the sample, and read its table.
        sample = checked_sample(data, "numbers", learners=[None])
        # 2. Make the folds.
        sample, folds = split_sample(self.cv, sample, seed)
        n_steps = 2 * len(learners) + 4 + (sources is not None)

        with Steps(self.n_jobs, self.progress, n_steps) as steps:
            # The sources' weights go to the weighted fits and to the shares. The plain
            # stack is their baseline, and the confidence is for a row from any source.
            judge, *_ = learners.values()
            by_source = weigh_sources(judge, sample, folds, steps)
            sample = by_source.plain

            # 3. Cross-fit the plain learners, and stack them, for residuals.
            erm = PlainStack(self.estimators, self.cv, self.n_jobs, self.random_state)
            plain = erm.fit_folds(learners, sample, folds, steps)

            # 4. If those residuals go by school, shop or person, give the learners an
            #    effect for each, and cross-fit them again.
            plain = erm.add_effects(plain, sample, folds, seed, steps.start("effects"))

            # 5. Cross-fit the weight model on those residuals, for a rough confidence.
            #    A Poisson, gamma or Tweedie loss takes the variance to grow as a power
            #    of the mean. If one learner knows that of y, the weight model uses it.
            powers = {name: variance_power(each) for name, each in learners.items()}
            confidence = ConfidenceLearner(sample, folds, plain, max(powers.values()))
            steps.start("weights")
            rough = confidence.learn(rough_model, plain.stacked.predictions, steps)
            # Each power gets its own weights. With squared loss the only power is 0.
            weighted_samples = {}
            for power in set(powers.values()):
                weights = confidence.weights(rough, power)
                rows = by_source.beside(weights, clip)
                weighted_samples[power] = rows.reweighted(weights, clip)

            # 6. Cross-fit the learners again, with those weights.
            fits = dict(plain.by_learner)
            for name in worth_weighting(by_source.weighted, plain.by_learner, rough):
                steps.start(WEIGHTED + name)
                fits[WEIGHTED + name] = cross_fit_learner(
                    plain.learners[name], weighted_samples[powers[name]], folds, steps
                )

            # 7. Mix all the fits, in shares that follow the rough confidence. The
            #    shares are drawn towards the plain stack's, where weighted fits have 0.
            predictions = held_out_outputs(fits).predictions
            prior = np.pad(erm.shares_, (0, len(fits) - len(learners)))

            def choose_mix(by: LearnedConfidence) -> Mix:
                errors = held_out_errors(by_source.weighted, predictions, by)
                return smooth_mix(*errors, self.n_bands, prior, self._is_monotone)

            draft = choose_mix(rough)(predictions, rough.of_rows)

            # 8. The mix errs less than the plain stack did, so learn the confidence
            #    from its own residuals, and choose the shares once more by that.
            steps.start("confidence")
            final = confidence.learn(full_model, draft, steps)
            mix = choose_mix(final)

            # 9. Calibrate the std on the held-out errors of that mix.
            self._limits = sign_limits(sample.y, sample.ordered)
            served = mix(predictions, final.of_rows).clip(*self._limits)
            self._curve, variances = confidence.learn_std(final, served)

            # 10. Learn how far the std must grow for a row unlike all of these.
            steps.start("guard")
            self.guard_ = learn_guard(full_model, sample, plain.stacked, folds, seed)
            record = Answer(served, variances, final.of_rows)
            record = self._keep_effects(erm, sample, folds, final.held_out, record)

        self.erm_estimator_ = erm
        self._confidence_model = final.model
        self._keep_mix(mix, fits)
        self._keep_record(sample, final.held_out, record)
        self._keep_weights(weighted_samples[max(powers.values())])
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, and if deep each learner's as ``name__parameter``."""
        params = super().get_params(deep)
        for name, learner in named_learners(self.estimators if deep else []).items():
            if hasattr(learner, "get_params") and not isinstance(learner, type):
                inner = learner.get_params()
                params |= {name: learner} | {f"{name}__{k}": inner[k] for k in inner}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A learner's name replaces that learner."""
        self.estimators = params.pop("estimators", self.estimators)
        named = named_learners(self.estimators)
        if named.keys() & params.keys():
            self.estimators = [(n, params.pop(n, each)) for n, each in self.estimators]
        return super().set_params(**params)

    def _parts(self) -> list[Estimator]:
        # None stands for the weight model, which sees only codes and so takes any X.
        return [None, *named_learners(self.estimators).values()]

    def _keep_mix(self, mix: Mix, fits: dict[str, OutOfFold]) -> None:
        """Set ``mix_``, and drop the weighted fits whose share is 0 at every level."""
        plain = list(self.erm_estimator_.fold_models_)
        levels = pd.Index(band_levels(self.n_bands), name="confidence quantile")
        self.mix_ = pd.DataFrame(mix.shares, levels, list(fits)).reindex(
            columns=[*plain, *(WEIGHTED + name for name in plain)], fill_value=0.0
        )
        used = [name for name in fits if name not in plain and self.mix_[name].any()]
        self._weighted_models = {name: fits[name].models for name in used}
        self._mix = replace(mix, shares=self.mix_[plain + used].to_numpy(copy=True))

    def _keep_effects(
        self,
        erm: PlainStack,
        sample: Sample,
        folds: list[Fold],
        held_out: Array,
        record: Answer,
    ) -> Answer:
        """Set ``effects_``. Return the record, with what its new entities add."""
        assert sample.table is not None
        found = describe_effects(
            [m for each in erm.fold_models_.values() for m in each]
        )
        squares = capped_sizes(held_out * (sample.y - record.prediction)) ** 2
        excess = np.where(held_out, squares - record.variance, np.nan)
        in_theory = found["if new"].to_dict()
        self._new_entities, added = learn_new_entities(sample, folds, excess, in_theory)
        names = pd.Index(sample.table.columns or range(sample.shape[1]), name="column")
        columns = {
            "entities": [len(each) for each in self._new_entities.known.values()],
            "std": np.sqrt(found["variance"].to_numpy()),
            "strength": [erm.entity_columns_[j] for j in found.index],
        }
        self.effects_ = pd.DataFrame(columns, names[found.index.tolist()])
        confidence = record.confidence / (1 + added / record.variance)
        return Answer(record.prediction, record.variance + added, confidence)

    def _answer(self, X: Table, *, predict: bool, std: bool) -> Answer:
        """The shares depend on the confidence and the variance, so it gives both."""
        table = read_table(X, self._reader)
        if len(table) <= _ROWS_AT_ONCE:  # slicing a DataFrame would slow a single row
            return self._answer_chunk(X, table, predict)
        result = np.empty((3, len(table)))
        for at in gen_batches(len(table), _ROWS_AT_ONCE):
            result[:, at] = self._answer_chunk(take_rows(X, at), table[at], predict)
        return Answer(*result)

    def _answer_chunk(self, X: Table, table: ReadTable, predict: bool) -> Answer:
        shares = self.erm_estimator_.shares_
        by_fold = outputs_by_fold(self.erm_estimator_.fold_models_, X, table)
        predictions = mean_over_folds(by_fold)
        plain = predictions @ shares
        # The weight models learned from the outputs of single fold models, which
        # disagree more than their means do. So weight model k gets fold k's outputs.
        model = self._confidence_model
        weights = model.weights(
            confidence_features(table, f, f.predictions @ shares) for f in by_fold
        )
        unguarded = model.confidence(weights, plain)
        variance = self._curve(weights) * model.variance_function(plain)
        added = self.guard_.added_variance(table) if self.guard_ else 0.0
        # The guard already charges for a new entity, if the column is a category.
        added = np.maximum(added, self._new_entities(table.codes))
        familiarity = 1 / (1 + added / variance)
        answer = Answer(plain, variance + added, unguarded * familiarity)
        if not predict:
            return answer
        if self._weighted_models:
            weighted = mean_over_folds(outputs_by_fold(self._weighted_models, X, table))
            predictions = np.hstack([predictions, weighted])
        mixed = self._mix(predictions, unguarded)
        # The shares were chosen on familiar rows, so the prediction moves to the plain
        # stack's as the guard lowers the confidence. A monotone mix skips this, since a
        # pull that varies by row could break its order.
        if not self._is_monotone:
            mixed = plain + (mixed - plain) * familiarity
        return answer._replace(prediction=mixed.clip(*self._limits))

    def _repr_html_(self) -> str | None:
        """Show scikit-learn's diagram in a notebook, and after ``fit`` the shares."""
        if get_config()["display"] != "diagram":
            return None
        if not hasattr(self, "mix_"):
            return estimator_html_repr(self)
        caption = "Each fit's share, from the least sure rows (0) to the surest (1):"
        shares = self.mix_.T.to_html(float_format="{:.0%}".format)
        html = f"{estimator_html_repr(self)}<p>{caption}</p>{shares}"
        if len(self.effects_):
            effects = self.effects_.to_html(float_format="{:.3g}".format)
            html += f"<p>The columns whose values each got an effect:</p>{effects}"
        return html

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        html = self._repr_html_()
        return {"text/plain": repr(self)} | ({"text/html": html} if html else {})
