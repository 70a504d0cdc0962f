"""Compile cub_peer.cu with nvcc, time the benchmark cases on CUB, and print each result as a JSON line."""

import argparse
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".cu")
SWEEP = (10, 14, 18, 22, 28)

# A case's name, the log2 of its length and its kind of keys.
Case = tuple[str, int, str]


def swept(name: str) -> list[Case]:
    return [(name, 26, "random"), *((f"{name}_2p{bits}", bits, "random") for bits in SWEEP)]


# The macro that picks a primitive, and its cases.
CASES: dict[str, list[Case]] = {
    "REDUCE": swept("reduce_u32"),
    "SCAN": swept("scan_u32"),
    "COMPACT": [("compact_u32", 26, "random")],
    "KEYS": swept("sort_keys") + [(f"sort_keys_{kind}", 26, kind) for kind in ("skewed", "equal", "sorted")],
    "PAIRS": [("sort_pairs", 26, "random")],
}


def build(macro: str) -> Path:
    """The program for one primitive, which is kept beside this script."""
    program = SOURCE.with_name(f"cub-{macro.lower()}")
    if not program.exists() or program.stat().st_mtime < SOURCE.stat().st_mtime:
        nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
        flags = ["-O3", "-std=c++17", "-arch=native", f"-D{macro}"]
        subprocess.run([nvcc, *flags, SOURCE, "-o", program], check=True, stdout=sys.stderr)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="run cases whose name contains this")
    parser.add_argument("--build", action="store_true", help="only compile")
    arguments = parser.parse_args()
    filters: list[str] = arguments.filters or [""]
    wanted = {
        macro: chosen
        for macro, cases in CASES.items()
        if (chosen := [case for case in cases if any(part in case[0] for part in filters)])
    }
    try:
        with ThreadPoolExecutor() as pool:
            programs = list(pool.map(build, wanted))
        for program, cases in zip(programs, wanted.values(), strict=True):
            if not arguments.build:
                subprocess.run([program, *(str(part) for case in cases for part in case)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cub: {error}")


if __name__ == "__main__":
    main()
