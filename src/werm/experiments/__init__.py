"""Repeated simulations and held-out comparisons, returned as tidy DataFrames."""

from werm.experiments._compare import compare
from werm.experiments._decompose import decompose
from werm.experiments._rate import fit_rate
from werm.experiments._replicate import replicate

__all__ = ["compare", "decompose", "fit_rate", "replicate"]
