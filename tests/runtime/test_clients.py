"""Python's ways to CUDA, through the stand-in driver. The `emulate` stage runs these."""

import sys

from emulation import PROGRAMS, RECORDED, EmulationTest

SORT_BOTH_WAYS = """
import cupy, numpy as np
for dtype in "efd":
    values = cupy.asarray(np.array([-np.nan, 0.0, 2, -0.0, np.nan, -1], dtype))
    assert values.argsort().tolist() == [5, 1, 3, 2, 0, 4]
    assert values.argsort(descending=True).tolist() == [2, 1, 3, 5, 0, 4]
    assert cupy.sort(values).get().tobytes() == values.get()[[5, 1, 3, 2, 0, 4]].tobytes()
assert cupy.sort(cupy.array([[0, -128, 5]], "b"), descending=True).tolist() == [[5, 0, -128]]
"""


class Clients(EmulationTest):
    def run_client(self, name):
        # For x = 1 + 2^-12, x * x - 1 is 2^-11 + 2^-24 if it is fused, as on a GPU. NumPy gives 2^-11.
        self.assertEqual(self.emulate(sys.executable, PROGRAMS / "clients.py", name), "{0x3a000400}\n")

    def test_cuda_core(self):
        self.run_client("cuda_core")

    def test_numba_cuda(self):
        self.run_client("numba_cuda")

    def test_cupy(self):
        self.run_client("cupy")

    def prints_what_the_gpu_did(self, program):
        printed = self.emulate(sys.executable, PROGRAMS / f"{program}.py").splitlines()
        recorded = (RECORDED / f"{program}.txt").read_text().splitlines()
        self.assertEqual([line for line in recorded if line[0] != "#" and line not in printed], [])

    def test_cupys_sorts_and_random_numbers(self):
        self.prints_what_the_gpu_did("cupy_closed")

    def test_cupy_sorts_in_numpys_order_either_way(self):
        self.emulate(sys.executable, "-c", SORT_BOTH_WAYS)

    def test_a_distribution_that_is_machine_code_is_refused(self):
        program = "import cupy; cupy.random.default_rng().poisson(3.0, 2)"
        self.emulate(sys.executable, "-c", program, status=1, says="cupy.random.Generator is machine code")

    def test_cublaslts_epilogues(self):
        self.prints_what_the_gpu_did("cublaslt_epilogues")

    def test_tinygrad(self):
        self.run_client("tinygrad")
