"""Weighted ERM for regression."""

from dataclasses import dataclass, replace
from typing import Any, Self

from werm._fitting.cross_fit import OutOfFold, cross_fit, cross_fit_weights, fit_clone
from werm._fitting.estimators import output, takes_read_table
from werm._fitting.fold_mean import FoldMean
from werm._fitting.losses import variance_power
from werm._fitting.parallel import Steps
from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count, draw_seed
from werm._inputs.sample import Sample
from werm._inputs.types import ArrayLike, Estimator, Seed, Table
from werm._inputs.warning import warn
from werm.estimators._base import RegressionTrainer
from werm.estimators._error_scale import ErrorScale
from werm.estimators._fold_plan import is_learned, plan_folds
from werm.estimators._guard import learn_guard
from werm.estimators._parts import Data, checked_parts, checked_sample
from werm.weights._contract import clip_for, error_power
from werm.weights._sources import weigh_sources

# The confidence is the weight model's own output, unless the errors on held-out rows
# are this many times what it predicts. Chance alone does not get that far.
_TOLERATED_EXCESS = 5


@dataclass(frozen=True)
class TwoFits:
    """What a fit learned about its rows out of fold, which the blend goes on from."""

    #: The rows, with the user's and the sources' weights but no learned ones.
    sample: Sample
    plain: OutOfFold
    learned: OutOfFold
    #: None unless the weighted fit was cross-fitted.
    weighted: OutOfFold | None


class WeightedERMRegressor(RegressionTrainer):
    """Fit a regressor, learn where its errors are small, and refit with those weights.

    The weighted fit minimises::

        sum_i w(x_i) * (y_i - f(x_i))**2,    with w(x) = 1 / variance(x),

    where the variance is learned from the residuals of the plain fit. The chapter
    :doc:`/book/regression` derives it. A Poisson, gamma or Tweedie loss already divides
    by a power of the mean, so for such a learner only the rest of the variance, the
    dispersion, is learned and divided by. ``sample_weight`` is then an exposure.

    This lowers the error on the rows with a high ``score_samples``, often at the
    cost of the others. :class:`BlendedERMRegressor` avoids most of that cost.

    Parameters
    ----------
    estimator : regressor, default=None
        Any learner that takes sample weights, or a ``Pipeline`` that ends in one.
        None means :class:`~werm.learners.BoostedRegressor`.
    weight_model : estimator, default=None
        Fitted on X and the residuals; its ``predict`` is the weight. None means
        :class:`InverseVariance`.
    weight_fit : {"cross", "split", "same"}, default="cross"
        Which rows teach the weights. "cross" takes residuals out of fold and weights
        each row by a model fitted without its fold. "split" learns the weights on
        one half and makes the weighted fit on the other. "same" uses every row for
        everything.
    cv : int, splitter or list of splits, default=5
        The folds of "cross": a partition of the rows, or forward folds such as
        ``TimeSeriesSplit``. An integer means shuffled folds, grouped if ``groups``
        is given.
    clip : float or None, default=10.0
        Keep the positive training weights within this factor of their median. A
        :class:`KnownWeight` is never clipped.
    n_iter : int, default=1
        Rounds of learning weights and refitting. Later rounds use the residuals of
        the weighted fit.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    progress : bool, default=False
        Show a progress bar that names each step.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Attributes
    ----------
    estimator_ : regressor
        The weighted fit. For a learner that stops early, as the default does, it is
        the mean of the fold models, which are in its ``estimators_``.
    erm_estimator_ : regressor
        The plain fit, made in the same way with the user's ``sample_weight`` only.
    weight_model_ : estimator
        The fitted weight model behind ``score_samples``.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights. Their total is that of the user's weights, or n.
    effective_sample_size_ : float
        The squared sum of the training weights over their sum of squares.
    ordered_ : bool
        Whether the folds ran forward, so that the rows were taken to be a series.

    See Also
    --------
    werm.BlendedERMRegressor : Uses the weighted fit only where it wins.
    werm.InverseVariance : The weight for squared loss.
    werm.experiments.compare : Measures the gain on held-out rows.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm import WeightedERMRegressor
    >>> from werm.dgp import SineRegression
    >>> X, y = SineRegression().sample(2000, random_state=0)
    >>> model = WeightedERMRegressor(random_state=0).fit(X, y)
    >>> quiet, noisy = model.score_samples([[1.0], [9.0]])
    >>> bool(quiet > noisy)
    True
    """

    def __init__(
        self,
        estimator: Estimator = None,
        weight_model: Estimator = None,
        *,
        weight_fit: str = "cross",
        cv: Any = 5,
        clip: float | None = 10.0,
        n_iter: int = 1,
        n_jobs: int | None = None,
        progress: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.weight_model = weight_model
        self.weight_fit = weight_fit
        self.cv = cv
        self.clip = clip
        self.n_iter = n_iter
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
    ) -> Self:
        """Make the plain fit, the weight model and the weighted fit.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Features, passed to the learners as they are.
        y : array-like of shape (n_samples,)
            Target.
        sample_weight : array-like of shape (n_samples,), default=None
            Multiplies the learned weights. Rows of weight 0 are left out.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold. None means that the copies of a row do.
        sources : array-like of shape (n_samples,), default=None
            Who labelled each row, or what measured it. The weights of
            :func:`~werm.weights.weights_by_source` then multiply the training weights,
            at the cost of ``cv`` more fits. The plain fit goes without them.

        Returns
        -------
        self
            The fitted trainer.
        """
        self._fit_both((X, y, sample_weight, groups, sources), cross_fit_weighted=False)
        return self

    def _fit_both(self, data: Data, *, cross_fit_weighted: bool) -> TwoFits:
        """Make both fits, and if asked cross-fit the weighted one too."""
        check_count(self.n_iter, "n_iter")
        seed = draw_seed(self.random_state)
        learner, weight_model = checked_parts(self, data, seed)
        clip = clip_for(weight_model, self.clip)
        n_rounds = self.n_iter if is_learned(weight_model) else 1

        # 1. Check the sample, and read its table.
        parse_text = takes_read_table(learner) or takes_read_table(weight_model)
        sample = checked_sample(data, "numbers", parse_text)
        # 2. Make the folds.
        sample, plan = plan_folds(self.weight_fit, self.cv, weight_model, sample, seed)
        folds = plan.of_cv if cross_fit_weighted else plan.of_learner
        scale = _error_scale(sample, learner, weight_model)
        n_steps = 2 * n_rounds + 2 + (sample.sources is not None)

        with Steps(self.n_jobs, self.progress, n_steps) as steps:
            sample, by_source = weigh_sources(learner, sample, plan.of_cv, steps)

            # 3. Cross-fit the plain learner, for residuals.
            steps.start("plain fit")
            fit = plain = cross_fit(learner, sample, folds, keep="served", steps=steps)

            # 4. Cross-fit the weight model on those residuals, for weights.
            for rounds_left in reversed(range(n_rounds)):
                errors = fit.residuals(sample.y)
                residuals = scale.residual_sample(sample, errors, plain.predictions)
                steps.start("weights")
                learned = cross_fit_weights(
                    weight_model, residuals, plan.of_weights, fit.held_out, steps=steps
                )
                if rounds_left:  # the next round learns from the weighted fit's errors
                    again = by_source.reweighted(learned.predictions, clip)
                    fit = cross_fit(learner, again, folds, steps=steps.start("refit"))
            learned = replace(learned, held_out=learned.held_out & plain.held_out)

            # 5. Fit with those weights, in the way that the plain fit was made.
            steps.start("weighted fit")
            training = plan.weighted(by_source, learned.predictions, clip)
            is_averaged = len(folds) > 1 and isinstance(plain.models[0], FoldMean)
            weighted = None
            if cross_fit_weighted or is_averaged:
                weighted = cross_fit(
                    learner, training, folds, keep="served", steps=steps
                )
            served = weighted.models[0] if weighted else fit_clone(learner, training)

            # 6. Learn how far the confidence must fall for a row unlike all of these.
            steps.start("guard")
            self._guard = learn_guard(weight_model, sample, plain, folds, seed)

        self.erm_estimator_ = plain.models[0]
        self.estimator_ = served
        self.weight_model_ = learned.models[0]
        self._scale = _unless_overconfident(scale, weight_model, residuals, learned)
        self._keep_weights(training)
        return TwoFits(by_source, plain, learned, weighted)

    def _answer(self, X: Table, *, predict: bool, confidence: bool) -> tuple[Any, Any]:
        table = self._read(X) if confidence else None
        prediction = output(self.estimator_, X, table=table) if predict else None
        if not confidence:
            return prediction, None
        needs_mean = self._scale.variance_power
        mean = output(self.erm_estimator_, X, table=table) if needs_mean else None
        learned = output(self.weight_model_, X, table=table)
        return prediction, self._guarded(learned, mean, table)


def _error_scale(
    sample: Sample, learner: Estimator, weight_model: Estimator
) -> ErrorScale:
    """A weight model of the user's own gets the residuals as they are."""
    power = error_power(weight_model)
    return ErrorScale.of(sample, power or 2, variance_power(learner) if power else 0)


def _unless_overconfident(
    scale: ErrorScale, weight_model: Estimator, residuals: Sample, learned: OutOfFold
) -> ErrorScale:
    """Return the scale, calibrated if the weight model has fitted noise."""
    calibrated = scale.calibrated(residuals, learned)
    if not error_power(weight_model) or calibrated.factor <= _TOLERATED_EXCESS:
        return scale
    # Between periods the noise may really change, through no fault of the model.
    if learned.held_out.all():
        warn(
            f"The weight model is overconfident: out of fold, the "
            f"{'squared' if scale.error_power == 2 else 'absolute'} residuals are on "
            f"average {calibrated.factor:.3g} times what it predicts, so the "
            "confidence is divided by that. Unless the noise has changed between "
            "groups, it has overfitted. Give it fewer or smaller trees or a stronger "
            "penalty, or tune it with VFoldSearchCV."
        )
    return calibrated
