"""The training loop that every MLP shares, and the only file that imports torch."""

import itertools
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.optim.lr_scheduler import ConstantLR, OneCycleLR

from werm._inputs.arguments import make_rng
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator

_STEPS_PER_CHECK = 10
_MAX_VALIDATION_ROWS = 1000
_ROWS_TO_TRUST_A_TIE = 500
# For each fit that is running, the user's number of threads, which it must restore.
_users_counts: dict[object, int] = {}
_LOCK = threading.Lock()


def _row_losses(mlp: Estimator, loss: str, outputs: Tensor, y: Tensor) -> Tensor:
    """Return each row's loss, from outputs of shape (n, k) and y of shape (n,)."""
    if loss == "cross_entropy":
        return functional.cross_entropy(outputs, y.long(), reduction="none")
    if loss == "gamma":
        return outputs[:, 0] + y * torch.exp(-outputs[:, 0].clamp(min=-20))
    error = y - outputs[:, 0]
    if loss == "pinball":
        return torch.maximum(mlp.quantile * error, (mlp.quantile - 1) * error)
    if loss == "gaussian":
        log_variance = outputs[:, 1].clamp(min=-20)
        return log_variance + error**2 * torch.exp(-log_variance)
    return error**2


def train(mlp: Estimator, sample: Sample, widths: list[int], loss: str) -> list[Array]:
    """Train by the MLP's parameters. Return each layer's matrix, and then its bias."""
    rng = make_rng(mlp.random_state)
    try:
        torch.empty(0, device=mlp.device)
    except (AssertionError, RuntimeError) as error:
        raise ValueError(f"Cannot train on device={mlp.device!r}: {error}") from error

    # One thread is about as fast at these sizes, and it makes the order of sums,
    # and so the result, the same inside and outside a joblib worker.
    with _one_thread(), torch.enable_grad():

        def tensor(values: Array) -> Tensor:
            copy = np.array(values, dtype=np.float32, order="C")
            return torch.from_numpy(copy).to(mlp.device)

        order = _held_out_first(sample, rng)
        parts = sample.X, sample.y, sample.weights / sample.weights.mean()
        data = [tensor(part[order]) for part in parts]
        layers = [tensor(each).requires_grad_() for each in _initial(widths, rng)]
        best = _descend(mlp, layers, data, loss, rng)
    return [each.cpu().numpy().astype(np.float64) for each in best]


def _held_out_first(sample: Sample, rng: Generator) -> Array:
    """Order the rows so that the first few can judge a fit to the others."""
    order = rng.permutation(sample.n_rows)
    if sample.ordered:
        return np.arange(sample.n_rows)[::-1]
    if sample.groups is None:
        return order
    groups = np.unique(sample.groups, return_inverse=True)[1]
    return np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")


@contextmanager
def _one_thread() -> Iterator[None]:
    """Only torch itself can limit the copy of MKL that is built into it."""
    token = object()
    with _LOCK:
        # Fits in other threads may have set the limit already. They know the original.
        own = torch.get_num_threads()  # this also sets up the calling thread's pool
        _users_counts[token] = next(iter(_users_counts.values()), own)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _LOCK:
            torch.set_num_threads(_users_counts.pop(token))


def _initial(widths: list[int], rng: Generator) -> list[Array]:
    layers = []
    for n_in, n_out in itertools.pairwise(widths[:-1]):
        bound = math.sqrt(3 / n_in)
        layers += [rng.uniform(-bound, bound, size) for size in ((n_in, n_out), n_out)]
    # Starting from a constant prediction lets early stopping fall back on it.
    return [*layers, np.zeros(widths[-2:]), np.zeros(widths[-1])]


def _descend(
    mlp: Estimator, layers: list[Tensor], data: list[Tensor], loss: str, rng: Generator
) -> list[Tensor]:
    """Run the optimiser, and go back to an earlier step if held-out rows prefer it."""

    def losses(X: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        for matrix, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
            X = functional.silu(torch.addmm(bias, X, matrix))
        outputs = torch.addmm(layers[-1], X, layers[-2])
        return weights * _row_losses(mlp, loss, outputs, y)

    n_held = min(int(mlp.validation_fraction * len(data[0])), _MAX_VALIDATION_ROWS)
    held = [part[:n_held] for part in data]
    rest = [part[n_held:] for part in data]
    optimiser, scheduler = _optimiser(mlp, layers, len(data[0]))
    batches = _batches(rest, int(mlp.batch_size), rng)  # torch takes no NumPy integers
    best = layers
    best_losses = torch.tensor(math.inf)

    for step in range(1, mlp.n_steps + 1):
        gradients = torch.autograd.grad(losses(*next(batches)).mean(), layers)
        for layer, gradient in zip(layers, gradients, strict=True):
            layer.grad = gradient
        optimiser.step()
        scheduler.step()
        if n_held and (step % _STEPS_PER_CHECK == 0 or step == mlp.n_steps):
            with torch.no_grad():
                last_losses = losses(*held)
                if last_losses.mean() < best_losses.mean():
                    best = [each.clone() for each in layers]
                    best_losses = last_losses
    if not all(each.isfinite().all() for each in layers):
        raise ValueError("Training diverged. Lower learning_rate.")
    # The lowest of many noisy checks is lucky, and the last step is the most settled.
    if n_held >= _ROWS_TO_TRUST_A_TIE:
        gap = last_losses - best_losses
        if gap.mean() < 3 * gap.std() / math.sqrt(n_held):
            best = layers
    return [each.detach() for each in best]


def _optimiser(mlp: Estimator, layers: list[Tensor], n_rows: int) -> tuple[Any, Any]:
    """Return the optimiser, and the scheduler of its learning rate."""
    rate = mlp.learning_rate
    decay = mlp.weight_decay
    if decay is None:
        decay = min(max(400 / n_rows, 0.2), 1.5) if mlp.solver == "adam" else 0.0
    if mlp.solver == "sgd":
        sgd = torch.optim.SGD(layers, rate, weight_decay=decay)
        return sgd, ConstantLR(sgd, factor=1.0)
    adam = torch.optim.AdamW(layers, rate, (0.9, 0.99), weight_decay=decay, fused=True)
    return adam, OneCycleLR(adam, rate, int(mlp.n_steps), cycle_momentum=False)


def _batches(data: list[Tensor], batch_size: int, rng: Generator) -> Iterator[Any]:
    """Cut batches straight from the tensors, reshuffling after each pass."""
    n_rows = len(data[0])
    if n_rows <= batch_size:
        yield from itertools.repeat(data)
    while True:
        order = torch.from_numpy(rng.permutation(n_rows)).to(data[0].device)
        rows = order[: n_rows - n_rows % batch_size]
        yield from zip(*(part[rows].split(batch_size) for part in data), strict=True)
