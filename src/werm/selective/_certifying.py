"""From calibration rows to a certified threshold, or to why there is none."""

import math
from dataclasses import dataclass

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


@dataclass(frozen=True)
class RiskTarget:
    max_risk: float
    delta: float
    #: No row's loss exceeds this.
    bound: float
    #: Whether each row's loss is 0 or 1.
    binary: bool

    def for_all_rows(
        self, sample: Sample, losses: Array, confidence: Array, advice: str
    ) -> float:
        """``advice`` ends the warning that is given if nothing can be certified."""
        countings = countings_of(sample)
        risk = self.max_risk / self.bound
        test = self._test(sample, countings)
        evidence = Evidence(self._scaled(losses), confidence, countings, test)
        threshold = certified_threshold(evidence, risk, self.delta)
        if threshold == math.inf:
            least = least_certifiable_risk(evidence, self.delta)
            best = f"max_risk={least * self.bound:.3g}" if least < 1 else "no target"
            more = f" These rows could have certified {best}.{advice}"
            self._warn(countings[0].size, name_of_draws(sample), more)
        return threshold

    def for_each_class(
        self, sample: Sample, losses: Array, confidence: Array, classes: Array
    ) -> float:
        """Return the highest of the classes' own thresholds.

        ``delta`` need not be split among them. If any class breaks the limit at this
        threshold, so does the one that truly needs the highest, and that one's own test
        fails with a chance of at most ``delta``.
        """
        threshold = float(confidence.min())
        losses = self._scaled(losses)
        for label in np.union1d(classes, sample.y).tolist():
            own = math.inf
            n_draws = 0.0
            if len(rows := np.flatnonzero(sample.y == label)):
                countings = countings_of(sample.take(rows))
                own = self._of_class(sample, countings, losses[rows], confidence[rows])
                n_draws = countings[0].size
            if own > confidence.max():
                self._warn(n_draws, f"{name_of_draws(sample)} of class {label!r}")
                return math.inf
            threshold = max(threshold, own)
        return threshold

    def _of_class(
        self,
        sample: Sample,
        countings: list[Counting],
        losses: Array,
        confidence: Array,
    ) -> float:
        """Return the lowest threshold that passes, if a refused row has the loss 0.

        That risk only grows as the threshold falls, so one sequence of tests at the
        whole of ``delta`` finds it. The losses are those of one class's rows.
        """
        order = np.argsort(-confidence)
        test = self._test(sample, countings)
        passes = np.ones(len(order) + 1, dtype=bool)
        for counting in countings:
            risks = (
                np.cumsum((losses * counting.weights)[order]) / counting.weights.sum()
            )
            totals = np.append(0, risks) * counting.size
            size = counting.size
            passes &= test(totals, size, self.max_risk / self.bound) <= self.delta
        if passes.all():
            return -math.inf
        # The first test accepts no row. Each later one accepts one more.
        failing = np.append(np.inf, confidence[order])[passes.argmin()]
        return float(np.nextafter(failing, np.inf))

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
