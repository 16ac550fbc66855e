"""Multi-layer perceptrons, trained with torch and stored as NumPy arrays."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, gen_batches
from threadpoolctl import ThreadpoolController

from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_choice, check_count, check_number
from werm._inputs.sample import Sample, sign_limits
from werm._inputs.types import Array, ArrayLike, Seed
from werm.learners._inputs import fit_sample, predict_array

_RIDGE_PER_ROW = np.logspace(-7, 1, 9)
_ROWS_PER_CHUNK = 1024
_BLAS = ThreadpoolController().select(user_api="blas")
# Threads take turns to limit BLAS, since only the one that sets the limit can lift it.
_TURN = threading.RLock()


class _MLP(BaseEstimator):
    _scale: float

    def __init__(
        self,
        *,
        hidden_layer_sizes: Sequence[int] = (64, 64),
        solver: str = "adam",
        learning_rate: float = 0.05,
        n_steps: int = 600,
        batch_size: int = 512,
        weight_decay: float | None = None,
        validation_fraction: float = 0.1,
        device: str = "cpu",
        random_state: Seed = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.solver = solver
        self.learning_rate = learning_rate
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.weight_decay = weight_decay
        self.validation_fraction = validation_fraction
        self.device = device
        self.random_state = random_state

    def _train(self, sample: Sample, n_outputs: int, loss: str) -> None:
        self._check_settings()
        if find_spec("torch") is None:
            raise ImportError(
                f"{type(self).__name__} is trained with torch, which is not installed. "
                "It comes with the extra werm[torch]: in werm's folder, run "
                'pip install ".[torch]".'
            )
        from werm.learners._training import train

        X = sample.X
        self._scaler = StandardScaler().set_output(transform="default").fit(X)
        widths = [X.shape[1], *self.hidden_layer_sizes, n_outputs]
        layers = train(self, replace(sample, X=self._scaler.transform(X)), widths, loss)
        self.coefs_ = layers[::2]
        self.intercepts_ = layers[1::2]

    def _check_settings(self) -> None:
        if np.ndim(self.hidden_layer_sizes) != 1:
            raise ValueError(
                "hidden_layer_sizes must be a tuple of widths, such as (64, 64); "
                f"got {self.hidden_layer_sizes!r}."
            )
        for width in self.hidden_layer_sizes:
            check_count(width, "Each of hidden_layer_sizes")
        check_choice(self.solver, "solver", ["adam", "sgd"])
        check_number(self.learning_rate, "learning_rate", 0)
        check_count(self.n_steps, "n_steps")
        check_count(self.batch_size, "batch_size")
        if self.weight_decay is not None:
            check_number(self.weight_decay, "weight_decay", 0, brackets="[)")
        check_number(self.validation_fraction, "validation_fraction", 0, 1, "[)")

    def _hidden(self, X: Array) -> Array:
        """Return the activations that feed the last layer."""
        X = self._scaler.transform(X)
        hidden = np.empty((len(X), len(self.coefs_[-1])))
        for rows in gen_batches(len(X), _ROWS_PER_CHUNK):
            chunk = X[rows]
            for matrix, bias in zip(self.coefs_[:-1], self.intercepts_, strict=False):
                chunk = chunk @ matrix + bias
                chunk *= expit(chunk)
            hidden[rows] = chunk
        return hidden

    def _outputs(self, X: ArrayLike) -> Array:
        hidden = self._hidden(predict_array(self, X))
        return hidden @ self.coefs_[-1] + self.intercepts_[-1]

    def _solve_first_output(self, hidden: Array, y: Array, weights: Array) -> None:
        """Replace the last layer's first output by a weighted ridge fit."""
        if len(y) > 2:
            ridge = RidgeCV(len(y) * _RIDGE_PER_ROW)
            ridge.fit(hidden, y, weights / weights.mean())
            self.coefs_[-1][:, 0] = ridge.coef_
            self.intercepts_[-1][0] = ridge.intercept_

    def _standardise_target(self, y: Array, ordered: bool) -> Array:
        """Centre and scale y. A constant y gets scale 0, so it is predicted exactly."""
        self._limits = sign_limits(y, ordered)
        self._centre, self._scale = (y.mean(), y.std()) if np.ptp(y) else (y[0], 0.0)
        return (y - self._centre) / (self._scale or 1.0)


class TorchMLPRegressor(RegressorMixin, _MLP):
    """A multi-layer perceptron for regression that takes sample weights.

    It scales its own inputs and target. Training runs on one thread, so results do
    not depend on ``n_jobs``. It needs the extra ``werm[torch]``; prediction needs
    neither torch nor the device.

    Parameters
    ----------
    loss : {"squared_error", "gamma", "pinball"}, default="squared_error"
        "gamma" fits a positive mean through a log link, as a variance model needs.
    quantile : float in (0, 1), default=0.5
        The level of pinball loss. At 0.5 that is half the absolute error.
    refit_last_layer : bool, default=True
        With squared error, finish by solving for the last layer on all rows: weighted
        ridge regression, with the penalty chosen by leave-one-out.
    hidden_layer_sizes : tuple of int, default=(64, 64)
        Widths of the SiLU layers.
    solver : {"adam", "sgd"}, default="adam"
        AdamW with a one-cycle learning rate, or plain SGD at a constant rate.
    learning_rate : float, default=0.05
        The peak rate of "adam", or the rate of "sgd".
    n_steps : int, default=600
        Gradient steps, whatever the number of rows.
    batch_size : int, default=512
        Rows in a step.
    weight_decay : float, default=None
        Each step shrinks the parameters by this times the learning rate. None means
        0 for "sgd", and for "adam" ``400 / n_samples``, kept between 0.2 and 1.5.
    validation_fraction : float in [0, 1), default=0.1
        Share of rows, at most 1,000, held out to choose which step's network to
        keep. With 500 or more, the last step wins unless it is clearly worse. They are
        whole ``groups`` if ``fit`` gets those, and the latest rows if ``ordered``.
    device : str, default="cpu"
        The torch device to train on, such as "cuda".
    random_state : int, Generator or RandomState, default=None
        Seeds the initial parameters, the held-out rows and the batches.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        Each layer's matrix and bias, for scaled inputs and target.

    See Also
    --------
    werm.learners.GaussianMLP : A network for the mean and the variance.
    werm.learners.TorchMLPClassifier : A network for classification.

    Examples
    --------
    >>> from werm.dgp import SineRegression
    >>> from werm.learners import TorchMLPRegressor
    >>> process = SineRegression()
    >>> X, y = process.sample(5000, random_state=0)
    >>> model = TorchMLPRegressor(random_state=0)
    >>> model = model.fit(X, y, sample_weight=process.weight(X))
    >>> model.score(X, process.bayes(X)) > 0.99
    True
    """

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        quantile: float = 0.5,
        refit_last_layer: bool = True,
        hidden_layer_sizes: Sequence[int] = (64, 64),
        solver: str = "adam",
        learning_rate: float = 0.05,
        n_steps: int = 600,
        batch_size: int = 512,
        weight_decay: float | None = None,
        validation_fraction: float = 0.1,
        device: str = "cpu",
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            hidden_layer_sizes=hidden_layer_sizes,
            solver=solver,
            learning_rate=learning_rate,
            n_steps=n_steps,
            batch_size=batch_size,
            weight_decay=weight_decay,
            validation_fraction=validation_fraction,
            device=device,
            random_state=random_state,
        )
        self.loss = loss
        self.quantile = quantile
        self.refit_last_layer = refit_last_layer

    @all_or_nothing
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        ordered: bool = False,
    ) -> Self:
        """Minimise the weighted mean loss. An ``ordered`` series may cross 0."""
        check_choice(self.loss, "loss", ["squared_error", "gamma", "pinball"])
        check_number(self.quantile, "quantile", 0, 1)
        sample = fit_sample(self, X, y, sample_weight, groups)
        matrix = sample.X
        target = sample.y
        weights = sample.weights
        self._log_link = self.loss == "gamma"
        if self._log_link:
            if target.min() < 0 or not target.any():
                raise ValueError("loss='gamma' needs y of at least 0, and not all 0.")
            self._scale = np.average(target, weights=weights)
            target = target / self._scale
        else:
            target = self._standardise_target(target, ordered)

        self._train(replace(sample, y=target, ordered=ordered), 1, self.loss)
        if self.loss == "squared_error" and self.refit_last_layer:
            with _TURN, _BLAS.limit(limits=1):
                self._solve_first_output(self._hidden(matrix), target, weights)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the fitted mean, or the fitted quantile under pinball loss."""
        output = self._outputs(X)[:, 0]
        if self._log_link:
            return self._scale * _exp(output)
        return (self._centre + self._scale * output).clip(*self._limits)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "gamma"
        return tags


class GaussianMLP(RegressorMixin, _MLP):
    """One network for the mean and the variance, fitted by Gaussian likelihood.

    It finishes by solving for the mean's last layer, with the variance held fixed.

    The parameters are those of :class:`TorchMLPRegressor`, without ``loss``,
    ``quantile`` and ``refit_last_layer``.

    See Also
    --------
    werm.learners.TorchMLPRegressor : A network for regression.
    werm.InverseVariance : The weight for squared loss.

    References
    ----------
    Nix and Weigend, "Estimating the mean and variance of the target probability
    distribution", 1994.

    Examples
    --------
    >>> from werm.dgp import SineRegression
    >>> from werm.learners import GaussianMLP
    >>> X, y = SineRegression().sample(5000, random_state=0)
    >>> model = GaussianMLP(random_state=0).fit(X, y)
    >>> mean, std = model.predict([[1.0], [9.0]], return_std=True)
    >>> bool(std[1] > 4 * std[0])
    True
    """

    @all_or_nothing
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        ordered: bool = False,
    ) -> Self:
        """Maximise the weighted Gaussian log-likelihood."""
        sample = fit_sample(self, X, y, sample_weight, groups)
        matrix = sample.X
        target = sample.y
        weights = sample.weights
        target = self._standardise_target(target, ordered)
        self._train(replace(sample, y=target, ordered=ordered), 2, "gaussian")
        with _TURN, _BLAS.limit(limits=1):
            hidden = self._hidden(matrix)
            variance = _exp(hidden @ self.coefs_[-1][:, 1] + self.intercepts_[-1][1])
            self._solve_first_output(hidden, target, weights / variance)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Return the mean of y given x and, if asked, its standard deviation too."""
        mean, log_variance = self._outputs(X).T
        mean = (self._centre + self._scale * mean).clip(*self._limits)
        return (mean, self._scale * np.sqrt(_exp(log_variance))) if return_std else mean


class TorchMLPClassifier(ClassifierMixin, _MLP):
    """A multi-layer perceptron for two or more classes, fitted by cross-entropy.

    The parameters are those of :class:`TorchMLPRegressor`, without ``loss``,
    ``quantile`` and ``refit_last_layer``.

    See Also
    --------
    werm.learners.TorchMLPRegressor : A network for regression.

    Examples
    --------
    >>> from werm.dgp import NoisyMixture
    >>> from werm.learners import TorchMLPClassifier
    >>> X, y = NoisyMixture().sample(5000, random_state=0)
    >>> model = TorchMLPClassifier(random_state=0).fit(X, y)
    >>> model.predict([[-3.0, 0.0], [3.0, 0.0]])
    array([0, 1])
    """

    @all_or_nothing
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        ordered: bool = False,
    ) -> Self:
        """Minimise the weighted mean cross-entropy."""
        sample = fit_sample(self, X, y, sample_weight, groups)
        self.classes_, codes = np.unique(sample.y, return_inverse=True)
        self._train(
            replace(sample, y=codes, ordered=ordered),
            len(self.classes_),
            "cross_entropy",
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probability of each class in ``classes_``."""
        return softmax(self._outputs(X), axis=1)

    def predict(self, X: ArrayLike) -> Array:
        """Return the likeliest class."""
        likeliest = self._outputs(X).argmax(axis=1)
        return self.classes_[likeliest]


def _exp(output: Array) -> Array:
    """Undo a log link, staying positive and finite far from the training data."""
    return np.exp(output.clip(-20, 50))
