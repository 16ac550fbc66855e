"""A stack's learners: checking them, cross-fitting them, and asking their models."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import Tags

from werm._fitting.cross_fit import cross_fit
from werm._fitting.folds import honest_folds, is_forward
from werm._fitting.outputs import predict_takes
from werm._fitting.sample import Sample
from werm._fitting.wrappers import inherit_input_tags, named_learners, takes_coded
from werm._inputs.reader import TableReader
from werm._inputs.seeds import draw_seed, seeded_clone
from werm._inputs.tables import CodedTable, copy_for
from werm._inputs.targets import check_numbers
from werm._inputs.types import Array, Estimator, Fold, Seed, Table
from werm.estimators._base import check_learner
from werm.learners import stack_learners

WEIGHTED = "weighted "
_PARAMETERS = {
    "estimators",
    "weight_model",
    "cv",
    "clip",
    "n_bands",
    "n_jobs",
    "progress",
    "random_state",
}


@dataclass(frozen=True)
class Fits:
    """Learners that have been cross-fitted."""

    #: Each learner's models, whose mean predicts a new row.
    models: dict[str, list[Estimator]]
    #: Out of fold, in the shape (rows, learners, 2): a prediction and its spread.
    outputs: Array
    held_out: Array

    @property
    def predictions(self) -> Array:
        return self.outputs[..., 0]


@dataclass(frozen=True)
class Plan:
    """A stack's learners, and the rows and folds that they are fitted on."""

    learners: dict[str, Estimator]
    sample: Sample
    reader: TableReader
    folds: list[Fold]
    seed: int
    n_jobs: int | None
    progress: bool

    def cross_fit(self, weights: Array | None, prefix: str = "") -> Fits:
        forward, models, outputs = is_forward(self.folds), {}, []
        for name, learner in self.learners.items():
            sample = self.sample.weighted(weights).seen_by(learner)
            fit = cross_fit(
                learner,
                sample,
                self.folds,
                _held_out,
                keep_models=not forward,
                # A period's later rows must not move the residuals of its earlier ones.
                stop_early=not forward,
                n_jobs=self.n_jobs,
                progress=self.title(prefix + name),
            )
            # Models of forward folds have missed the latest rows, which matter most.
            models[prefix + name] = [sample.fit(learner)] if forward else fit.models
            outputs.append(fit.predictions)
        return Fits(models, np.stack(outputs, axis=1), fit.held_out)

    def title(self, step: str) -> str | None:
        return step if self.progress else None


def make_plan(
    given: Sample,
    estimators: Any,
    cv: Any,
    n_jobs: int | None,
    random_state: Seed,
    progress: bool = False,
) -> Plan:
    """Check the settings, make the folds, and read the table once."""
    named, seed = _checked(estimators), draw_seed(random_state)
    learners = {name: seeded_clone(each, seed) for name, each in named.items()}
    folds, sample = honest_folds(cv, given, seed), given.counted()
    reader = TableReader(sample.X)
    sample = replace(sample, read_X=reader(sample.X))
    return Plan(learners, sample, reader, folds, seed, n_jobs, progress)


def outputs_by_fold(
    models: dict[str, list[Estimator]], X: Table, table: CodedTable
) -> Array:
    """Return the shape (folds, rows, learners, 2), which ends as ``Fits.outputs``."""
    outputs = []
    for folds in models.values():
        seen = table if takes_coded(folds[0]) else X
        has_std = predict_takes(folds[0], "return_std")
        outputs.append([_with_spread(model, seen, has_std) for model in folds])
    return np.transpose(outputs, (1, 2, 0, 3))


def _with_spread(model: Estimator, X: Table, has_std: bool) -> Array:
    """Return two columns: the prediction, and the model's own spread or 0."""
    X, n_rows = copy_for(model, X), X.shape[0]
    result, name = np.zeros((n_rows, 2)), f"{type(model).__name__}'s output"
    if has_std:
        prediction, spread = model.predict(X, return_std=True)
        result[:, 1] = np.where(np.isfinite(spread), spread, 0)
    else:
        prediction = model.predict(X)
    result[:, 0] = check_numbers(prediction, name, n_rows)
    return result


def _held_out(model: Estimator, rows: Sample) -> Array:
    return _with_spread(model, rows.X, predict_takes(model, "return_std"))


def stack_tags(tags: Tags, estimators: Any) -> Tags:
    # The table is always read for the confidence, which None stands for.
    return inherit_input_tags(tags, None, *named_learners(estimators).values())


def _checked(estimators: Any) -> dict[str, Estimator]:
    if estimators is None:
        return dict(stack_learners())
    named = named_learners(estimators) if isinstance(estimators, list | tuple) else {}
    if not named or not all(isinstance(name, str) for name in named):
        raise TypeError(
            "estimators must be None or a list of (name, learner) pairs, such as "
            f"[('ridge', Ridge())]; got {estimators!r}."
        )
    taken = _PARAMETERS | {WEIGHTED + name for name in named}
    if len(named) < len(estimators) or any(n in taken or "__" in n for n in named):
        raise ValueError(
            "The names in estimators must differ from each other and from the stack's "
            f"parameters, and hold no '__'; got {[name for name, _ in estimators]}."
        )
    for name, learner in named.items():
        check_learner(learner, f"estimators[{name!r}]", classify=False)
    return named
