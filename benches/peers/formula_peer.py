"""Time the formula cases on PyTorch and JAX, and print each result as a JSON line."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from timing import LATENCY_SAMPLES, median_time

WIDTH, HEIGHT = 1920, 1080
POINTS = 1 << 24
CHECKED_POINTS = 4096


def formula(xp: Any, x: Any, y: Any, depth: float = 1.0) -> Any:
    """The benchmark's formula in the array library `xp`, with its wells made `depth` times as deep."""
    return (
        -(3 * depth) / xp.sqrt((x - 0.2) ** 2 + (y + 0.1) ** 2 + 0.01)
        - depth / xp.sqrt((x + 0.6) ** 2 + (y - 0.4) ** 2 + 0.02)
        - (0.5 * depth) / xp.sqrt((x - 0.7) ** 2 + (y - 0.6) ** 2 + 0.03)
        + 0.2 * xp.sin(6 * x + 2 * y) * xp.cos(5 * y - x) * xp.exp(-0.5 * (x**2 + y**2))
        + 0.1 * xp.tanh(3 * x * y)
        + 0.05 * xp.log(1 + x**4 + y**4)
    )


@dataclass(frozen=True)
class Case:
    """Work that `run` starts and `wait` finishes, and the relative error of what it gives."""

    run: Callable[[], Any]
    wait: Callable[[Any], object]
    error: Callable[[Any], float]
    version: str
    # A latency case waits for each run, and takes this many samples.
    latency_samples: int = 0
    peak_bytes: Callable[[], int] | None = None


def relative_error(found: Any, expected: Any) -> float:
    return float(np.abs(np.asarray(found) - expected).max() / np.abs(expected).max())


def scattered() -> Any:
    return np.random.default_rng(0).uniform(-1, 1, (2, POINTS)).astype(np.float32)


def gradient_error(points: Any, rows: Sequence[Any]) -> float:
    """`rows` are the first values of the formula and of its two slopes."""
    (x, y), step = points[:, :CHECKED_POINTS].astype(np.float64), 1e-6
    across = (formula(np, x + step, y) - formula(np, x - step, y)) / (2 * step)
    up = (formula(np, x, y + step) - formula(np, x, y - step)) / (2 * step)
    return relative_error([np.asarray(row) for row in rows], np.array([formula(np, x, y), across, up]))


def torch_gradient() -> Case:
    import torch

    device = "mps" if torch.backends.mps.is_available() else "cuda"
    points = scattered()
    x, y = (torch.tensor(row, device=device, requires_grad=True) for row in points)
    ones = torch.ones(POINTS, device=device)

    def run() -> Any:
        value = formula(torch, x, y)
        return (value.detach(), *torch.autograd.grad(value, (x, y), ones))

    return Case(
        run,
        lambda _: getattr(torch, device).synchronize(),
        lambda rows: gradient_error(points, [row[:CHECKED_POINTS].cpu().numpy() for row in rows]),
        torch.__version__,
    )


def import_jax() -> Any:
    # Otherwise it takes three quarters of the GPU's memory at once.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    # Falling back would file CPU times under the GPU's name.
    if jax.default_backend() == "cpu" and os.environ.get("JAX_PLATFORMS") != "cpu":
        raise RuntimeError("JAX sees no GPU")
    return jax


def jax_gradient() -> Case:
    jax, points = import_jax(), scattered()
    x, y = (jax.device_put(row) for row in points)
    both = jax.jit(jax.vmap(jax.value_and_grad(lambda x, y: formula(jax.numpy, x, y), argnums=(0, 1))))
    return Case(
        lambda: both(x, y),
        jax.block_until_ready,
        lambda out: gradient_error(points, [row[:CHECKED_POINTS] for row in (out[0], *out[1])]),
        jax.__version__,
    )


def jax_field(edited: bool) -> Case:
    """A field at pixel centres. An edit changes constants of the function, which is then compiled again."""
    jax, depth = import_jax(), 1.0
    across = ((np.arange(WIDTH) + 0.5) / 600 - 1.6)[None, :]
    down = (0.9 - (np.arange(HEIGHT) + 0.5) / 600)[:, None]
    x, y = (jax.device_put(axis.astype(np.float32)) for axis in (across, down))

    def jit(depth: float) -> Any:
        return jax.jit(lambda x, y: formula(jax.numpy, x, y, depth))

    def edit() -> Any:
        nonlocal depth
        depth += 1e-3
        return jit(depth)(x, y)

    field = jit(depth)
    return Case(
        edit if edited else lambda: field(x, y),
        jax.block_until_ready,
        lambda out: relative_error(out, formula(np, across, down, depth)),
        jax.__version__,
        latency_samples=7 if edited else LATENCY_SAMPLES,
        peak_bytes=None
        if edited
        else lambda: (jax.devices()[0].memory_stats() or {}).get("peak_bytes_in_use", 0),
    )


def measure(case: Case) -> dict[str, Any]:
    def sample(repetitions: int) -> float:
        start = time.perf_counter()
        for _ in range(repetitions - 1):
            case.run()
        case.wait(case.run())
        return (time.perf_counter() - start) / repetitions

    error = case.error(case.run())
    if not error <= 1e-4:
        raise ValueError(f"wrong output: relative error {error:.1e}")
    timing = median_time(sample, case.latency_samples, burst=1 if case.latency_samples else 3)
    memory = {"peak_bytes": case.peak_bytes()} if case.peak_bytes else {}
    return {**timing, "error": error, "version": case.version, **memory}


# JAX cannot reset its peak of memory, so the case that reports it comes first.
CASES: list[tuple[str, str, Callable[[], Case]]] = [
    ("formula_frame", "jax", lambda: jax_field(edited=False)),
    ("formula_edit", "jax", lambda: jax_field(edited=True)),
    ("formula_compiled", "jax", jax_gradient),
    ("formula_interpreted", "torch", torch_gradient),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="run cases whose name contains this")
    filters, failed = parser.parse_args().filters, False
    for name, library, prepare in CASES:
        if filters and not any(part in name for part in filters):
            continue
        try:
            print(json.dumps({"case": name, "impl": library, **measure(prepare())}), flush=True)
        except (AssertionError, ImportError, RuntimeError, ValueError) as error:
            print(f"{library}: {name}: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
