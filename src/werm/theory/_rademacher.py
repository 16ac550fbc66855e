"""Local Rademacher averages of a finite class."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq
from sklearn.utils import check_array, gen_batches

from werm._inputs.arguments import check_count, check_number, make_rng
from werm._inputs.types import Array, ArrayLike, Seed

_CELLS_PER_CHUNK = 2**20


def local_rademacher(
    values: ArrayLike,
    radius: ArrayLike,
    *,
    star_hull: bool = True,
    n_draws: int = 500,
    random_state: Seed = None,
) -> Any:
    """Estimate how well the small functions of a class can fit random signs.

    This is the mean, over signs s, of the largest ``mean(s * h)`` among functions
    with ``mean(h**2) <= radius``. The zero function always counts as one of them.

    Parameters
    ----------
    values : array-like of shape (n_functions, n_samples)
        Each function's values on the sample.
    radius : float or array-like
        Bounds on the mean square, at least 0. Infinity gives the global average.
    star_hull : bool, default=True
        Shrink each function that is too large until it fits, instead of leaving it
        out. This makes the average a sub-root function of the radius.
    n_draws : int, default=500
        Draws of the signs. They are made in chunks, and shared by all radii.
    random_state : int, Generator or RandomState, default=None
        Seeds the signs.

    Returns
    -------
    float or ndarray
        The average, in the shape of ``radius``.

    See Also
    --------
    werm.theory.rademacher_fixed_point : The radius that sets the rate.

    References
    ----------
    Bartlett, Bousquet and Mendelson, "Local Rademacher complexities", 2005.

    Examples
    --------
    >>> from werm.theory import local_rademacher
    >>> local_rademacher([[1.0], [-1.0]], [0.25, 1.0, 4.0])
    array([0.5, 1. , 1. ])
    """
    radii = np.asarray(radius, dtype=np.float64)
    if not np.all(radii >= 0):
        raise ValueError(f"radius must be at least 0; got {radius!r}.")
    average = _local_average(values, star_hull, n_draws, random_state)
    return np.vectorize(average)(radii) if radii.ndim else average(float(radii))


def rademacher_fixed_point(
    values: ArrayLike,
    *,
    scale: float = 1.0,
    n_draws: int = 500,
    random_state: Seed = None,
) -> float:
    """Return the radius r > 0 at which ``scale * local_rademacher(values, r)`` is r.

    If ``scale`` is a B with E[h²] <= B E[h] for every function, the excess risk of ERM
    is of order r / B. That must bound the mean square, and not only the variance.
    The other arguments are those of :func:`local_rademacher`. The result is 0 if the
    average is 0 everywhere.

    See Also
    --------
    werm.theory.local_rademacher : The complexity at one radius.
    werm.theory.bernstein_ratio : Estimates the Bernstein constant.

    References
    ----------
    Bartlett, Bousquet and Mendelson, "Local Rademacher complexities", 2005.

    Examples
    --------
    >>> from werm.theory import rademacher_fixed_point
    >>> round(rademacher_fixed_point([[1.0], [-1.0]], scale=0.5), 6)
    0.25
    """
    check_number(scale, "scale", 0)
    average = _local_average(values, True, n_draws, random_state)
    ceiling = scale * average(np.inf)
    if ceiling == 0:
        return 0.0

    # On a log scale a sub-root function over r decreases, so it crosses 1 once.
    def log_ratio(log_radius: float) -> float:
        return np.log(scale * average(np.exp(log_radius))) - log_radius

    top = np.log(2 * ceiling)
    return float(np.exp(brentq(log_ratio, top - 200, top)))


def _local_average(
    values: ArrayLike, star_hull: bool, n_draws: int, random_state: Seed
) -> Callable[[float], float]:
    functions = check_array(values, dtype=np.float64, input_name="values")
    check_count(n_draws, "n_draws")
    rng = make_rng(random_state)
    n_samples = functions.shape[1]
    fits = np.empty((n_draws, len(functions)))
    for draws in gen_batches(n_draws, max(1, _CELLS_PER_CHUNK // n_samples)):
        signs = rng.choice([-1.0, 1.0], (draws.stop - draws.start, n_samples))
        fits[draws] = signs @ functions.T / n_samples
    squares: Array = np.einsum("ij,ij->i", functions, functions) / n_samples

    def average(radius: float) -> float:
        too_large = squares > radius
        shrink = np.ones(len(squares))
        shrink[too_large] = np.sqrt(radius / squares[too_large]) if star_hull else 0
        return float((fits * shrink).max(axis=1, initial=0).mean())

    return average
