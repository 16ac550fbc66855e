"""Choices that fade in as their evidence grows, so that no result jumps."""

from typing import Any

import numpy as np


def fade_in(evidence: Any, start: float, full: float) -> Any:
    """Return 0 up to ``start``, 1 from ``full``, and a straight line between them."""
    return np.clip((evidence - start) / (full - start), 0.0, 1.0)
