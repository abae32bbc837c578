"""Thrust, CUB and CUTLASS, against what they gave on a GPU. The `emulate` stage runs these."""

import os
import subprocess

import ml_dtypes
import numpy as np
import ptxact
from emulation import RECORDED, EmulationTest
from harness import BUILD

BUILT = os.environ["PTXACT_BUILT_PROGRAMS"]


class Libraries(EmulationTest):
    def equals_the_gpu(self, name, chip="sm_90", real_bugs=()):
        """And `--check` finds nothing in the kernels. The programs leave their memory for the system to free."""
        printed = self.emulate(f"{BUILT}/{name}", options=["--chip", chip])
        self.assertEqual(printed, (RECORDED / f"{name}.txt").read_text())
        checked, said = self.start("emulate", "--chip", chip, "--check", *real_bugs, f"{BUILT}/{name}").communicate()
        self.assertEqual(checked, printed)
        self.assertRegex(
            said,
            r"\Aptxact: the run had \d+ notes?:\n(  +(leak: |\(|and \d+ more).*\n)+"
            r"(ptxact: suppressed .*\n)?ptxact: checked .*\n\Z",
        )

    def test_thrust_and_cub(self):
        # In CUDA 13.0 this kernel reads its partitions before its griddepcontrol.wait.
        self.equals_the_gpu("primitives", real_bugs=["--suppress", "kernel:*::DeviceMergeSortMergeKernel"])

    def test_dp4a_gemm(self):
        self.equals_the_gpu("gemm61")
        self.equals_the_gpu("gemm61", "sm_61")

    def test_sm_80_gemm_as_an_sm_90_runs_it(self):
        self.equals_the_gpu("gemm80")

    def test_warp_specialised_gemm(self):
        self.equals_the_gpu("gemm90")

    def test_nvfp4_gemm_equals_matmul_and_was_never_run_on_hardware(self):
        m, n, k = 200, 136, 256
        written = subprocess.check_output([BUILD / "bin/ptxact", "emulate", "--chip", "sm_120", f"{BUILT}/gemm120"])
        pairs, scales, result = np.split(
            np.frombuffer(written, np.uint8), np.cumsum([(m + n) * k // 2, (m + n) * k // 16])
        )
        rows = np.stack([pairs & 15, pairs >> 4], -1).reshape(m + n, k).view(ml_dtypes.float4_e2m1fn)
        scales = scales.reshape(m + n, -1).view(ml_dtypes.float8_e4m3fn)
        form = "mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3"
        expected = ptxact.matmul(form, rows[:m], rows[m:].T, chip="sm_120", scale_a=scales[:m], scale_b=scales[m:].T)
        np.testing.assert_array_equal(result.view(np.uint32).reshape(m, n), expected.view(np.uint32))
