"""Type aliases."""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
from typing_extensions import TypeAliasType

# help() shows these by name. A plain alias would be spelled out, over several lines.
Array = TypeAliasType("Array", npt.NDArray[Any])
ArrayLike = TypeAliasType("ArrayLike", npt.ArrayLike)
Seed = TypeAliasType("Seed", int | np.random.Generator | np.random.RandomState | None)
Fold: TypeAlias = tuple[Array, Array]

# scikit-learn ships no types, and what X may be is up to the wrapped learner.
Estimator = TypeAliasType("Estimator", Any)
Table = TypeAliasType("Table", Any)
