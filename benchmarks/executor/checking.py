"""Times kernels under `ptxact emulate`, with some options and without, and prints the ratios.

    checking.py PTXACT FOLDER [OPTION...]

The default option is `--check`. FOLDER has the PTX of kernels.cu and patterns.cu. The two runs take turns, so that
they meet the same load, and the pair of launches with the median ratio is shown.
"""

import ctypes
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import CASES, Executor
from timing import milliseconds

MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
BUFFER_ELEMENTS = 1 << 21
ROUNDS = 9


class Work(NamedTuple):
    title: str
    module: str
    kernel: str
    grid: tuple[int, int]
    block: tuple[int, int] = (256, 1)
    element: str = "float32"


class TritonWork(NamedTuple):
    title: str
    grid: tuple[int, int]
    warps: int
    pointers: tuple[str, ...]


PATTERNS = {
    "transpose": ("Transposing padded tiles", 4096),
    "shuffles": ("A sum by shuffles", 4096),
    "warp_scan": ("A scan with `__syncwarp`", 2048),
    "volatile_sum": ("A sum in `volatile` shared memory", 1024),
    "histogram": ("A histogram by shared atomics", 256),
    "local_table": ("A table in local memory", 512),
    "radix_sort": ("CUB's block radix sort", 64),
    "pipeline": ("Double buffering with `cp.async`", 32),
    "clustered": ("Tiles in a cluster", 32),
    "hash_table": ("A hash table filled by `atomicCAS`", 128),
    "narrow_scan": ("A scan by parties of 8 lanes", 512),
    "mixed_sizes": ("Byte stores among vector stores", 256),
    "mbarriers": ("Tiles passed on by an mbarrier", 16),
    "locked_sum": ("Sums under locks", 32),
    "exchanges": ("A store, then a bare loop of `atomicExch`", 32),
    "narrow_rotation": ("A bare loop of store, load and `__syncwarp` by 8 lanes", 128),
    "block_rotation": ("A bare loop of store, load and `__syncthreads`", 128),
    "own_counters": ("A bare loop of scattered increments", 64),
    "lookups": ("A bare loop of scattered loads", 4),
    "naive_product": ("A matmul with no shared memory, 256 cubed", 256),
    "stencil": ("A stencil of five points", 4096),
    "naive_transpose": ("A transposition with no shared memory", 4096),
    "permutation": ("A scattered load and a scattered store", 4096),
    "global_histogram": ("A histogram by global atomics", 1024),
    "last_block": ("A sum by the last block to end", 1024),
    "grid_barriers": ("Eight barriers of a grid of 256 blocks", 256),
    "structures": ("An array of structures", 1024),
    "calls": ("A loop of calls that are not inlined", 256),
}
TRITON = {
    "matmul": TritonWork("Triton f16 matmul, a quarter of 1024 cubed", (4, 4), 8, ("*fp16", "*fp16", "*fp32")),
    "attention": TritonWork("Triton flash attention, 1024 by 64", (16, 1), 4, ("*fp16", "*fp16", "*fp16", "*fp32")),
    "softmax": TritonWork("Triton softmax, 1,024 rows of 1024", (1024, 1), 4, ("*fp32", "*fp32")),
    "layernorm": TritonWork("Triton layernorm, the same", (1024, 1), 4, ("*fp32", "*fp32")),
}
WORKS = [
    *(Work(case.title, "kernels", case.kernel, case.grid, case.block) for case in CASES),
    *(
        Work(work.title, name, name, work.grid, (32 * work.warps, 1), work.pointers[0].replace("*fp", "float"))
        for name, work in TRITON.items()
    ),
    *(Work(title, "patterns", name, (blocks, 1)) for name, (title, blocks) in PATTERNS.items()),
    Work("The loop by 8 lanes in a grid of one block", "patterns", "lone_rotation", (1, 1)),
    Work("The `atomicExch` loop alone, 1,024 threads", "patterns", "lone_exchanges", (16, 1), (1024, 1)),
    Work("The same after a store", "patterns", "wide_exchanges", (16, 1), (1024, 1)),
    Work("A running sum by a single thread", "patterns", "running_sum", (1, 1), (1, 1)),
]


def compile_triton(folder: Path) -> list[int]:
    """Writes each kernel's PTX, and gives the dynamic shared memory of each of `WORKS`."""
    import triton
    import triton_kernels
    from triton.backends.compiler import GPUTarget

    shared = {}
    for name, work in TRITON.items():
        kernel = triton.jit(getattr(triton_kernels, name))
        signature = dict(zip(kernel.arg_names, (*work.pointers, "constexpr"), strict=True))
        aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(work.pointers))}
        source = triton.compiler.ASTSource(kernel, signature, {kernel.arg_names[-1]: 1024}, aligned)
        compiled = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": work.warps})
        (folder / f"{name}.ptx").write_text(compiled.asm["ptx"])
        shared[name] = compiled.metadata.shared
    return [shared.get(work.module, 0) for work in WORKS]


def time_launch(folder: Path, work: Work, shared: int) -> None:
    """Launches once for each line of input, and answers with the CPU time."""
    executor = Executor((folder / f"{work.module}.ptx").read_bytes())
    function = ctypes.c_void_p()
    executor.call("cuModuleGetFunction", ctypes.byref(function), executor.module, work.kernel.encode())
    executor.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
    given = np.random.default_rng(1).random(BUFFER_ELEMENTS, np.float32).astype(work.element)
    size = ctypes.c_size_t(given.nbytes)
    # Triton adds two pointers to scratch memory.
    buffers = [ctypes.c_uint64() for _ in range(6)]
    for buffer in buffers:
        executor.call("cuMemAlloc_v2", ctypes.byref(buffer), size)
        executor.call("cuMemcpyHtoD_v2", buffer, ctypes.c_void_p(given.ctypes.data), size)
    pointers = (ctypes.c_void_p * len(buffers))(*map(ctypes.addressof, buffers))
    for _ in sys.stdin:
        start = time.process_time()
        executor.call("cuLaunchKernel", function, *work.grid, 1, *work.block, 1, shared, None, pointers, None)
        executor.call("cuCtxSynchronize")
        print(time.process_time() - start, flush=True)
    for buffer in buffers:
        executor.call("cuMemFree_v2", buffer)


def ask(run: "subprocess.Popen[str]") -> float:
    print(file=run.stdin, flush=True)
    assert run.stdout is not None
    return float(run.stdout.readline())


def compare(ptxact: str, folder: Path, tool: list[str]) -> None:
    print(f"| Work | Unchecked, ms | With `{tool[0]}`, ms | Ratio |\n| --- | --- | --- | --- |")
    for index, (work, shared) in enumerate(zip(WORKS, compile_triton(folder), strict=True)):
        command = [sys.executable, __file__, "--launch", str(folder), str(index), str(shared)]
        runs = [
            subprocess.Popen(
                [ptxact, "emulate", "--threads", "1", *options, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for options in ([], tool)
        ]
        pairs = sorted(([ask(run) for run in runs] for _ in range(ROUNDS)), key=lambda pair: pair[1] / pair[0])
        plain, checked = pairs[ROUNDS // 2]
        for run in runs:
            run.communicate()
            if run.returncode != 0:
                sys.exit(f"{work.kernel}: the run failed, or has a finding")
        print(f"| {work.title} | {milliseconds(plain)} | {milliseconds(checked)} | {checked / plain:.1f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--launch":
        time_launch(Path(sys.argv[2]), WORKS[int(sys.argv[3])], int(sys.argv[4]))
    else:
        compare(sys.argv[1], Path(sys.argv[2]), sys.argv[3:] or ["--check"])
