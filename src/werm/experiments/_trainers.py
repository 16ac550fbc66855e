"""What the experiments that judge a trainer against its plain fit have in common."""

from sklearn.base import clone

from werm._fitting.estimators import is_search
from werm._inputs.types import Estimator
from werm.estimators._base import Trainer


def check_trainer(estimator: Estimator, caller: str) -> None:
    searches = is_search(estimator)
    if not isinstance(estimator.estimator if searches else estimator, Trainer):
        raise TypeError(
            f"{caller} needs a trainer, such as BlendedERMRegressor(learner), or a "
            f"search around one; got {type(estimator).__name__}. A Pipeline goes "
            "inside the trainer, as its learner."
        )
    if searches and not getattr(estimator, "refit", True):
        raise ValueError(f"{caller} needs the search's winner, so refit must be set.")


def trainer_of(fitted: Estimator) -> Estimator:
    return fitted.best_estimator_ if is_search(fitted) else fitted


def without_bars(estimator: Estimator) -> Estimator:
    """Return a clone that shows no progress, since the experiment's bar is enough."""
    bars = [name for name in estimator.get_params() if name.endswith("progress")]
    return clone(estimator).set_params(**dict.fromkeys(bars, False))
