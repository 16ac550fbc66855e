"""Weighted ERM for regression and classification."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from werm._fitting.outputs import output
from werm._fitting.rollback import all_or_nothing
from werm._fitting.wrappers import inner_has
from werm._inputs.tables import predict_table
from werm._inputs.types import Array, Estimator, Seed, Table
from werm.estimators._base import TwoStepTrainer
from werm.estimators._two_step import run_two_steps


class WeightedERMRegressor(RegressorMixin, TwoStepTrainer):
    """Fit a regressor, learn where its errors are small, and refit with those weights.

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
        Keep the positive training weights within this factor of their median.
    n_iter : int, default=1
        Rounds of learning weights and refitting. Later rounds use the residuals of
        the weighted fit.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Attributes
    ----------
    estimator_ : regressor
        The weighted fit.
    erm_estimator_ : regressor
        The plain fit on all rows, with the user's ``sample_weight`` only.
    weight_model_ : estimator
        The fitted weight model behind ``score_samples``.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights. Their total is that of the user's weights, or n.
    effective_sample_size_ : float
        The squared sum of the training weights over their sum of squares.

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
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.weight_model = weight_model
        self.weight_fit = weight_fit
        self.cv = cv
        self.clip = clip
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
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
            Rows of one group stay in one fold.

        Returns
        -------
        self
            The fitted trainer.
        """
        given = self._check_sample(X, y, sample_weight, groups)
        procedure = self._procedure(given, self.weight_fit, self.clip, self.n_iter)
        self._keep(given, run_two_steps(procedure, procedure.rows_to_fit(given)))
        return self

    def predict(
        self, X: Table, return_std: bool = False, *, return_confidence: bool = False
    ) -> Any:
        """Predict with the weighted fit.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Features.
        return_std : bool, default=False
            Also return the size of each error.
        return_confidence : bool, default=False
            Also return ``score_samples(X)``.

        Returns
        -------
        prediction : ndarray of shape (n_samples,)
            The predictions.
        std : ndarray of shape (n_samples,)
            Only with ``return_std``. It is ``score_samples(X) ** -0.5``, in the units
            of y. With :class:`InverseScale` it is ``1 / score_samples(X)``, the mean
            absolute error.
        confidence : ndarray of shape (n_samples,)
            Only with ``return_confidence``.
        """
        X = predict_table(self, X)
        prediction = output(self.estimator_, X)
        if not (return_std or return_confidence):
            return prediction
        confidence = self.score_samples(X)
        return self._as_asked(prediction, confidence, return_std, return_confidence)


class WeightedERMClassifier(ClassifierMixin, TwoStepTrainer):
    """Learn where the labels are clear, and fit a classifier with those weights.

    Parameters
    ----------
    estimator : classifier, default=None
        Any learner that takes sample weights, or a ``Pipeline`` that ends in one.
        None means :class:`~werm.learners.BoostedClassifier`.
    weight_model : estimator, default=None
        Fitted on X and the labels; its ``predict`` is the weight. None means
        :class:`Margin`.
    weight_fit : {"cross", "split", "same"}, default="cross"
        Which rows teach the weights; see :class:`WeightedERMRegressor`.
    cv : int, splitter or list of splits, default=5
        The folds of "cross": a partition of the rows, or forward folds such as
        ``TimeSeriesSplit``. An integer means shuffled, stratified folds, grouped if
        ``groups`` is given.
    n_jobs : int, default=None
        Folds to fit at once, through joblib.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and every inner ``random_state`` that is None.

    Attributes
    ----------
    estimator_ : classifier
        The weighted fit.
    erm_estimator_ : classifier
        The plain fit on all rows, with the user's ``sample_weight`` only.
    weight_model_ : estimator
        The fitted weight model behind ``score_samples``.
    sample_weight_ : ndarray of shape (n_samples,)
        The training weights. Their total is that of the user's weights, or n.
    effective_sample_size_ : float
        The squared sum of the training weights over their sum of squares.
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of ``predict_proba``.

    See Also
    --------
    werm.Margin : The weight for classification.
    werm.experiments.compare : Measures the gain on held-out rows.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from werm import WeightedERMClassifier
    >>> from werm.dgp import NoisyMixture
    >>> X, y = NoisyMixture().sample(5000, random_state=0)
    >>> model = WeightedERMClassifier(LogisticRegression(), random_state=0).fit(X, y)
    >>> model.predict([[-3.0, 0.0], [3.0, 0.0]])
    array([0, 1])
    """

    def __init__(
        self,
        estimator: Estimator = None,
        weight_model: Estimator = None,
        *,
        weight_fit: str = "cross",
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.weight_model = weight_model
        self.weight_fit = weight_fit
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit as :meth:`WeightedERMRegressor.fit` does, with class labels as ``y``."""
        given = self._check_sample(X, y, sample_weight, groups)
        procedure = self._procedure(given, self.weight_fit, clip=None)
        self._keep(given, run_two_steps(procedure, procedure.rows_to_fit(given)))
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Table) -> Array:
        """Predict labels with the weighted fit."""
        X = predict_table(self, X)
        return output(self.estimator_, X)

    @available_if(inner_has("predict_proba", "estimator_"))
    def predict_proba(self, X: Table) -> Array:
        """Return the weighted fit's probabilities, which may be poorly calibrated."""
        X = predict_table(self, X)
        return output(self.estimator_, X, "predict_proba")

    @available_if(inner_has("decision_function", "estimator_"))
    def decision_function(self, X: Table) -> Array:
        """Return the weighted fit's decision function."""
        X = predict_table(self, X)
        return output(self.estimator_, X, "decision_function")
