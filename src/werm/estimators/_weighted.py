"""Weighted ERM for regression."""

from typing import Any, Self

from werm._fitting.estimators import output
from werm._fitting.parallel import Steps
from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count, draw_seed
from werm._inputs.types import Array, ArrayLike, Estimator, Seed, Table
from werm.estimators._base import Answer, RegressionTrainer
from werm.estimators._fold_plan import is_learned, plan_folds
from werm.estimators._guard import learn_guard
from werm.estimators._parts import checked_parts, checked_sample
from werm.estimators._reweighting import Reweighting
from werm.weights._contract import clip_for
from werm.weights._sources import weigh_sources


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
        everything, so its std rests on training errors, and is too small if the
        learner overfits.
    cv : int, splitter or list of splits, default=5
        The folds of "cross": a partition of the rows, or forward folds such as
        ``TimeSeriesSplit``. An integer means forward folds if ``time`` is given, and
        otherwise shuffled folds that keep ``groups`` whole. With a rolling window, such
        as ``max_train_size``, the fitted models learn from the latest window.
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
    guard_ : :class:`~werm.estimators.Guard` or None
        Says which column makes a row unlike the training rows. It is None for a sparse
        X and for a :class:`KnownWeight`.
    out_of_fold_ : DataFrame
        Only with "cross": how the weighted fit did on each row that was held out,
        indexed by the row's position. The columns are ``y``, ``prediction``, ``std``
        and ``confidence``.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights. Their total is that of the user's weights, or n, less any
        rows before a rolling window, which get 0.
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
        time: ArrayLike | None = None,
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
        time : array-like of shape (n_samples,), default=None
            Each row's date or number, in any order. Equal values make one period, and
            the folds run forward by whole periods. So a splitter's ``gap``,
            ``test_size`` and ``max_train_size`` count periods.

        Returns
        -------
        self
            The fitted trainer.
        """
        check_count(self.n_iter, "n_iter")
        data = X, y, sample_weight, groups, sources, time
        seed = draw_seed(self.random_state)
        learner, weight_model = checked_parts(self, data, seed)
        clip = clip_for(weight_model, self.clip)
        n_rounds = self.n_iter if is_learned(weight_model) else 1

        # 1. Check the sample, and read its table.
        sample = checked_sample(data, "numbers", [learner, weight_model])
        # 2. Make the folds.
        sample, plan = plan_folds(self.weight_fit, self.cv, weight_model, sample, seed)
        n_steps = 2 * n_rounds + 3 + (sources is not None)

        with Steps(self.n_jobs, self.progress, n_steps) as steps:
            by_source = weigh_sources(learner, sample, plan.of_cv, steps)
            method = Reweighting(learner, weight_model, clip, by_source, plan, steps)
            # 3. Cross-fit the plain learner, for residuals.
            plain = method.fit_plain()
            # 4. Cross-fit the weight model on those residuals, for weights.
            learned = method.learn_weights(plain, plain)
            for _ in range(n_rounds - 1):
                learned = method.learn_weights(method.refit(learned), plain)
            # 5. Fit with those weights, in the way that the plain fit was made.
            training, weighted = method.fit_weighted(learned)
            # 6. Learn the std from that fit's held-out errors.
            self._uncertainty, variances = method.learn_std(weighted, plain, learned)
            # 7. Learn how far the std must grow for a row unlike all of these.
            steps.start("guard")
            self.guard_ = learn_guard(weight_model, sample, plain, plan.of_cv, seed)

        (self.erm_estimator_,) = plain.models
        (self.estimator_,) = weighted.models
        (self.weight_model_,) = learned.models
        self._keep_weights(training)
        if self.weight_fit == "cross":
            confidence = method.confidence(learned, plain)
            record = Answer(weighted.predictions, variances, confidence)
            self._keep_record(sample, learned.held_out & plain.held_out, record)
        elif hasattr(self, "out_of_fold_"):
            del self.out_of_fold_  # it is from an earlier fit
        return self

    def _answer(self, X: Table, *, predict: bool, std: bool) -> Answer:
        table = self._read(X)
        needs_mean = self._uncertainty.variance_function.power
        mean = output(self.erm_estimator_, X, table=table) if needs_mean else None
        answer = self._uncertainty.answer(X, table, mean, self.guard_, std)
        prediction = output(self.estimator_, X, table=table) if predict else None
        return answer._replace(prediction=prediction)

    def _prediction(self, X: Table) -> Array:
        return output(self.estimator_, X)
