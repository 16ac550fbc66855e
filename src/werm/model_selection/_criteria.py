"""The V-fold criteria as plain functions of per-fold losses.

They are linear, so they serve for scores as well as for losses.
"""

from typing import Any

import numpy as np

from werm._inputs.types import Array, ArrayLike


def vfold(test_losses: ArrayLike, *, fold_sizes: ArrayLike | None = None) -> Any:
    """Return the V-fold criterion: the mean held-out loss.

    Parameters
    ----------
    test_losses : array-like of shape (..., V)
        For each fold j, the mean loss on fold j of the model fitted without it.
    fold_sizes : array-like of shape (V,), default=None
        Rows, or total sample weight, in each fold. None means equal folds.

    Returns
    -------
    float or ndarray of shape (...)
        The criterion.

    See Also
    --------
    werm.model_selection.corrected_vfold : The bias-corrected criterion.
    werm.model_selection.VFoldSearchCV : Chooses parameters by V-fold criteria.

    Examples
    --------
    >>> from werm.model_selection import vfold
    >>> float(vfold([3.0, 5.0]))
    4.0
    """
    test = np.asarray(test_losses, dtype=np.float64)
    return test @ _shares(test, fold_sizes)


def vfold_penalty(
    train_losses: ArrayLike,
    test_losses: ArrayLike,
    *,
    fold_sizes: ArrayLike | None = None,
) -> Any:
    """Return the V-fold penalty: an estimate of how far training loss understates risk.

    It is the sum of ``p * (1 - p) * (test - train)`` over folds, where p is the
    fold's share of the rows. With equal folds that is Arlot's (2008) penalty.

    Parameters
    ----------
    train_losses, test_losses : array-like of shape (..., V)
        For each fold j, the mean loss of the model fitted without it: on the other
        folds, and on fold j.
    fold_sizes : array-like of shape (V,), default=None
        Rows, or total sample weight, in each fold. None means equal folds.

    Returns
    -------
    float or ndarray of shape (...)
        The penalty, to be added to the training loss of the fit on all rows.

    See Also
    --------
    werm.model_selection.corrected_vfold : The bias-corrected criterion.
    werm.model_selection.VFoldSearchCV : Chooses parameters by V-fold criteria.

    References
    ----------
    Arlot, "V-fold cross-validation improved: V-fold penalization", arXiv:0802.0566,
    2008.

    Examples
    --------
    >>> from werm.model_selection import vfold_penalty
    >>> float(vfold_penalty([1.0, 1.0], [3.0, 5.0]))
    1.5
    """
    train = np.asarray(train_losses, dtype=np.float64)
    test = np.asarray(test_losses, dtype=np.float64)
    if train.shape != test.shape:
        raise ValueError(
            "train_losses and test_losses must have one shape; "
            f"got {train.shape} and {test.shape}."
        )
    shares = _shares(test, fold_sizes)
    return (test - train) @ (shares * (1 - shares))


def corrected_vfold(
    empirical_loss: ArrayLike,
    train_losses: ArrayLike,
    test_losses: ArrayLike,
    *,
    overpenalty: float = 1.0,
    fold_sizes: ArrayLike | None = None,
) -> Any:
    """Return ``empirical_loss + overpenalty * vfold_penalty(...)``.

    ``empirical_loss`` is the training loss of the fit on all rows. At
    ``overpenalty=1`` this is Burman's (1989) bias-corrected V-fold criterion.

    See Also
    --------
    werm.model_selection.vfold : The plain criterion.
    werm.model_selection.vfold_penalty : The V-fold penalty.

    References
    ----------
    Burman, "A comparative study of ordinary cross-validation, v-fold cross-validation
    and the repeated learning-testing methods", 1989.

    Arlot, "V-fold cross-validation improved: V-fold penalization", arXiv:0802.0566,
    2008.

    Examples
    --------
    >>> from werm.model_selection import corrected_vfold
    >>> float(corrected_vfold(2.0, [1.0, 1.0], [3.0, 5.0]))
    3.5
    """
    penalty = vfold_penalty(train_losses, test_losses, fold_sizes=fold_sizes)
    return np.asarray(empirical_loss) + overpenalty * penalty


def _shares(losses: Array, fold_sizes: ArrayLike | None) -> Array:
    if losses.ndim == 0 or losses.shape[-1] < 2:
        raise ValueError("The losses need one value per fold, and at least two folds.")
    n_folds = losses.shape[-1]
    sizes = np.ones(n_folds) if fold_sizes is None else np.asarray(fold_sizes)
    if sizes.shape != (n_folds,) or not np.all(sizes > 0):
        raise ValueError(f"fold_sizes must be {n_folds} positive numbers; got {sizes}.")
    return sizes / sizes.sum()
