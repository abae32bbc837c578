"""Prints one table of how far the executor is from its peers, after the lines that it is made from.

Usage: summary.py BUILD WORK POCL_PYTHON CUDA_PYTORCH_PYTHON, as `scripts/benchmark-executor --summary` calls it.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).parent
VECTOR_SETS = {"avx512dq": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}


def output_of(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def timed_lines(lines: list[str]) -> dict[str, list[float]]:
    """From a name and some times, apart by tabs. Shows each with the ratio of its first two."""
    times = {name: list(map(float, rest)) for name, *rest in (line.split("\t") for line in lines)}
    for name, (ours, theirs, *_) in times.items():
        print(f"{name:36} {ours * 1e3:9.2f} ms {theirs * 1e3:9.2f} ms {ours / theirs:7.1f}x", flush=True)
    print()
    return times


def ratios_of(times: dict[str, list[float]]) -> dict[str, float]:
    return {name: ours / theirs for name, (ours, theirs, *_) in times.items()}


def mean_and_worst(ratios: dict[str, float]) -> str:
    worst = max(ratios, key=lambda name: ratios[name])
    return f"{geometric_mean(ratios.values()):.1f}x in the geometric mean; {ratios[worst]:.0f}x at worst ({worst})"


def last_column(table: str) -> dict[str, float]:
    """Of the lines that `timing.show` prints."""
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()]
    return {row[0]: float(row[1].replace(",", "")) / float(row[3].replace(",", "")) for row in rows}


def pytorch_rows(emulate: list[str | Path], python: str) -> dict[str, str]:
    command = [*emulate, "--chip", "sm_120", python]
    *lines, peak = output_of(*command, HERE / "operators.py").splitlines()
    times = timed_lines(lines)
    first_call = max(first for *_, first in times.values())
    return {
        f"{len(times)} operators of PyTorch, over its CPU kernels": mean_and_worst(ratios_of(times)),
        "Their slowest first call; the process's peak memory": f"{first_call:.2f} s; {int(peak) / 1e9:.1f} GB",
        "A bf16 training step of GPT-2, over PyTorch's f32 step": output_of(*command, HERE / "gpt2_step.py").split()[
            -1
        ],
    }


def ordinary_rows(emulate: list[str | Path], work: Path) -> dict[str, str]:
    rows = {}
    for program, title in ("ordinary", "ordinary kernels, over scalar C++"), ("ordinary_debug", "of those with `-G`"):
        ratios = ratios_of(timed_lines(output_of(*emulate, work / program).splitlines()))
        beside_themselves = {name: f"{ratios.pop(name):.1f}x" for name in list(ratios) if " over " in name}
        rows[f"{len(ratios)} {title}"] = mean_and_worst(ratios)
        rows |= beside_themselves if program == "ordinary" else {}
    return rows


def pocl_rows(build: Path, work: Path, python: str) -> dict[str, str]:
    rows = {}
    flags = Path("/proc/cpuinfo").read_text().split()
    for name in (name for flag, name in VECTOR_SETS.items() if flag in flags):
        haswell = {"POCL_KERNELLIB_NAME": "avx2", "POCL_LLVM_CPU_NAME": "haswell"} if name == "AVX2" else {}
        settings = {"PTXACT_SIMD": name, "LD_LIBRARY_PATH": f"{build}/lib/ptxact", **haswell}
        ratios = last_column(output_of(python, HERE / "beside_pocl.py", work / "kernels.ptx", **settings))
        del ratios["An empty launch"]
        rows[f"Over PoCL, with {name}"] = "; ".join(
            f"{work.split(',')[0]} {ratio:.1f}x" for work, ratio in ratios.items()
        )
    return rows


def product_rows(build: Path, work: Path) -> dict[str, str]:
    python = work / "venv/bin/python"
    [by_mma] = last_column(output_of(python, HERE / "beside_triton.py", "mma", PYTHONPATH=f"{work}/site")).values()
    over_sgemm = output_of(python, HERE / "beside_sgemm.py", build / "lib/libptxact.so", PYTHONPATH=str(HERE.parent))
    return {
        "f16 `matmul`, over OpenBLAS's sgemm": over_sgemm.strip(),
        "A Triton matmul by `mma`, over `matmul`": f"{by_mma:.1f}x",
    }


def main() -> None:
    build, work = map(Path, sys.argv[1:3])
    pocl_python, pytorch_python = sys.argv[3:]
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ |= {"PTXACT_THREADS": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
    emulate: list[str | Path] = [build / "bin/ptxact", "emulate", "--threads", "1"]
    rows = pytorch_rows(emulate, pytorch_python) | ordinary_rows(emulate, work)
    rows |= pocl_rows(build, work, pocl_python) | product_rows(build, work)
    print("| Work, on one core | Result |\n| --- | --- |")
    for title, result in rows.items():
        print(f"| {title} | {result} |")


if __name__ == "__main__":
    main()
