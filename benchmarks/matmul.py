"""Times `ptxact_matmul` beside OpenBLAS's sgemm and mmasim on one core, and over threads, and measures its memory.

Usage: matmul.py LIBRARY [--size N] [--large N] [--repeats N]
"""

import argparse
import ctypes
import os
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # NumPy reads these when it loads.
# OpenBLAS takes AVX2 on some CPUs that have AVX-512, which would flatter the ratios.
with open("/proc/cpuinfo") as cpu:
    if "avx512vl" in cpu.read():
        os.environ["OPENBLAS_CORETYPE"] = "Haswell" if os.environ.get("PTXACT_SIMD") == "AVX2" else "SkylakeX"

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Case:
    label: str
    form: str
    element: str
    chip: str = ""
    block: int = 0
    scale_of_one: int = 0


MMA, WGMMA = "mma.sync.aligned.", "wgmma.mma_async.sync.aligned."
F16 = Case("f16, sm_90", MMA + "m16n8k16.row.col.f32.f16.f16.f32", "f16")
CASES = [
    F16,
    Case("f16, sm_80", F16.form, "f16", "sm_80"),
    Case("f16, sm_70", MMA + "m8n8k4.row.col.f32.f16.f16.f32", "f16", "sm_70"),
    Case("bf16, sm_90", MMA + "m16n8k16.row.col.f32.bf16.bf16.f32", "bf16"),
    Case("tf32, sm_90", MMA + "m16n8k8.row.col.f32.tf32.tf32.f32", "tf32"),
    Case("e4m3, wgmma", WGMMA + "m64n8k32.f32.e4m3.e4m3", "e4m3"),
    Case("e4m3, mma on sm_90", MMA + "m16n8k32.row.col.f32.e4m3.e4m3.f32", "e4m3"),
    Case("MXFP8", "tcgen05.mma.kind::mxf8f6f4.block_scale.f32.e4m3.e4m3.ue8m0", "e4m3", "", 32, 0x7F),
    Case("e2m1", "tcgen05.mma.kind::f8f6f4.f32.e2m1.e2m1", "e2m1"),
    Case("NVFP4", "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3", "e2m1", "", 16, 0x38),
    Case("s8", MMA + "m16n8k32.row.col.s32.s8.s8.s32", "s8"),
]
RANDOM = np.random.default_rng(1)


def elements(kind: str, size: int) -> Array:
    """Normally distributed values for the wide types, and any finite code for the narrow ones."""
    if kind in ("e4m3", "e2m1", "s8"):
        codes = RANDOM.integers(0, 16 if kind == "e2m1" else 256, (size, size), np.uint8)
        return np.where(codes & 0x7F == 0x7F, np.uint8(0), codes)
    matrix = np.empty((size, size), np.uint32 if kind == "tf32" else np.uint16)
    for row in matrix:  # By rows, so that no large temporary hides what the product itself allocates.
        values = RANDOM.standard_normal(size, np.float32)
        row[:] = (
            values.astype(np.float16).view(np.uint16)
            if kind == "f16"
            else values.view(np.uint32) >> (kind == "bf16") * 16
        )
    return matrix


class Product:
    def __init__(self, library: ctypes.CDLL, case: Case, size: int) -> None:
        self.library, self.case, self.size = library, case, size
        self.a, self.b = elements(case.element, size), elements(case.element, size)
        self.d = np.ones((size, size), np.uint32)
        blocks = -(-size // (case.block or size))
        self.scales = RANDOM.integers(case.scale_of_one, case.scale_of_one + 8, size * blocks, np.uint8)

    def run(self, threads: int = 1) -> None:
        scales = self.scales if self.case.block else None
        arrays = [self.a, self.b, None, scales, scales, self.d]
        pointers = [ctypes.c_void_p(None if array is None else array.ctypes.data) for array in arrays]
        sizes = [ctypes.c_size_t(self.size)] * 3
        if self.library.ptxact_matmul(self.case.form.encode(), self.case.chip.encode(), *sizes, *pointers, threads):
            raise RuntimeError(self.library.ptxact_tensor_error().decode())


def best_time(work: Callable[[], object], repeats: int, clock: Callable[[], float] = time.process_time) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return max(min(times), 1e-9)


def report_threads_and_memory(library: ctypes.CDLL, size: int) -> None:
    """It must come first, while the process's peak memory is that of the operands."""
    product = Product(library, F16, size)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    cores = len(os.sched_getaffinity(0))
    print(
        f"f16 at {size} cubed, in wall time\n\n| Threads | Billion multiply-adds a second | Speed-up |\n|---|---|---|"
    )
    times = []
    for threads in sorted({min(1 << power, cores) for power in range(cores.bit_length() + 1)}):
        times.append(best_time(lambda: product.run(threads), 1 if threads < 4 else 2, time.perf_counter))  # noqa: B023
        print(f"| {threads} | {size**3 / times[-1] / 1e9:.1f} | {times[0] / times[-1]:.1f} |", flush=True)
    more = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 2**10
    operands = (product.a.nbytes + product.b.nbytes + product.d.nbytes) / 2**20
    print(f"\nA, B and D take {operands:.0f} MiB, and the products raised the peak by {more:.0f} MiB.\n")


def report_one_core(library: ctypes.CDLL, size: int, repeats: int) -> None:
    x = RANDOM.standard_normal((size, size), np.float32)
    y = x.copy()
    blas = np.show_config("dicts")["Build Dependencies"]["blas"]
    print(f"One core at {size} cubed, in CPU time; sgemm is that of {blas['name']} {blas['version']}\n")
    print("| Form | Billion multiply-adds a second | Times sgemm's time |\n|---|---|---|")
    for case in CASES:
        seconds = best_time(Product(library, case, size).run, repeats)
        sgemm = best_time(lambda: x @ y, 2 * repeats)
        print(f"| {case.label} | {size**3 / seconds / 1e9:.2f} | {seconds / sgemm:.1f} |", flush=True)
    print(f"| sgemm | {size**3 / sgemm / 1e9:.2f} | 1 |")


def report_mmasim(library: ctypes.CDLL) -> None:
    try:
        torch, instructions = import_module("torch"), import_module("mmasim.nv_ptx")
    except ImportError as error:
        print(f"\nmmasim is skipped: {error}")
        return
    size = 256
    product = Product(library, F16, size)
    product.run()
    a, b = (torch.from_numpy(matrix.view(np.float16)) for matrix in (product.a, product.b))
    wgmma = instructions.WGMMA("Hopper", "m64n256k16.f32.f16.f16")

    def first_rows() -> Any:
        d = torch.zeros(64, size)
        for k in range(0, size, 16):
            d = wgmma(a[:64, k : k + 16], b[k : k + 16], d)
        return d

    same = np.array_equal(first_rows().numpy().view(np.uint32), product.d[:64])
    rate = 64 * size * size / best_time(first_rows, 3)
    print(f"\nmmasim, f16 on sm_90: {rate / 1e9:.3f} billion a second, with {'the same' if same else 'OTHER'} bits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--size", type=int, default=768)
    parser.add_argument("--large", type=int, default=4096)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    library.ptxact_tensor_error.restype = ctypes.c_char_p
    report_threads_and_memory(library, arguments.large)
    report_one_core(library, arguments.size, arguments.repeats)
    report_mmasim(library)


if __name__ == "__main__":
    main()
