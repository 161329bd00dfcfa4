"""Time the loss and gradients of a DRKN beside eager PyTorch, and compare the gradients."""

import time
from functools import partial
from itertools import product

import numpy as np
import torch
from timing import header, row

from foldproof.drkn.data.target_rows import ClassRows
from foldproof.drkn.model import fold_tree
from foldproof.drkn.model.kernel_sum import Model, gradients, threads
from foldproof.drkn.model.radial_kernels import FoldKernel

CLASSES = 6
TYPES = torch.float64, torch.float32


def problem(rows=64, centres=1500, d=36, count=10):
    """A model a little way into training, and one batch."""
    rng = np.random.default_rng(0)
    up, down = (w + 1e-3 * rng.normal(size=w.shape) for w in fold_tree.norm_weights(d, count))
    kernel = FoldKernel(up, down, np.exp(-(np.linspace(0, 3.4, 513) ** 2)), 3.4)
    points = rng.normal(size=(centres + rows, d)) / np.sqrt(2 * d)
    model = Model(
        np.arange(CLASSES), np.zeros(d), np.ones(d), kernel, points[:centres],
        rng.normal(size=(centres, CLASSES)) / 10, np.zeros(CLASSES),
    )  # fmt: skip
    return model, ClassRows.of(points[centres:], rng.integers(CLASSES, size=rows), np.ones(rows))


def torch_gradients(model, X, y, chunk, dtype=torch.float64):
    """Fold by fold with autograd, `chunk` rows at a time. Sum units merge into the next fold."""
    arrays = vars(model) | vars(model.kernel)
    names = "up", "down", "profile", "centres", "coefficients", "intercept"
    p = {name: torch.tensor(arrays[name], dtype=dtype, requires_grad=True) for name in names}
    knots = len(p["profile"]) - 1
    batches = torch.tensor(X, dtype=dtype).split(chunk), torch.tensor(y).split(chunk)
    for x, targets in zip(*batches, strict=True):
        values = (p["centres"] - x[:, None]).flatten(0, 1)
        for ups, downs in zip(p["up"], p["down"], strict=True):
            paired = values.shape[1] // 2 * 2
            units = torch.relu(ups[0] @ values[:, :paired].reshape(-1, 2).T)
            for merged in ups[1:] @ downs[:-1]:
                units = (merged @ units).relu_()
            norms = (downs[-1, 0] @ units).reshape(len(values), -1)
            values = torch.cat([norms, values[:, paired:]], dim=1)
        place = (values.reshape(len(x), -1) / model.kernel.spacing).clamp(0, knots)
        knot = place.detach().long().clamp(max=knots - 1)
        kernel = torch.lerp(p["profile"][knot], p["profile"][knot + 1], place - knot)
        scores = kernel @ p["coefficients"] + p["intercept"]
        (torch.nn.functional.cross_entropy(scores, targets, reduction="sum") / len(X)).backward()
    return {name: tensor.grad.numpy() for name, tensor in p.items()}


def best_times(jobs, repeats=2):
    """The least time of each job. They take turns, so a busy moment cannot favour one."""
    times = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            times[name].append(time.process_time() - start)
    return {name: min(each) for name, each in times.items()}


def table():
    torch.set_num_threads(1)
    model, rows = problem()
    X, y, chunks = rows.X, rows.targets, (1, 2, 8)
    with threads(1) as mapper:
        ours, theirs = gradients(model, rows, mapper), torch_gradients(model, X, y, 8)
        gap = max(np.abs(ours[k] - theirs[k]).max() / np.abs(theirs[k]).max() for k in theirs)
        if gap > 1e-6:
            raise SystemExit(f"the gradients differ by {gap:.1e}, so the models are not the same")
        jobs = {"ours": partial(gradients, model, rows, mapper)}
        for chunk, dtype in product(chunks, TYPES):
            jobs[dtype, chunk] = partial(torch_gradients, model, X, y, chunk, dtype)
        times = best_times(jobs)
    header("foldproof, float64", "PyTorch, float64", "PyTorch, float32")
    row(times["ours"], *(min(times[dtype, chunk] for chunk in chunks) for dtype in TYPES))
