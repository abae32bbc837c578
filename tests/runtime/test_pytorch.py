"""PyTorch on "cuda". The `pytorch` stage runs this with the Python of each build."""

import sys

import torch
from emulation import PROGRAMS, RECORDED, EmulationTest

HAS_PTX = "compute_120" in torch._C._cuda_getArchFlags()
CHIP = ["--chip", "sm_120" if HAS_PTX else "sm_90"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", PROGRAMS / "pytorch_cases.py"]


class PyTorch(EmulationTest):
    def test_with_cpu_operators(self):
        chosen = "closed or triton" if HAS_PTX else "not run_time"
        self.emulate(*PYTEST, "-k", chosen, options=[*CHIP, "--cpu-operators"], says="operators on the CPU: aten::")

    def test_the_refusal_names_the_remedies(self):
        program = "import torch\ntry: torch.ones(2, device='cuda')\nexcept RuntimeError: pass"
        remedy = "It has PTX for --chip sm_120. Or give" if HAS_PTX else "cannot be emulated. Give"
        self.emulate(sys.executable, "-c", program, status=3, says=f"{remedy} `ptxact emulate` --cpu-operators")


class OwnKernels(EmulationTest):
    def test_all_but_closed_libraries_are_emulated(self):
        process = self.start("emulate", *CHIP, *PYTEST, "-k", "training or run_time or closed")
        output, errors = process.communicate()
        self.assertRegex(output, r"FAILED \S*::test_closed_libraries.*\n1 failed, 2 passed")
        self.assertIn(
            "aten::_fft_c2c needs cuFFT, which cannot be emulated. Give `ptxact emulate` --cpu-operators", output
        )
        self.assertNotIn("operators on the CPU:", errors)


class Sums(EmulationTest):
    def test_equal_an_h100s(self):
        printed = self.emulate(sys.executable, PROGRAMS / "cublas_sums.py", "3e6").splitlines()
        recorded = (RECORDED / "cublas-sums.txt").read_text().splitlines()
        self.assertEqual([line for line in recorded[1:] if line not in printed], [])
