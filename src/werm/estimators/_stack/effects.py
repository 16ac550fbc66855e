"""A learner that is also told each entity's effect, as learned from its own rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

from werm._fitting.copies import find_copies
from werm._fitting.estimators import takes_read_table
from werm._fitting.periods import in_order_of_time
from werm._fitting.single_fit import fit_once
from werm._inputs.outliers import capped_values
from werm._inputs.sample import Sample, check_rows
from werm._inputs.tables import ReadTable
from werm._inputs.types import Array, Estimator
from werm.estimators._stack.learners import with_spread
from werm.estimators._stack.random_effect import RandomEffect
from werm.learners._smooth_ridge import SmoothRidge
from werm.learners._table_learner import TableLearner, TargetUnits, of_mean_one

_INNER_FOLDS = 10
# The effects of several columns are fitted in turn, for this many rounds.
_ROUNDS = 3


def takes_effects(learner: Estimator) -> bool:
    """Only our own learners can be given further columns."""
    return isinstance(learner, TableLearner) and takes_read_table(learner)


class WithEffects(RegressorMixin, BaseEstimator):
    """Fit a learner on the table and on two more columns for each kind of entity.

    One is the entity's random effect on what a ridge regression leaves of y, and the
    other its random effect on y itself. A training row's are learned without that row,
    so the learner trusts them as far as it can on a new row. ``strengths`` maps each
    column's position to a share. The prediction goes that share of the way from a fit
    without its effects to a fit with them, since a tree would undo any shrinking of the
    effects themselves.
    """

    _takes_read_table = True

    def __init__(
        self, estimator: Estimator, strengths: dict[int, float], random_state: int
    ) -> None:
        self.estimator = estimator
        self.strengths = strengths
        self.random_state = random_state

    def fit(
        self,
        X: ReadTable,
        y: Array,
        sample_weight: Array | None = None,
        groups: Array | None = None,
        *,
        X_val: ReadTable | None = None,
        y_val: Array | None = None,
        sample_weight_val: Array | None = None,
        ordered: bool = False,
        time: Array | None = None,
    ) -> Self:
        given = check_rows(X, y, sample_weight, groups, "numbers")
        sample = in_order_of_time(replace(given, table=given.X, ordered=ordered), time)
        effects = self._learn_effects(sample)
        # Fit k has the effects of the k strongest columns.
        shares = -np.diff([1, *(self.strengths[j] for j in self._known), 0])
        self.fits_ = []
        for k in np.flatnonzero(shares):
            table = _beside(sample.X, effects[: 2 * k])
            validation = None
            if X_val is not None:
                held_out = _beside(X_val, self._effects(X_val)[0][: 2 * k])
                validation = check_rows(
                    held_out, y_val, sample_weight_val, target="numbers"
                )
            training = replace(sample, X=table, table=table)
            self.fits_.append(
                (k, shares[k], fit_once(self.estimator, training, validation))
            )
        return self

    def predict(self, X: ReadTable, return_std: bool = False) -> Any:
        """The std joins the learner's own spread and the doubt about the effects."""
        effects, doubt = self._effects(X)
        outputs = np.zeros((len(X), 2))
        for k, share, model in self.fits_:
            table = _beside(X, effects[: 2 * k])
            outputs += share * with_spread(model, table, table)
        prediction, spread = outputs.T
        return (prediction, np.sqrt(spread**2 + doubt)) if return_std else prediction

    def _learn_effects(self, sample: Sample) -> list[Array]:
        """Return the training rows' further columns."""
        codes = sample.X.codes
        weights = of_mean_one(sample.weights)
        self._units = TargetUnits(sample)
        y = self._units.from_y(capped_values(sample.y))
        left = y - self._without_entities(replace(sample, y=y))
        in_order = sorted(self.strengths, key=lambda j: -self.strengths[j])
        # The rows that name no entity count as one more.
        self._known = {j: pd.Index(codes[:, j]).unique() for j in in_order}
        entities = {j: self._known[j].get_indexer(codes[:, j]) for j in in_order}

        self._on_residual = {}
        own = {j: np.zeros(len(y)) for j in entities}
        for j in list(entities) * (_ROUNDS if len(entities) > 1 else 1):
            self._on_residual[j] = RandomEffect.fit(entities[j], left + own[j], weights)
            effects = self._on_residual[j].effects(entities[j])
            left = left + own[j] - effects
            own[j] = effects
        self._on_y = {j: RandomEffect.fit(entities[j], y, weights) for j in entities}

        rest = weights, _inner_parts(sample, self.random_state), sample.ordered
        columns = []
        for j, each in entities.items():
            for effect, values in (self._on_residual, left + own[j]), (self._on_y, y):
                columns.append(effect[j].held_out_effects(each, values, *rest))
        return columns

    def _without_entities(self, sample: Sample) -> Array:
        """Fit y by the other columns. A ridge is too stiff to learn the entities."""
        codes = sample.X.codes.copy()
        codes[:, list(self.strengths)] = 0
        table = ReadTable(codes, sample.X.is_category)
        ridge = SmoothRidge(random_state=self.random_state)
        return fit_once(ridge, replace(sample, X=table, table=table)).predict(table)

    def _effects(self, table: ReadTable) -> tuple[list[Array], Array]:
        codes = table.codes
        columns = []
        doubt = np.zeros(len(codes))
        for j, known in self._known.items():
            entities = known.get_indexer(codes[:, j])
            columns.append(self._on_residual[j].effects(entities))
            columns.append(self._on_y[j].effects(entities))
            doubt += self.strengths[j] * self._on_residual[j].doubts(entities)
        return columns, doubt * self._units.unit**2

    def describe(self) -> pd.DataFrame:
        """For each column: the std of its effects, and what a new entity adds."""
        rows = {}
        for j, effect in self._on_residual.items():
            usual = np.average(
                effect.doubts(np.arange(len(effect.rows))), weights=effect.rows
            )
            rows[j] = effect.variance, self.strengths[j] * (effect.variance - usual)
        table = pd.DataFrame.from_dict(rows, "index", columns=["variance", "if new"])
        return table * self._units.unit**2


def describe_effects(models: Sequence[Estimator]) -> pd.DataFrame:
    """Average :meth:`WithEffects.describe` over the models that have effects."""
    tables = [each.describe() for each in models if isinstance(each, WithEffects)]
    empty = pd.DataFrame(columns=["variance", "if new"], dtype=float)
    return sum(tables) / len(tables) if tables else empty


def _inner_parts(sample: Sample, seed: int) -> Array:
    """Number the parts whose rows may not teach each other's effect."""
    if sample.ordered:
        return sample.periods
    units = find_copies(sample).fold_units
    units = np.arange(sample.n_rows) if units is None else pd.factorize(units)[0]
    return np.random.default_rng(seed).integers(_INNER_FOLDS, size=len(units))[units]


def _beside(table: ReadTable, columns: list[Array]) -> ReadTable:
    # Dropping the last digits keeps a change of units from breaking the trees' ties.
    codes = np.column_stack([table.codes, *np.round(columns, 4)])
    return ReadTable(codes, np.append(table.is_category, np.zeros(len(columns), bool)))
