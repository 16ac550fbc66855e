"""Settings that grow smoothly with the number of rows."""

from typing import Any

import numpy as np

#: The sizes at which settings are stated. They were chosen at the middle three, on the
#: tables that the benchmarks list as tuned on.
SIZES = 200, 1_700, 12_000, 40_000, 1_000_000


def for_rows(n_rows: int, **at_sizes: tuple[float, ...]) -> dict[str, Any]:
    """Interpolate each setting in log rows. One stated in integers stays an integer."""
    settings = {}
    for name, values in at_sizes.items():
        value = float(np.interp(np.log(n_rows), np.log(SIZES), values))
        settings[name] = round(value) if isinstance(values[0], int) else value
    return settings
