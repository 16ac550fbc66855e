"""The training loop that every MLP shares, and the only file that imports torch."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer
from torch.optim.lr_scheduler import ConstantLR, LRScheduler, OneCycleLR

from werm._inputs.types import Array
from werm.learners._threads import SharedLimit

_STEPS_PER_CHECK = 10
_MAX_VALIDATION_ROWS = 1000
_ROWS_TO_TRUST_A_TIE = 500


@dataclass(frozen=True)
class Schedule:
    solver: str
    learning_rate: float
    n_steps: int
    batch_size: int
    weight_decay: float
    validation_fraction: float
    device: str


def row_loss(name: str, quantile: float = 0.5) -> Callable[[Tensor, Tensor], Tensor]:
    """Return a per-row loss of outputs of shape (n, k) and targets of shape (n,)."""

    def pinball(out: Tensor, y: Tensor) -> Tensor:
        error = y - out[:, 0]
        return torch.maximum(quantile * error, (quantile - 1) * error)

    def gaussian(out: Tensor, y: Tensor) -> Tensor:
        log_variance = out[:, 1].clamp(min=-20)
        return log_variance + (y - out[:, 0]) ** 2 * torch.exp(-log_variance)

    def cross_entropy(out: Tensor, y: Tensor) -> Tensor:
        return functional.cross_entropy(out, y.long(), reduction="none")

    losses: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
        "squared_error": lambda out, y: (y - out[:, 0]) ** 2,
        "gamma": lambda out, y: out[:, 0] + y * torch.exp(-out[:, 0].clamp(min=-20)),
        "pinball": pinball,
        "gaussian": gaussian,
        "cross_entropy": cross_entropy,
    }
    return losses[name]


def train(
    X: Array,
    y: Array,
    weights: Array,
    widths: list[int],
    loss: Callable[[Tensor, Tensor], Tensor],
    schedule: Schedule,
    rng: np.random.Generator,
) -> list[Array]:
    """Train a SiLU network, and return each layer's matrix followed by its bias."""
    try:
        torch.empty(0, device=schedule.device)
    except (AssertionError, RuntimeError) as error:
        raise ValueError(
            f"Cannot train on device={schedule.device!r}: {error}"
        ) from error

    # One thread is about as fast at these sizes, and it makes the order of sums,
    # and so the result, the same inside and outside a joblib worker.
    with _one_thread(), torch.enable_grad():

        def tensor(values: Array) -> Tensor:
            copy = np.array(values, dtype=np.float32, order="C")
            return torch.from_numpy(copy).to(schedule.device)

        order = rng.permutation(len(y))
        data = [tensor(part[order]) for part in (X, y, weights / weights.mean())]
        layers = [tensor(each).requires_grad_() for each in _initial(widths, rng)]
        best = _descend(layers, data, loss, schedule, rng)
    return [each.cpu().numpy().astype(np.float64) for each in best]


def _remember_threads() -> Callable[[], None]:
    return functools.partial(torch.set_num_threads, torch.get_num_threads())


_torch_threads = SharedLimit(_remember_threads)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Only torch itself can limit the copy of MKL that is built into it."""
    with _torch_threads() as restore:
        torch.get_num_threads()  # torch sets up a thread's pool on first use
        torch.set_num_threads(1)
        try:
            yield
        finally:
            restore()  # each thread has a count of its own


def _initial(widths: list[int], rng: np.random.Generator) -> list[Array]:
    layers = []
    for n_in, n_out in itertools.pairwise(widths[:-1]):
        bound = math.sqrt(3 / n_in)
        layers += [
            rng.uniform(-bound, bound, (n_in, n_out)),
            rng.uniform(-bound, bound, n_out),
        ]
    # Starting from a constant prediction lets early stopping fall back on it.
    return [*layers, np.zeros(widths[-2:]), np.zeros(widths[-1])]


def _descend(
    layers: list[Tensor],
    data: list[Tensor],
    loss: Callable[[Tensor, Tensor], Tensor],
    schedule: Schedule,
    rng: np.random.Generator,
) -> list[Tensor]:
    """Run the optimiser, and go back to an earlier step if held-out rows prefer it."""

    def losses(X: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        for matrix, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
            X = functional.silu(torch.addmm(bias, X, matrix))
        return weights * loss(torch.addmm(layers[-1], X, layers[-2]), y)

    n_held = min(int(schedule.validation_fraction * len(data[0])), _MAX_VALIDATION_ROWS)
    held, rest = [part[:n_held] for part in data], [part[n_held:] for part in data]
    optimiser, scheduler = _optimiser(layers, schedule)
    batches = _batches(rest, schedule.batch_size, rng)
    best, best_losses = layers, torch.tensor(math.inf)

    for step in range(1, schedule.n_steps + 1):
        gradients = torch.autograd.grad(losses(*next(batches)).mean(), layers)
        for layer, gradient in zip(layers, gradients, strict=True):
            layer.grad = gradient
        optimiser.step()
        scheduler.step()
        if n_held and (step % _STEPS_PER_CHECK == 0 or step == schedule.n_steps):
            with torch.no_grad():
                last_losses = losses(*held)
                if last_losses.mean() < best_losses.mean():
                    best, best_losses = [each.clone() for each in layers], last_losses
    if not all(each.isfinite().all() for each in layers):
        raise ValueError("Training diverged. Lower learning_rate.")
    # The lowest of many noisy checks is lucky, and the last step is the most settled.
    if n_held >= _ROWS_TO_TRUST_A_TIE:
        gap = last_losses - best_losses
        if gap.mean() < 3 * gap.std() / math.sqrt(n_held):
            best = layers
    return [each.detach() for each in best]


def _optimiser(
    layers: list[Tensor], schedule: Schedule
) -> tuple[Optimizer, LRScheduler]:
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if schedule.solver == "sgd":
        sgd = torch.optim.SGD(layers, rate, weight_decay=decay)
        return sgd, ConstantLR(sgd, factor=1.0)
    adam = torch.optim.AdamW(layers, rate, (0.9, 0.99), weight_decay=decay, fused=True)
    return adam, OneCycleLR(adam, rate, schedule.n_steps, cycle_momentum=False)


def _batches(
    data: list[Tensor], batch_size: int, rng: np.random.Generator
) -> Iterator[Sequence[Tensor]]:
    """Cut batches straight from the tensors, reshuffling after each pass."""
    n_rows = len(data[0])
    if n_rows <= batch_size:
        yield from itertools.repeat(data)
    while True:
        order = torch.from_numpy(rng.permutation(n_rows)).to(data[0].device)
        rows = order[: n_rows - n_rows % batch_size]
        yield from zip(*(part[rows].split(batch_size) for part in data), strict=True)
