"""Selective risk as a scikit-learn scorer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from werm._fitting.losses import Loss, check_loss, estimator_losses
from werm._fitting.scorers import WeightedScorer
from werm._inputs.arguments import check_number
from werm._inputs.types import ArrayLike, Estimator, Table
from werm.selective._risk import selective_risk


def make_selective_scorer(loss: Loss, coverage: float) -> Callable[..., float]:
    """Make a scorer that returns minus the selective risk.

    Each model is scored on the rows that its own ``score_samples`` ranks highest.

    Parameters
    ----------
    loss : {"squared_error", "absolute_error", "zero_one", "log_loss"} or callable
        A callable maps ``(y, prediction)`` to one loss per row.
    coverage : float in (0, 1]
        The share of rows to keep.

    Returns
    -------
    callable
        ``scorer(estimator, X, y, sample_weight=None)``, for any ``scoring`` argument.
        With metadata routing on, call its ``set_score_request(sample_weight=True)``.

    See Also
    --------
    werm.selective.selective_risk : The risk at one coverage.
    werm.model_selection.VFoldSearchCV : Chooses parameters by V-fold criteria.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from werm import WeightedERMRegressor
    >>> from werm.dgp import SineRegression
    >>> from werm.selective import make_selective_scorer
    >>> X, y = SineRegression().sample(500, random_state=0)
    >>> model = WeightedERMRegressor(Ridge(), random_state=0).fit(X, y)
    >>> surest = make_selective_scorer("squared_error", coverage=0.2)
    >>> everything = make_selective_scorer("squared_error", coverage=1.0)
    >>> surest(model, X, y) > everything(model, X, y)
    True
    """
    check_loss(loss)
    check_number(coverage, "coverage", 0, 1, "(]")
    return _SelectiveScorer(loss, coverage)


@dataclass(frozen=True)
class _SelectiveScorer(WeightedScorer):
    loss: Loss
    coverage: float

    def __call__(
        self, estimator: Estimator, X: Table, y: ArrayLike, sample_weight: Any = None
    ) -> float:
        losses = estimator_losses(self.loss, estimator, X, y)
        confidence = estimator.score_samples(X)
        return -selective_risk(
            losses, confidence, self.coverage, sample_weight=sample_weight
        )
