"""The exact variance of V-fold criteria for histogram densities."""

from typing import Any

import numpy as np
from scipy import sparse

from werm._inputs.arguments import check_count, check_number
from werm._inputs.bins import check_edges
from werm._inputs.types import ArrayLike
from werm.model_selection._histograms import check_equal_folds


def criterion_variance(
    density: Any,
    n: int,
    n_folds: int,
    edges: ArrayLike,
    other_edges: ArrayLike | None = None,
    *,
    overpenalty: float = 1.0,
) -> float:
    """Return the variance of a histogram's V-fold criterion, or of a difference of two.

    The criterion is the empirical risk plus ``overpenalty`` times the V-fold penalty.
    The result is exact for any bins, equal or not and nested or not.

    Parameters
    ----------
    density : object
        Has a ``cdf``, and all its mass within the edges.
    n : int
        The sample size.
    n_folds : int
        V, which must divide n.
    edges : array-like
        The bin edges of the model.
    other_edges : array-like, default=None
        If given, the variance is that of the first criterion minus this model's.
    overpenalty : float, default=1.0
        1 gives the corrected criterion, and ``(V - 1/2) / (V - 1)`` plain V-fold.

    Returns
    -------
    float
        The variance over samples of size n.

    See Also
    --------
    werm.model_selection.HistogramFamily : Scores many histograms at once.

    References
    ----------
    Arlot and Lerasle, "Choice of V for V-Fold Cross-Validation in Least-Squares Density
    Estimation", JMLR 17, 2016.

    Examples
    --------
    >>> from werm.dgp import LinearDensity
    >>> from werm.model_selection import criterion_variance
    >>> two, ten = (
    ...     criterion_variance(LinearDensity(), 100, V, [0, 0.5, 1]) for V in (2, 10)
    ... )
    >>> two > ten
    True
    """
    check_count(n, "n", 2)
    check_equal_folds(n, n_folds)
    check_number(overpenalty, "overpenalty", 0, brackets="[)")
    models = [check_edges(each) for each in (edges, other_edges) if each is not None]
    if not all(np.allclose(density.cdf(each[[0, -1]]), [0, 1]) for each in models):
        raise ValueError("The edges must cover all of the density's mass.")

    # The criterion is a sum over pairs of rows of the kernel "1 / width if they share
    # a bin", and that kernel is constant on the cells of the common refinement.
    grid = np.unique(np.concatenate(models))
    mass = np.diff(density.cdf(grid))
    cells = np.arange(len(grid) - 1)
    kernel = sparse.csr_array((len(cells), len(cells)))
    for sign, model in zip([1, -1], models, strict=False):
        bins = np.digitize(grid[:-1], model[1:-1])
        member = sparse.csr_array((np.ones(len(cells)), (cells, bins)))
        kernel += member @ sparse.diags_array(sign / np.diff(model)) @ member.T

    # Hoeffding's decomposition splits that sum into two uncorrelated parts.
    projection = kernel @ mass
    same_fold = 2 * overpenalty - 1
    other_fold = -1 - 2 * overpenalty / (n_folds - 1)
    single = same_fold * kernel.diagonal() - 2 * (n + same_fold) * projection
    single_variance = mass @ (single - mass @ single) ** 2
    pair_variance = (
        mass @ (kernel.power(2) @ mass)
        - 2 * mass @ projection**2
        + (mass @ projection) ** 2
    )
    size = n / n_folds
    pair_weight = (size - 1) * same_fold**2 + (n - size) * other_fold**2
    return float((single_variance + 2 * pair_weight * pair_variance) / n**3)
