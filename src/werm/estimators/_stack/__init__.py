"""The stack: its fit, its confidence and its mix."""

from werm.estimators._stack.regressor import StackedERMRegressor

__all__ = ["StackedERMRegressor"]
