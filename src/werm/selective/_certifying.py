"""From calibration rows to a certified threshold, or to why there is none."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from werm._inputs.sample import Sample
from werm._inputs.types import Array
from werm._inputs.warning import warn
from werm.selective._counting import Counting, countings_of, name_of_draws
from werm.selective._guarantee import (
    Evidence,
    Test,
    binomial,
    certified_threshold,
    hoeffding_bentkus,
    least_certifiable_risk,
    rows_needed,
)

# Another confidence is advised if it lowers the certifiable risk to this share.
_WORTH_IT = 0.95


@dataclass(frozen=True)
class RiskTarget:
    max_risk: float
    delta: float
    #: No row's loss exceeds this.
    bound: float
    #: Whether each row's loss is 0 or 1.
    binary: bool

    def for_all_rows(
        self,
        sample: Sample,
        losses: Array,
        confidence: Array,
        relative: Callable[[], Array] | None = None,
    ) -> float:
        """If nothing passes, the ``relative`` confidence is tried, for advice."""
        countings = countings_of(sample)
        scaled = self._scaled(losses)
        test = self._test(sample, countings)
        evidence = Evidence(scaled, confidence, countings, test)
        threshold = certified_threshold(
            evidence, self.max_risk / self.bound, self.delta
        )
        if threshold < math.inf:
            return threshold
        least = least_certifiable_risk(evidence, self.delta)
        best = f"max_risk={least * self.bound:.3g}" if least < 1 else "no target"
        more = f" These rows could have certified {best}."
        if relative is not None:
            other = Evidence(scaled, relative(), countings, test)
            if (lower := least_certifiable_risk(other, self.delta)) < _WORTH_IT * least:
                more += f" For {lower:.3g}, try confidence='relative'."
        self._warn(countings[0].size, name_of_draws(sample), more)
        return threshold

    def for_one_class(
        self, sample: Sample, label: Any, losses: Array, suspicion: Array
    ) -> float:
        """Return how far a row may be suspected of this class, and be given another.

        Only rows under that ceiling can be answered, and a refused row has the loss 0.
        The class's risk only grows with the ceiling, so one sequence of tests finds it.
        """
        rows = np.flatnonzero(sample.y == label)
        draws = f"{name_of_draws(sample)} of class {label!r}"
        if not len(rows):
            self._warn(0, draws)
            return -math.inf
        countings = countings_of(sample.take(rows))
        test = self._test(sample, countings)
        order = np.argsort(suspicion[rows])
        scaled = self._scaled(losses)[rows]
        passes = np.ones(len(order) + 1, dtype=bool)
        for counting in countings:
            shares = counting.weights / counting.weights.sum()
            totals = np.append(0, np.cumsum((scaled * shares)[order])) * counting.size
            passes &= (
                test(totals, counting.size, self.max_risk / self.bound) <= self.delta
            )
        if passes.all():
            return math.inf
        # The first test accepts no row. Each later one accepts one more.
        ceiling = np.append(-np.inf, suspicion[rows][order])[passes.argmin()]
        if ceiling == -math.inf:
            self._warn(countings[0].size, draws)
        return float(ceiling)

    def _scaled(self, losses: Array) -> Array:
        if losses.min() < 0 or losses.max() > self.bound:
            raise ValueError(
                f"The guarantee needs losses in [0, loss_bound={self.bound:g}], but "
                f"they run from {losses.min():g} to {losses.max():g}. Pass a loss "
                "function that is capped, or a loss_bound that no row can exceed."
            )
        return losses / self.bound

    def _test(self, sample: Sample, countings: list[Counting]) -> Test:
        """A group's loss is the mean of its rows', which need not be 0 or 1."""
        binary = self.binary and (sample.groups is None or len(countings) == 1)
        return binomial if binary else hoeffding_bentkus

    def _warn(self, n_draws: float, draws: str, more: str = "") -> None:
        needed = rows_needed(self.max_risk / self.bound, self.delta)
        reason = (
            f"it needs at least {needed} calibration {draws}, even if none has any "
            f"loss, and got {n_draws:.0f}"
            if n_draws < needed
            else f"no threshold passed on {n_draws:.0f} calibration {draws}. Raise "
            "max_risk, add more, or improve the model"
        )
        warn(
            f"Abstainer accepts nothing at max_risk={self.max_risk:g} and "
            f"delta={self.delta:g}: {reason}.{more}"
        )
