"""Risk on the rows that a model is surest of, and deciding which rows to act on."""

from werm.selective._abstainer import Abstainer
from werm.selective._risk import augrc, aurc, risk_coverage_curve, selective_risk
from werm.selective._scorer import make_selective_scorer

__all__ = [
    "Abstainer",
    "augrc",
    "aurc",
    "make_selective_scorer",
    "risk_coverage_curve",
    "selective_risk",
]
