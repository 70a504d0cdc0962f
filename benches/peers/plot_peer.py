"""Time the plot cases on matplotlib and datashader, and print each result as a JSON line."""

import argparse
import importlib.util
import io
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

from timing import median_time

SIDE = 2000
POINTS = 10**8
SAMPLES = 7

# Prepares a case, and gives one run of it and the library's version.
Case = Callable[[], tuple[Callable[[], None], str]]


def heatmap_png() -> tuple[Callable[[], None], str]:
    import matplotlib
    import numpy as np
    from matplotlib.figure import Figure

    wave = np.sin(np.arange(SIDE) * 12 / SIDE)
    values = (np.outer(wave, wave) + 0.1 * np.random.default_rng(1).normal(size=(SIDE, SIDE))).astype("f4")

    def run() -> None:
        figure, file = Figure(figsize=(8, 6), dpi=100), io.BytesIO()
        figure.colorbar(figure.subplots().imshow(values))
        figure.savefig(file, format="png")
        assert file.getvalue()[16:24] == (800).to_bytes(4, "big") + (600).to_bytes(4, "big")

    return run, matplotlib.__version__


def scatter() -> tuple[Callable[[], None], str]:
    import dask.dataframe
    import datashader
    import numpy as np
    import pandas

    x, y = np.random.default_rng(2).standard_normal((2, POINTS), dtype=np.float32)
    table = pandas.DataFrame({"x": x, "y": y}, copy=False)
    # Dask gives it every core.
    parts: Any = dask.dataframe.from_pandas(table, npartitions=os.cpu_count()).persist()

    def run() -> None:
        counts = datashader.Canvas(1920, 1080).points(parts, "x", "y")
        datashader.transfer_functions.shade(counts, how="log")
        assert int(counts.sum()) == POINTS

    return run, datashader.__version__


def measure(prepare: Case) -> dict[str, Any]:
    run, version = prepare()

    def sample(repetitions: int) -> float:
        start = time.perf_counter()
        for _ in range(repetitions):
            run()
        return (time.perf_counter() - start) / repetitions

    return {**median_time(sample, SAMPLES, burst=1), "version": version}


CASES: list[tuple[str, str, Case]] = [
    ("heatmap_png", "matplotlib", heatmap_png),
    ("heatmap_png_cpu", "matplotlib", heatmap_png),
    ("scatter_cpu", "datashader", scatter),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="run cases whose name contains this")
    filters = parser.parse_args().filters
    for name, library, prepare in CASES:
        if filters and not any(part in name for part in filters):
            continue
        if importlib.util.find_spec(library):
            print(json.dumps({"case": name, "impl": library, **measure(prepare)}), flush=True)
        else:
            print(f"{name} is left out: {library} is not installed", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
