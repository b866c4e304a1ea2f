"""Times every workload under Heddle and under PoCL, side by side, and prints tables of ratios."""

from __future__ import annotations

import argparse
import configparser
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

REPEATS = 5
LAUNCHES = 10_000
SCALING = ("sgemm", "mandelbrot", "nbody")


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    size: int
    small_size: int | None
    gpgpu_sim: float | None


@dataclass(frozen=True)
class Result:
    kernel_seconds: float
    process_seconds: float
    peak_megabytes: float


def measure(command: Sequence[object], environment: dict[str, str]) -> Result:
    """Runs a self-checking program, which must pass."""
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", f"--output={usage.name}", *words],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        taken = time.perf_counter() - start
        found = re.search(r" ok .*seconds=(\S+)", done.stdout)
        if done.returncode or not found or "heddle:" in done.stderr:
            sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return Result(float(found[1]), taken, int(usage.read()) * 1024 / 1e6)


def settle() -> None:
    """Waits for background compilers, which would disturb the next measurement."""
    while subprocess.run(["pgrep", "-x", "-r", "R,S,D", "heddle-compile"], capture_output=True, check=False).stdout:
        time.sleep(0.05)


@dataclass(frozen=True)
class Bench:
    build: Path
    pocl: Path
    scratch: Path
    workloads: list[Workload]

    def heddle(self, name: str, arguments: Sequence[object], *options: object, cold: bool = False) -> Result:
        cache = tempfile.mkdtemp(dir=self.scratch) if cold else str(self.scratch / "warm")
        command = [self.build / "bin/heddle", "run", *options, "--", self.build / "bench" / name, *arguments]
        result = measure(command, {"HEDDLE_CACHE": cache})
        settle()
        return result

    def warm(self, workload: Workload, threads: int) -> float:
        """The default engine's best time, after a run that has filled the cache."""
        self.heddle(workload.name, [workload.size], "--engine", "jit")
        return self.heddle(workload.name, [workload.size, REPEATS], "--threads", threads).kernel_seconds

    def opencl(self, workload: Workload) -> float:
        environment = {
            "POCL_CPU_MAX_CU_COUNT": "1",
            "POCL_CACHE_DIR": str(self.scratch / "pocl"),
            "OCL_ICD_VENDORS": str(self.pocl / "etc/OpenCL/vendors"),
            "PATH": f"{self.pocl / 'bin'}:{os.environ['PATH']}",
        }
        twin = self.build / "bench" / f"{workload.name}-opencl"
        return measure([twin, workload.size, REPEATS], environment).kernel_seconds


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:<14}" for cell in map(str, cells)), "|", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["-" * 14] * len(columns))


def against_pocl(bench: Bench) -> None:
    heading("One thread, warm cache", "workload", "size", "PoCL ms", "Heddle ms", "ratio")
    for group in ("core", "shapes", "cuda_only"):
        ratios = []
        for workload in (w for w in bench.workloads if w.group == group):
            ours = bench.warm(workload, threads=1)
            if group == "cuda_only":
                row(workload.name, workload.size, "no twin", f"{ours * 1e3:.1f}", "")
                continue
            theirs = bench.opencl(workload)
            ratios.append(theirs / ours)
            row(workload.name, workload.size, f"{theirs * 1e3:.1f}", f"{ours * 1e3:.1f}", f"{ratios[-1]:.2f}")
        if ratios:
            row(f"**{group}**", "geometric mean", "", "", f"**{geometric_mean(ratios):.2f}**")


def scaling(bench: Bench) -> None:
    heading("Two threads", "workload", "one ms", "two ms", "ratio")
    for workload in (w for w in bench.workloads if w.name in SCALING):
        one, two = bench.warm(workload, threads=1), bench.warm(workload, threads=2)
        row(workload.name, f"{one * 1e3:.1f}", f"{two * 1e3:.1f}", f"{one / two:.2f}")


def interpreter(bench: Bench) -> None:
    heading(
        "The interpreter, in million thread instructions a second", "workload", "size", "GPGPU-Sim", "Heddle", "ratio"
    )
    ratios = []
    statistics = bench.scratch / "statistics.json"
    for workload in bench.workloads:
        if workload.gpgpu_sim is None:
            continue
        options = ("--engine", "interp", "--threads", 1, "--stats", statistics)
        seconds = bench.heddle(workload.name, [workload.small_size], *options).kernel_seconds
        rate = sum(k["thread_instructions"] for k in json.loads(statistics.read_text())["kernels"]) / seconds / 1e6
        ratios.append(rate / workload.gpgpu_sim)
        row(workload.name, workload.small_size, workload.gpgpu_sim, f"{rate:.0f}", f"{ratios[-1]:.0f}")
    if ratios:
        row("**all**", "geometric mean", "", "", f"**{geometric_mean(ratios):.0f}**")


def cold(bench: Bench) -> None:
    heading("Cold cache, whole process, all cores", "workload", "size", "interpreter ms", "default ms", "ratio")
    for workload in bench.workloads:
        for arguments in ([], [workload.size]):
            pairs = [
                [bench.heddle(workload.name, arguments, "--engine", e, cold=True) for e in ("interp", "auto")]
                for _ in range(REPEATS)
            ]
            alone, both = (min(result.process_seconds for result in results) for results in zip(*pairs, strict=True))
            size = workload.size if arguments else "default"
            row(workload.name, size, f"{alone * 1e3:.1f}", f"{both * 1e3:.1f}", f"{both / alone:.2f}")


def overheads(bench: Bench) -> None:
    heading("Overheads, cold cache, medians", "cost", "figure")
    tiny = [bench.heddle("launches", [], cold=True) for _ in range(REPEATS)]
    launches = [bench.heddle("launches", [LAUNCHES], cold=True).kernel_seconds for _ in range(REPEATS)]
    row("tiny program", f"{median(r.process_seconds for r in tiny) * 1e3:.1f} ms")
    row("its memory", f"{median(r.peak_megabytes for r in tiny):.1f} MB")
    row("empty launch", f"{median(launches) / LAUNCHES * 1e6:.2f} us")


TABLES: dict[str, Callable[[Bench], None]] = {
    "pocl": against_pocl,
    "scaling": scaling,
    "interpreter": interpreter,
    "overheads": overheads,
    "cold": cold,
}


def read_workloads() -> list[Workload]:
    table = configparser.ConfigParser()
    table.read(Path(__file__).with_name("workloads.ini"))
    return [
        Workload(name, keys["group"], int(keys["size"]), keys.getint("small_size"), keys.getfloat("gpgpu_sim"))
        for name, keys in table.items()
        if name != table.default_section
    ]


def main() -> None:
    workloads = read_workloads()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--pocl", type=Path, default=Path(".tools/pocl"), help="the prefix that holds PoCL 7.1")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--only", nargs="+", choices=[w.name for w in workloads], metavar="WORKLOAD")
    options = parser.parse_args()
    chosen = [w for w in workloads if not options.only or w.name in options.only]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), options.pocl.resolve(), Path(scratch), chosen)
        for name in options.tables:
            TABLES[name](bench)


if __name__ == "__main__":
    main()
