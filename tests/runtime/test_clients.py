"""Python's ways to CUDA, through the stand-in driver. The `emulate` stage runs these."""

import sys

from emulation import PROGRAMS, EmulationTest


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

    def test_tinygrad(self):
        self.run_client("tinygrad")
