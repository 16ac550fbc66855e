"""What the weight models that wrap a learner share."""

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from werm._fitting.wrappers import inherit_input_tags
from werm._inputs.types import Estimator


class LearnedWeight(BaseEstimator):
    """A weight model that wraps a learner."""

    def __init__(self, estimator: Estimator = None) -> None:
        self.estimator = estimator

    def _default_estimator(self) -> Estimator:
        raise NotImplementedError

    def _learner(self) -> Estimator:
        return self._default_estimator() if self.estimator is None else self.estimator

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return inherit_input_tags(tags, self.estimator)
