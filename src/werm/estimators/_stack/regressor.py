"""Several learners, plain and weighted, mixed by confidence."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, gen_batches

from werm._fitting.rollback import all_or_nothing
from werm._fitting.routing import check_takes_weights
from werm._fitting.sample import Sample
from werm._fitting.statistics import dwarfing
from werm._fitting.wrappers import named_learners
from werm._inputs.arguments import check_clip, check_count
from werm._inputs.seeds import seeded_clone
from werm._inputs.tables import predict_table, take_rows
from werm._inputs.types import Array, Estimator, Seed, Table
from werm._inputs.warning import warn
from werm.estimators._base import Trainer
from werm.estimators._stack.confidence import learn_confidence
from werm.estimators._stack.error_model import ErrorModel
from werm.estimators._stack.mix import band_levels, mix_by_confidence
from werm.estimators._stack.plain import PlainStack
from werm.estimators._stack.plan import WEIGHTED, make_plan, outputs_by_fold, stack_tags
from werm.weights._contract import check_weight_model
from werm.weights._scaling import training_weights

_ROWS_AT_ONCE = 20_000


class StackedERMRegressor(RegressorMixin, Trainer):
    """Mix several learners, plain and weighted, in shares that follow the confidence.

    This is the trainer to use when you are free to choose the model. Each learner is
    cross-fitted twice, without and with weights, and predicts by the mean of its fold
    models. Least squares on the out-of-fold predictions gives the shares of all these
    fits at a few levels of confidence, and a row's shares are interpolated.

    Parameters
    ----------
    estimators : list of (str, regressor), default=None
        Learners that take sample weights. None means
        :func:`~werm.learners.stack_learners`: boosting, extra trees and a smooth ridge
        regression, which take a table as it comes and grow with its rows. A learner
        whose ``fit`` takes ``X_val`` gets the held-out fold, to stop early on.
    weight_model : estimator, default=None
        Such as :class:`InverseVariance`. It is fitted to the plain stack's residuals,
        on a matrix of numbers with NaN for gaps: the table, with codes for its
        categories, and then the prediction, the spread between the learners, and the
        spread within them. None means three small models of the absolute residual.
    cv : int, splitter or list of splits, default=5
        Folds that partition the rows. An integer means shuffled folds, grouped if
        ``groups`` is given. With forward folds, such as ``TimeSeriesSplit``, each
        learner predicts by one more fit, on all rows.
    clip : float or None, default=10.0
        Keep the training weights within this factor of their median.
    n_bands : int, default=3
        Number of confidence quantiles, evenly spaced from 0 to 1, that get shares.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    progress : bool, default=False
        Show a progress bar for each step.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Attributes
    ----------
    mix_ : DataFrame
        The shares. There is a row for each confidence quantile, which sums to 1, and
        a column for each fit, such as "ridge" and "weighted ridge".
    erm_estimator_ : regressor
        The plain stack: the unweighted fits, in the same shares for every row.
    out_of_fold_ : DataFrame
        How the stack did on each row that was held out, indexed by the row's position.
        The columns are ``y``, ``prediction``, ``std`` and ``confidence``.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights of the weighted fits.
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
    ) -> Self:
        """Make the plain stack, the confidence, the weighted fits and the mix.

        The arguments are those of :meth:`WeightedERMRegressor.fit`, except that X
        cannot be sparse.
        """
        check_clip(self.clip)
        check_count(self.n_bands, "n_bands")
        given = self._check_sample(X, y, sample_weight, groups)
        stack = PlainStack(
            self.estimators,
            cv=self.cv,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        )
        plan = make_plan(given, progress=self.progress, **stack.get_params(deep=False))
        sample, weight_model = plan.sample, self._weight_model(given, plan.seed)
        _warn_of_dwarfing_targets(given)

        plain = plan.cross_fit(sample.weights)
        shares = stack.mix(plan, plain).shares_
        self._confidence, learned = learn_confidence(weight_model, plan, plain, shares)
        weights = training_weights(learned.predictions, sample.weights, self.clip)
        weighted = plan.cross_fit(weights, WEIGHTED)

        rows = learned.held_out
        fits = np.hstack([plain.predictions, weighted.predictions])[rows]
        confidence = learned.predictions[rows]
        self._mix = mix_by_confidence(
            fits - sample.y[rows, np.newaxis],
            confidence,
            sample.counts[rows] / sample.counts[rows].mean(),
            np.append(shares, np.zeros(len(shares))),
            self.n_bands,
        )

        self.mix_ = pd.DataFrame(
            self._mix.shares,
            pd.Index(band_levels(self.n_bands), name="confidence quantile"),
            [*plain.models, *weighted.models],
        )
        # The confidence needs every plain fit, but only the mix needs a weighted one.
        used = [name for name in weighted.models if self.mix_[name].any()]
        self._weighted_models = {name: weighted.models[name] for name in used}
        self.erm_estimator_ = stack
        self._keep_weights(given, weights)
        self._keep_record(given, rows, self._mix(fits, confidence), confidence)
        return self

    def predict(
        self, X: Table, return_std: bool = False, *, return_confidence: bool = False
    ) -> Any:
        """Predict with the mix for each row's confidence.

        The arguments are those of :meth:`WeightedERMRegressor.predict`. What they ask
        for takes no second pass.
        """
        confidence, prediction = self._outputs(X, predict=True)
        return self._as_asked(prediction, confidence, return_std, return_confidence)

    def score_samples(self, X: Table) -> Array:
        """Return one over each row's error variance."""
        return self._outputs(X, predict=False)[0]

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

    def _weight_model(self, given: Sample, seed: int) -> Estimator:
        if self.weight_model is None:
            return ErrorModel(seed)
        check_weight_model(self.weight_model, classify=False)
        if given.weights is not None:
            check_takes_weights(self.weight_model)
        return seeded_clone(self.weight_model, seed)

    def _outputs(self, X: Table, predict: bool) -> Array:
        """Return the confidence and the prediction, a chunk of rows at a time."""
        X, stack = predict_table(self, X), self.erm_estimator_
        table, result = stack.reader_(X), np.empty((2, X.shape[0]))
        for rows in gen_batches(X.shape[0], _ROWS_AT_ONCE):
            chunk = take_rows(X, rows), table[rows]
            plain = outputs_by_fold(stack.fold_models_, *chunk)
            result[0, rows] = self._confidence(chunk[1], plain)
            if predict:
                fits = np.zeros((plain.shape[1], self.mix_.shape[1]))
                fits[:, : plain.shape[2]] = plain[..., 0].mean(axis=0)
                for name, models in self._weighted_models.items():
                    weighted = outputs_by_fold({name: models}, *chunk)[:, :, 0, 0]
                    fits[:, self.mix_.columns.get_loc(name)] = weighted.mean(axis=0)
                result[1, rows] = self._mix(fits, result[0, rows])
        return result

    def __sklearn_tags__(self) -> Tags:
        return stack_tags(super().__sklearn_tags__(), self.estimators)


def _warn_of_dwarfing_targets(given: Sample) -> None:
    rows = np.flatnonzero(given.counts)
    sizes = np.abs(given.y[rows] - np.median(given.y[rows]))
    if n_far := np.count_nonzero(dwarfing(sizes)):
        row = rows[sizes.argmax()]
        warn(
            f"{n_far} of {len(rows)} values of y dwarf the rest, such as "
            f"{given.y[row]:.3g} in row {row}, counting from 0. They are fitted as "
            "given, and sway every learner. If they are errors or placeholders such as "
            "99999, correct or drop them."
        )
