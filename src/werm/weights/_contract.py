"""What makes an estimator a weight model."""

from werm._fitting.estimators import (
    check_clonable,
    core_of,
    is_estimator,
    output,
    tags_of,
)
from werm._inputs.arguments import check_number
from werm._inputs.sample import check_weights
from werm._inputs.types import Array, Estimator, Table
from werm.weights._known import KnownWeight


def fitted_on(weight_model: Estimator) -> str | None:
    """Return "labels" or "residuals", if the weight model inside says."""
    return getattr(core_of(weight_model), "fitted_on", None)


def error_power(weight_model: Estimator) -> int | None:
    """Return 2 for InverseVariance, 1 for InverseScale, and None for any other."""
    return getattr(core_of(weight_model), "error_power", None)


def is_known(weight_model: Estimator) -> bool:
    return isinstance(core_of(weight_model), KnownWeight)


def weights_of(weight_model: Estimator, X: Table, table: Table) -> Array:
    """Return a fitted weight model's output, held to its contract."""
    return check_weights(output(weight_model, X, table=table), X.shape[0])


def clip_for(weight_model: Estimator, clip: float | None) -> float | None:
    """Check ``clip``. It limits errors of learning, which known weights lack."""
    if clip is not None:
        check_number(clip, "clip", 1, brackets="[]")
    return None if is_known(weight_model) else clip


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
