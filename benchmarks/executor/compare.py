"""Times the kernels of kernels.cu on the executor, through the stand-in driver, and on PoCL.

    compare.py PTX [--alone]

Each figure is the least of several launches. With PoCL it is CPU time, and both must be set to one thread. `--alone`
leaves PoCL out, and gives wall time at two sizes, for measuring how the executor scales.
"""

import ctypes
import importlib
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Launch = Callable[[], None]


class Case(NamedTuple):
    kernel: str
    grid: tuple[int, int]
    block: tuple[int, int]
    # The grid that has about ten times the work.
    larger: tuple[int, int]
    # The most that the executor's time should be, as a multiple of PoCL's.
    target: float


CASES = [
    Case("matmul", (32, 32), (16, 16), (69, 69), 5),
    Case("softmax", (4096, 1), (256, 1), (40960, 1), 3),
    Case("saxpy", (4096, 1), (256, 1), (40960, 1), 15),
    Case("nbody", (16, 1), (256, 1), (51, 1), 5),
    Case("mandelbrot", (32, 32), (16, 16), (101, 101), 5),
    Case("empty", (1, 1), (1, 1), (10, 1), 1),
]


class Executor:
    def __init__(self, ptx: bytes) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        context, self.module = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuModuleLoadData", ctypes.byref(self.module), ptx)

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            raise RuntimeError(f"{function} returned {status}")

    def prepare(self, case: Case, given: Floats) -> tuple[Launch, Callable[[], Floats]]:
        function, size = ctypes.c_void_p(), ctypes.c_size_t(given.nbytes)
        self.call("cuModuleGetFunction", ctypes.byref(function), self.module, case.kernel.encode())
        buffers = [ctypes.c_uint64(), ctypes.c_uint64()]
        for buffer in buffers:
            self.call("cuMemAlloc_v2", ctypes.byref(buffer), size)
            self.call("cuMemcpyHtoD_v2", buffer, ctypes.c_void_p(given.ctypes.data), size)
        pointers = (ctypes.c_void_p * 2)(*map(ctypes.addressof, buffers))

        def launch() -> None:
            self.call("cuLaunchKernel", function, *case.grid, 1, *case.block, 1, 0, None, pointers, None)
            self.call("cuCtxSynchronize")

        def finish() -> Floats:
            output = np.empty_like(given)
            self.call("cuMemcpyDtoH_v2", ctypes.c_void_p(output.ctypes.data), buffers[1], size)
            for buffer in buffers:
                self.call("cuMemFree_v2", buffer)
            return output

        return launch, finish


class Pocl:
    def __init__(self) -> None:
        self.cl = importlib.import_module("pyopencl")
        platform = next(found for found in self.cl.get_platforms() if "Portable" in found.name)
        self.name = f"{platform.version.split('  ')[0]}, {platform.get_devices()[0].name}"
        self.context = self.cl.Context(platform.get_devices()[:1])
        self.queue = self.cl.CommandQueue(self.context)
        self.program = self.cl.Program(self.context, Path(__file__).with_name("kernels.cu").read_text()).build()

    def prepare(self, case: Case, given: Floats) -> tuple[Launch, Callable[[], Floats]]:
        buffers = [self.cl.Buffer(self.context, self.cl.mem_flags.COPY_HOST_PTR, hostbuf=given) for _ in range(2)]
        kernel = self.cl.Kernel(self.program, case.kernel)
        kernel.set_args(*buffers)
        size = (case.grid[0] * case.block[0], case.grid[1] * case.block[1])

        def launch() -> None:
            self.cl.enqueue_nd_range_kernel(self.queue, kernel, size, case.block).wait()

        def finish() -> Floats:
            output = np.empty_like(given)
            self.cl.enqueue_copy(self.queue, output, buffers[1])
            return output

        return launch, finish


def input_for(case: Case) -> Floats:
    threads = case.grid[0] * case.grid[1] * case.block[0] * case.block[1]
    each = {"matmul": 2, "nbody": 4}.get(case.kernel, 1)
    return np.random.default_rng(1).random(each * threads, dtype=np.float32)


def least_seconds(launches: list[Launch], clock: Callable[[], float], repeats: int) -> list[float]:
    """The contenders take turns, so that they meet the same load."""
    least = [float("inf")] * len(launches)
    for _ in range(7):
        for i, launch in enumerate(launches):
            start = clock()
            for _ in range(repeats):
                launch()
            least[i] = min(least[i], (clock() - start) / repeats)
    return least


def compare(executor: Executor) -> None:
    pocl = Pocl()
    print(f"{pocl.name}\n\n| Kernel | Executor, ms | PoCL, ms | Ratio | Target |\n|---|---|---|---|---|")
    for case in CASES:
        (ours, our_result), (theirs, their_result) = (peer.prepare(case, input_for(case)) for peer in (executor, pocl))
        mine, other = least_seconds([ours, theirs], time.process_time, 200 if case.kernel == "empty" else 1)
        # PoCL is not exact, so this shows only that both did the same work.
        if np.isclose(our_result(), their_result(), rtol=1e-3, atol=1e-3).mean() < 0.99:
            sys.exit(f"{case.kernel}: the results differ")
        print(
            f"| {case.kernel} | {mine * 1e3:.3g} | {other * 1e3:.3g} | {mine / other:.2g} | {case.target} |", flush=True
        )


def scale(executor: Executor) -> None:
    print("| Kernel | ms | ms at ten times the work | Peak MiB so far |\n|---|---|---|---|")
    for case in CASES:
        times = []
        for sized in (case, case._replace(grid=case.larger)):
            launch, finish = executor.prepare(sized, input_for(sized))
            times += least_seconds([launch], time.perf_counter, 1)
            finish()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"| {case.kernel} | {times[0] * 1e3:.3g} | {times[1] * 1e3:.3g} | {peak} |", flush=True)


if __name__ == "__main__":
    (scale if "--alone" in sys.argv else compare)(Executor(Path(sys.argv[1]).read_bytes()))
