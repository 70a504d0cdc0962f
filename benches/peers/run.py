#!/usr/bin/env python3
"""Run a kit made by `cargo xtask bench --pack`: Warpweft's benchmarks, its peers' and its GPU tests.

Needs no Rust and no network. Results are JSON lines; progress and a closing table go to stderr.
Whatever fails or hangs is named at the end and makes the exit status 1, but stops nothing else.
"""

import argparse
import json
import lzma
import math
import os
import platform
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

Row = dict[str, Any]

OURS = "warpweft"
# Peers that are scripts, which take the filters and print a row for each case that passes them.
SCRIPTS = {
    "torch": "torch_peer.py",
    "cub": "cub_peer.py",
    "formulas": "formula_peer.py",
    "plots": "plot_peer.py",
}
# Peers that are programs, which name their cases with --list and run one to a process.
PROGRAMS = ("burn_wgsl", "burn_spirv", "lampshade", "fidget_wgpu", "candle")
IMPLEMENTATIONS = (OURS, *SCRIPTS, *PROGRAMS)
# What runs on the CPU instead, and the cases that it runs by default.
ON_THE_CPU = (OURS, "plots", "candle")
CPU_FILTERS = ("cpu_", "scatter_cpu")
# Variables that name files, and must still do so in the scratch folder where programs run.
PATH_VARIABLES = ("WARPWEFT_PROSPERO",)


class ProgramError(Exception):
    """A program could not start, exited with an error or hung."""


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Kit:
    """A kit's files, with programs unpacked into a scratch folder as they are needed."""

    def __init__(self, folder: Path, scratch: Path, patience: float) -> None:
        self.folder = folder
        self.scratch = scratch
        self.patience = patience
        manifest = json.loads((folder / "kit.json").read_text())
        self.commit: str = manifest["commit"]
        self.programs: list[str] = manifest["programs"]
        self.tests: list[str] = manifest["tests"]

    def unpack(self, name: str) -> str:
        program = self.scratch / (f"{name}.exe" if os.name == "nt" else name)
        if not program.exists():
            try:
                program.write_bytes(lzma.decompress((self.folder / "bin" / f"{name}.xz").read_bytes()))
            except (OSError, lzma.LZMAError) as error:
                raise ProgramError(f"cannot unpack {name}: {error}") from error
            program.chmod(0o755)
        return str(program)

    def lines(self, *command: str) -> Iterator[str]:
        """Yield what `command` prints, as it prints it, and stop the command if it falls silent."""
        try:
            process = subprocess.Popen(
                command, cwd=self.scratch, stdout=subprocess.PIPE, text=True, errors="replace"
            )
        except OSError as error:
            raise ProgramError(f"cannot start: {error}") from error
        printed: queue.Queue[str | None] = queue.Queue()

        def forward() -> None:
            for line in process.stdout or ():
                printed.put(line.rstrip())
            printed.put(None)

        threading.Thread(target=forward, daemon=True).start()
        try:
            while (line := printed.get(timeout=self.patience)) is not None:
                yield line
            status = process.wait(self.patience)
        except (queue.Empty, subprocess.TimeoutExpired):
            raise ProgramError(f"stopped after {self.patience:g} s without output") from None
        finally:
            process.kill()
        if status != 0:
            raise ProgramError(f"exit status {status}")


def identify_gpu(kit: Kit) -> Row:
    """The fields that name this machine's GPU on every row, whichever library measured it."""
    if shutil.which("nvidia-smi"):
        try:
            first, *_ = kit.lines("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
            name, driver = first.rsplit(",", 1)
            return {"device": name.strip(), "driver": driver.strip()}
        except (ProgramError, ValueError) as error:
            note(f"nvidia-smi names no GPU: {error}")
    try:
        adapters = json.loads("".join(kit.lines(kit.unpack("warpweft"), "devices", "--json")))
        best = min(adapters, key=lambda adapter: adapter["kind"].lower() in ("cpu", "software"))
        return {"device": best["name"]}
    except (ProgramError, ValueError) as error:
        note(f"warpweft names no GPU: {error}")
        return {"device": "unknown"}


def identify_cpu() -> Row:
    """The same for its CPU."""
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {"device": f"{names[0] if names else platform.processor() or 'CPU'}, {os.cpu_count()} cores"}


def parse_row(line: str) -> Row | None:
    """The result on `line`, or None for other output, which libraries also print."""
    try:
        row = json.loads(line)
    except ValueError:
        return None
    return row if isinstance(row, dict) and "case" in row and "impl" in row else None


@dataclass
class Run:
    """The results and failures so far."""

    kit: Kit
    out: TextIO
    machine: Row
    on_cpu: bool
    rows: list[Row] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def fail(self, what: str, why: object) -> None:
        self.failures.append(f"{what}: {why}")
        note(f"FAILED {what}: {why}")

    def record(self, row: Row) -> None:
        seconds = row.get("seconds")
        if not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
            self.fail(f"{row['impl']} {row['case']}", f"no time in {json.dumps(row)}")
            return
        # Kept so that a library which opened another device than the machine's best can be found out.
        if "device" in row:
            row.setdefault("adapter", row["device"])
        if row.get("adapter") == "CPU" and not self.on_cpu:
            self.fail(
                f"{row['impl']} {row['case']}",
                "it ran on the CPU; pass --cpu, or name a software GPU in WARPWEFT_ADAPTER",
            )
            return
        row.update(self.machine, commit=self.kit.commit)
        # An earlier run's file is emptied only once there is something to put in it.
        if not self.rows and self.out is not sys.stdout and Path(self.out.name).is_file():
            self.out.truncate(0)
        self.rows.append(row)
        print(json.dumps(row), file=self.out, flush=True)

    def collect(self, what: str, *command: str) -> None:
        note(f"running {what}")
        start = time.monotonic()
        try:
            for line in self.kit.lines(*command):
                if row := parse_row(line):
                    self.record(row)
                else:
                    note(line)
        except ProgramError as error:
            self.fail(what, error)
        note(f"{what} took {time.monotonic() - start:.1f} s")

    def benchmark(self, implementation: str, filters: Sequence[str]) -> None:
        try:
            if implementation == OURS:
                self.collect(
                    OURS, self.kit.unpack("warpweft-bench"), *(["--cpu"] if self.on_cpu else []), *filters
                )
            elif implementation in SCRIPTS:
                script = self.kit.folder / SCRIPTS[implementation]
                self.collect(implementation, sys.executable, str(script), *filters)
            else:
                program = self.kit.unpack(implementation)
                for case in list(self.kit.lines(program, "--list")):
                    if not filters or any(part in case for part in filters):
                        self.collect(f"{implementation} {case}", program, case)
        except ProgramError as error:
            self.fail(implementation, error)

    def test(self, name: str, filters: Sequence[str]) -> None:
        note(f"running {name}")
        # The tuner's tests time kernels, which other tests on the same GPU would drown.
        alone = ["--test-threads=1"] if "shader-cache" in name else []
        try:
            for line in self.kit.lines(self.kit.unpack(name), *filters, *alone):
                # Hundreds of passes would bury the failures.
                if line and not line.endswith("... ok"):
                    note(line)
        except ProgramError as error:
            self.fail(name, error)


def table(rows: Sequence[Row]) -> str:
    """Each case's times in microseconds, a peer's followed by its ratio to ours."""
    seconds = {(row["case"], row["impl"]): row["seconds"] for row in rows}
    implementations = list(dict.fromkeys(row["impl"] for row in rows))

    def cell(case: str, implementation: str) -> str:
        own, ours = seconds.get((case, implementation)), seconds.get((case, OURS))
        if own is None:
            return "-"
        return f"{own * 1e6:.1f}" + (f" ({own / ours:.2f}x)" if ours and implementation != OURS else "")

    lines = [["us (peer / ours)", *implementations]]
    for case in dict.fromkeys(row["case"] for row in rows):
        lines.append([case, *(cell(case, implementation) for implementation in implementations)])
    return "\n".join(f"{first:20}" + "".join(f"{text:>20}" for text in rest) for first, *rest in lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="run cases whose name contains this")
    parser.add_argument(
        "--impl",
        action="append",
        metavar="NAME",
        help=f"run only these of {', '.join(IMPLEMENTATIONS)}; repeat it or use commas; 'burn' means both",
    )
    parser.add_argument(
        "--tests", action="store_true", help="run the tests, and benchmarks only if FILTER or --impl is given"
    )
    parser.add_argument(
        "--test-filter",
        action="append",
        default=[],
        metavar="TEXT",
        help="run tests whose name contains this",
    )
    parser.add_argument("--cpu", action="store_true", help="compare the CPU paths with their peers instead")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the results here instead of stdout")
    parser.add_argument(
        "--timeout",
        type=float,
        default=150,
        metavar="SECONDS",
        help="stop a program that is silent this long",
    )
    arguments = parser.parse_args()
    arguments.impl = [part for text in arguments.impl or () for part in text.split(",")]
    arguments.tests = arguments.tests or bool(arguments.test_filter)
    if not 0 < arguments.timeout <= threading.TIMEOUT_MAX:
        parser.error("--timeout must be a positive number of seconds")
    for part in arguments.impl:
        if not any(part in name for name in IMPLEMENTATIONS):
            parser.error(f"--impl {part} matches none of {', '.join(IMPLEMENTATIONS)}")
    return arguments


def run_benchmarks(run: Run, wanted: Sequence[str], filters: Sequence[str]) -> None:
    for name in IMPLEMENTATIONS:
        is_for_this_device = name in ON_THE_CPU if run.on_cpu else name != "candle"
        if not is_for_this_device or (wanted and not any(part in name for part in wanted)):
            continue
        if name in (OURS, *run.kit.programs) or (run.kit.folder / SCRIPTS.get(name, name)).is_file():
            run.benchmark(name, filters)
        elif wanted:
            run.fail(name, "not in this kit; pack it with --peers")
        else:
            note(f"{name} is not in this kit")
    if not run.rows:
        run.fail(
            "benchmarks",
            "no case was measured; cpu_* need --cpu, "
            "and a filter for the sweep or for growth begins with that word",
        )


def main() -> int:
    arguments = parse_arguments()
    for variable in PATH_VARIABLES:
        if variable in os.environ:
            os.environ[variable] = str(Path(os.environ[variable]).resolve())
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="warpweft-kit-")))
        try:
            kit = Kit(Path(__file__).resolve().parent, scratch, arguments.timeout)
        except FileNotFoundError:
            sys.exit("this script runs from a kit: make one with `cargo xtask bench --pack DIR`")
        try:
            out = stack.enter_context(arguments.out.open("a")) if arguments.out else sys.stdout
        except OSError as error:
            sys.exit(f"cannot write the results: {error}")
        cpu = identify_cpu()
        machine = cpu if arguments.cpu else {**identify_gpu(kit), "host": cpu["device"]}
        run = Run(kit, out, machine, arguments.cpu)
        if arguments.tests:
            if not kit.tests:
                run.fail("tests", "not in this kit; pack it with --tests")
            for name in kit.tests:
                run.test(name, arguments.test_filter)
        if not arguments.tests or arguments.filters or arguments.impl:
            run_benchmarks(run, arguments.impl, arguments.filters or (CPU_FILTERS if run.on_cpu else ()))

    note(f"\n{run.machine['device']}, commit {kit.commit}")
    cases = [row for row in run.rows if not row["case"].startswith(("sweep ", "growth "))]
    if cases:
        note(table(cases))
    if len(cases) < len(run.rows):
        note(f"{len(run.rows) - len(cases)} rows of the sweep and of growth are in the results alone")
    if arguments.tests:
        note(f"{len(kit.tests)} test programs ran")
    note("\n".join(f"FAILED {failure}" for failure in run.failures) or "nothing failed")
    return int(bool(run.failures))


if __name__ == "__main__":
    sys.exit(main())
