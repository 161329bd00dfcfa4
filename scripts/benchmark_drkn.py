"""Time one DRKN training step against chunked eager PyTorch, and measure its memory and scaling.

    pip install '.[drkn]' torch==2.13.0
    python scripts/benchmark_drkn.py [--threads N]

Both sides compute the same loss and all its gradients in float64, and the gradients are compared.
Every pair lies inside the kernel's support, so our backward pass can skip none.
"""

import argparse
import time
import tracemalloc

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from foldproof.drkn.data.target_rows import ClassRows
from foldproof.drkn.model import fold_tree
from foldproof.drkn.model.kernel_sum import Model, gradients, threads
from foldproof.drkn.model.radial_kernels import FoldKernel

CLASSES = 6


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


def best_times(jobs, repeats, clock):
    """The least time of each job. They take turns, so a busy moment cannot favour one."""
    times = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = clock()
            job()
            times[name].append(clock() - start)
    return {name: min(each) for name, each in times.items()}


def against_torch(count, mapper, clock):
    model, rows = problem(count=count)
    X, y = rows.X, rows.targets
    ours, theirs = gradients(model, rows, mapper), torch_gradients(model, X, y, 8)
    gap = max(np.abs(ours[k] - theirs[k]).max() / np.abs(theirs[k]).max() for k in theirs)
    if gap > 1e-6:
        raise SystemExit(f"the gradients differ by {gap:.1e}, so the models are not the same")
    chunks = (1, 2, 8)
    jobs = {"ours": lambda: gradients(model, rows, mapper)}
    for chunk in chunks:
        jobs[64, chunk] = lambda chunk=chunk: torch_gradients(model, X, y, chunk)
        jobs[32, chunk] = lambda chunk=chunk: torch_gradients(model, X, y, chunk, torch.float32)
    times = best_times(jobs, 5, clock)
    double, single = (min(times[bits, chunk] for chunk in chunks) for bits in (64, 32))
    each = 1e9 / (len(X) * len(model.centres) * (model.features - 1))
    print(
        f"{count:5} {each * times['ours']:7.1f} {each * double:8.1f} {double / times['ours']:6.1f}×"
        f" {single / times['ours']:14.1f}× {gap:13.0e}"
    )


def scaling(mapper, clock):
    base = {"rows": 64, "centres": 2000, "d": 32}
    for name, size in base.items():
        cases = {k: problem(**base | {name: k * size}) for k in (1, 2, 4, 8)}
        jobs = {k: lambda case=case: gradients(*case, mapper) for k, case in cases.items()}
        times = best_times(jobs, 5, clock)
        power = np.polyfit(np.log(list(times)), np.log(list(times.values())), 1)[0]
        print(f"time ∝ {name}^{power:.2f}, from {size} to {8 * size}")


def memory(mapper):
    # Numba allocates through Python's allocator, so tracemalloc sees its arrays too.
    for rows, centres, d in (64, 1500, 36), (64, 34_000, 54), (4096, 2000, 54):
        case = problem(rows, centres, d, count=12)
        tracemalloc.start()
        gradients(*case, mapper)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"working memory: {peak / 1e6:.0f} MB at {rows} rows, {centres} centres, d = {d}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=1)
    count = parser.parse_args().threads
    clock = time.process_time if count == 1 else time.perf_counter
    with threadpool_limits(1), threads(count) as mapper:
        torch.set_num_threads(count)
        print(f"{count} threads; ns for each (row, centre, block); torch at its best chunk size")
        print("folds    ours    torch   ratio  float32 torch  gradients' gap")
        for folds_in_a_block in (8, 10, 12):
            against_torch(folds_in_a_block, mapper, clock)
        scaling(mapper, clock)
        memory(mapper)


if __name__ == "__main__":
    main()
