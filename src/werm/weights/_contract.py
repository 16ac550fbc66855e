"""What makes an estimator a weight model."""

from sklearn.frozen import FrozenEstimator

from werm._fitting.wrappers import check_clonable, is_estimator, layers, tags_of
from werm._inputs.types import Estimator
from werm.weights._known import KnownWeight
from werm.weights._margin import Margin
from werm.weights._spread import InverseScale, InverseVariance


def fitted_on(weight_model: Estimator) -> str | None:
    """Return "labels" or "residuals" for werm's weight models, even inside a search."""
    core = layers(weight_model)[-1]
    if isinstance(core, InverseScale | InverseVariance):
        return "residuals"
    return "labels" if isinstance(core, Margin) else None


def needs_fit(weight_model: Estimator) -> bool:
    """Tell whether the weights depend on the rows that the model is given."""
    return not isinstance(weight_model, KnownWeight | FrozenEstimator)


def error_power(weight_model: Estimator) -> int:
    """Return p, where a weight is one over the error to the p. Most are variances."""
    return 1 if isinstance(layers(weight_model)[-1], InverseScale) else 2


def check_weight_model(weight_model: Estimator, classify: bool) -> None:
    expected = "Margin" if classify else "InverseVariance or InverseScale"
    if not is_estimator(weight_model):
        raise TypeError(
            f"weight_model must be an estimator whose predict gives weights, such as "
            f"{expected}; got {weight_model!r}. Wrap a function in KnownWeight."
        )
    wrong_target = "residuals" if classify else "labels"
    gives_labels = tags_of(weight_model).estimator_type == "classifier"
    if gives_labels or fitted_on(weight_model) == wrong_target:
        raise TypeError(
            f"weight_model={weight_model!r} does not give weights for this task. "
            f"Use {expected}, which can wrap a learner of your choice."
        )
    check_clonable(weight_model, "weight_model")
