"""Grid search by V-fold cross-validation or V-fold penalisation."""

import copy
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from werm._fitting.cross_fit import fit_clone
from werm._fitting.estimators import (
    check_clonable,
    inner_has,
    learns_from_read_table,
    tags_of,
)
from werm._fitting.first_step import check_sample
from werm._fitting.folds import is_partition, split_sample
from werm._fitting.parallel import map_over_data, progress_bar
from werm._fitting.rollback import all_or_nothing
from werm._fitting.routing import check_takes_weights, takes_sources
from werm._fitting.scorers import check_scores_weights, weighted_score
from werm._inputs.arguments import check_choice, check_number, draw_seed
from werm._inputs.sample import Sample
from werm._inputs.types import Array, ArrayLike, Estimator, Fold, Seed, Table
from werm.model_selection._evaluation import Evaluation, make_scorer
from werm.model_selection._results import report_failures, tabulate
from werm.weights._contract import fitted_on

_TARGETS: dict[str | None, str] = {
    "classifier": "labels",
    "labels": "labels",
    "regressor": "numbers",
    "residuals": "numbers",
}


def _of_the_winner(method: str) -> Any:
    """Make a method that the search has only if its estimator does."""

    def call(self: Estimator, X: Table, **arguments: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.best_estimator_, method)(X, **arguments)

    call.__name__ = method
    call.__qualname__ = f"VFoldSearchCV.{method}"
    call.__doc__ = f"Call ``{method}`` on the best estimator."
    return available_if(inner_has(method, "best_estimator_"))(call)


class VFoldSearchCV(MetaEstimatorMixin, BaseEstimator):
    """Choose parameters by V-fold cross-validation or by a V-fold penalty.

    Each candidate is fitted at most V + 1 times. Around a weight model, with
    ``scoring=None``, the search is itself a weight model.

    Parameters
    ----------
    estimator : estimator
        What to tune.
    param_grid : dict or list of dict
        As in ``GridSearchCV``.
    criterion : {"cv", "penalty"}, default="cv"
        "cv" is the mean held-out score, as in ``GridSearchCV``. "penalty" is the
        training score less ``overpenalty`` times the V-fold penalty. It holds every
        candidate's full fit in memory, and favours learners that interpolate.
    overpenalty : float, default=1.0
        For "penalty" only. At 1 the criterion is Burman's corrected V-fold.
    cv : int, splitter or list of splits, default=5
        An integer means shuffled folds: stratified for a classifier or a
        :class:`~werm.Margin`, and grouped if ``groups`` is given. The number of rows
        gives leave-one-out. With ``time`` it means forward folds. For "penalty" the
        folds must partition the rows.
    scoring : str or callable, default=None
        None means the estimator's ``score``, except that a regressor under "penalty"
        gets minus squared error. The penalty needs a mean of per-row terms, so it
        refuses R², AUC and selective scorers.
    n_jobs : int, default=None
        Fits to run at once, through joblib.
    progress : bool, default=False
        Show a progress bar.
    random_state : int, Generator or RandomState, default=0
        Seeds the folds.

    Attributes
    ----------
    cv_results_ : dict of ndarray
        The columns of ``GridSearchCV``, with "criterion_score", which is maximised,
        and "rank_criterion_score". "penalty" adds training scores and
        "empirical_score". A failed candidate scores NaN and ranks last.
    best_estimator_ : estimator
        The winner, fitted on all rows, or on the latest window of rolling folds.
    best_params_ : dict
        Its parameters.
    best_index_ : int
        Its place in ``cv_results_``.
    best_score_ : float
        Its criterion.
    scorer_ : callable
        The scorer used.
    n_splits_ : int
        V.
    refit_time_ : float
        Seconds taken by the winner's fit on all rows.

    See Also
    --------
    werm.model_selection.vfold : The plain criterion.
    werm.model_selection.corrected_vfold : The bias-corrected criterion.

    References
    ----------
    Arlot, "V-fold cross-validation improved: V-fold penalization", arXiv:0802.0566,
    2008.

    Arlot and Lerasle, "Choice of V for V-Fold Cross-Validation in Least-Squares Density
    Estimation", JMLR 17, 2016.

    Examples
    --------
    >>> from werm.dgp import SineRegression
    >>> from werm.learners import Regressogram
    >>> from werm.model_selection import VFoldSearchCV
    >>> X, y = SineRegression().sample(500, random_state=0)
    >>> learner, grid = Regressogram(bounds=(0, 10)), {"bins": [2, 20, 200]}
    >>> VFoldSearchCV(learner, grid, criterion="penalty").fit(X, y).best_params_
    {'bins': 20}
    """

    def __init__(
        self,
        estimator: Estimator,
        param_grid: Any,
        *,
        criterion: str = "cv",
        overpenalty: float = 1.0,
        cv: Any = 5,
        scoring: str | Callable[..., float] | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.criterion = criterion
        self.overpenalty = overpenalty
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sources: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """Score every candidate, and fit the best on all rows.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Features.
        y : array-like, default=None
            Target, if the estimator takes one.
        sample_weight : array-like of shape (n_samples,), default=None
            Used both to fit and to score. Rows of weight 0 are left out.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold. None means that the copies of a row do.
        sources : array-like of shape (n_samples,), default=None
            Handed on to a trainer's ``fit``. They play no part in the scores.
        time : array-like of shape (n_samples,), default=None
            Each row's date or number. The folds then run forward, by whole periods, as
            in :meth:`werm.WeightedERMRegressor.fit`, and a trainer gets the times too.

        Returns
        -------
        self
            The fitted search.
        """
        grid, candidates = self._candidates()
        sample, folds = self._split(
            (X, y, sample_weight, groups, sources, time), candidates
        )
        penalised = self.criterion == "penalty"
        self.scorer_ = make_scorer(self.estimator, self.scoring, additive=penalised)
        if sample.sample_weight is not None:
            check_scores_weights(self.scorer_, self.scoring)
        untried = penalised and not isinstance(self.scoring, str)
        step = Evaluation(self.scorer_, penalised, folds[0][1][0] if untried else None)
        splits = [*folds, (np.arange(sample.n_rows), None)] if penalised else folds
        tasks = [(candidate, *split) for candidate in candidates for split in splits]
        with progress_bar(total=len(tasks), disable=not self.progress) as bar:
            on_done = bar.update if self.progress else None
            flat = map_over_data(step, sample, tasks, self.n_jobs, on_done)
        outcomes = [flat[i : i + len(splits)] for i in range(0, len(flat), len(splits))]

        sizes = [sample.weights[test].sum() for _, test in folds]
        overpenalty = self.overpenalty if penalised else None
        self.cv_results_ = tabulate(grid, outcomes, sizes, overpenalty)
        report_failures(self.cv_results_, outcomes)
        self.n_splits_ = len(folds)
        self.best_index_ = int(self.cv_results_["rank_criterion_score"].argmin())
        self.best_params_ = grid[self.best_index_]
        self.best_score_ = float(self.cv_results_["criterion_score"][self.best_index_])
        if penalised:
            full = outcomes[self.best_index_][-1]
            self.best_estimator_ = full.model
            self.refit_time_ = full.fit_time
        else:
            start = perf_counter()
            self.best_estimator_ = fit_clone(candidates[self.best_index_], sample)
            self.refit_time_ = perf_counter() - start
        return self

    decision_function = _of_the_winner("decision_function")
    inverse_transform = _of_the_winner("inverse_transform")
    predict = _of_the_winner("predict")
    predict_log_proba = _of_the_winner("predict_log_proba")
    predict_proba = _of_the_winner("predict_proba")
    predict_variance = _of_the_winner("predict_variance")
    score_samples = _of_the_winner("score_samples")
    transform = _of_the_winner("transform")

    def score(
        self, X: Table, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Score the best estimator with ``scorer_``."""
        check_is_fitted(self)
        return weighted_score(self.scorer_, self.best_estimator_, X, y, sample_weight)

    @property
    def classes_(self) -> Array:
        """The class labels of the best estimator."""
        return self.best_estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of features seen in ``fit``."""
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        """The names of the features seen in ``fit``."""
        return self.best_estimator_.feature_names_in_

    def _candidates(self) -> tuple[list[dict[str, Any]], list[Estimator]]:
        check_choice(self.criterion, "criterion", ["cv", "penalty"])
        check_number(self.overpenalty, "overpenalty", 0, brackets="[)")
        if self.criterion == "cv" and self.overpenalty != 1:
            raise ValueError("overpenalty has no effect unless criterion='penalty'.")
        check_clonable(self.estimator, "estimator")
        grid = list(ParameterGrid(self.param_grid))
        if not any(grid):
            raise ValueError(
                "param_grid is empty; give at least one parameter to tune."
            )
        return grid, [
            clone(self.estimator).set_params(**clone(params, safe=False))
            for params in grid
        ]

    def _split(
        self, data: tuple[Any, ...], candidates: list[Estimator]
    ) -> tuple[Sample, list[Fold]]:
        """Check the data once, so that its faults are not blamed on the candidates."""
        kind = tags_of(self.estimator).estimator_type or fitted_on(self.estimator)
        target = None if np.asarray(data[1]).shape[1:] > (1,) else _TARGETS.get(kind)
        # The table is read once for all folds, unless a candidate has its own way.
        read_once = all(map(learns_from_read_table, candidates))
        learners = candidates if read_once else []
        sample = check_sample(*data, target=target, learners=learners)
        seed = draw_seed(self.random_state)
        sample, folds = split_sample(self.cv, sample, seed, any_kind=True)
        if sample.sources is not None and not all(map(takes_sources, candidates)):
            raise TypeError(
                "Only a trainer takes sources. Wrap the learner in one, or pass the "
                "result of weights_by_source as sample_weight."
            )
        sample = sample if read_once else replace(sample, table=None)
        if sample.sample_weight is not None:
            for candidate in candidates:
                check_takes_weights(candidate)
        if self.criterion == "penalty" and not is_partition(folds):
            raise ValueError(
                "For criterion='penalty', cv must partition the rows: each is held out "
                "exactly once and trained on otherwise, as with KFold or GroupKFold. "
                "criterion='cv' takes any splitter, and time."
            )
        if any(tags_of(each).input_tags.pairwise for each in candidates):
            sample = replace(sample, X=sample.X[:, sample.positions])
        return sample, folds

    def __sklearn_tags__(self) -> Tags:
        tags = copy.deepcopy(tags_of(self.estimator))
        tags.requires_fit = True
        tags.array_api_support = False
        return tags
