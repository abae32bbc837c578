"""Other people's kernels for sm_100, and our example, against `matmul`. None of them has run on a card of ours.
The `emulate` stage runs a part, and the `blackwell` stage the rest."""

import os
import subprocess

import ml_dtypes
import numpy as np
import ptxact
from emulation import EmulationTest
from harness import BUILD

BUILT = os.environ["PTXACT_BUILT_PROGRAMS"]
F16 = "tcgen05.mma.kind::f16.f32.f16.f16"
NVFP4 = "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3"
E2M1, E4M3 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn


class Cutlass(EmulationTest):
    m, n, k = 296, 392, 512

    def values(self, kind):
        """A and then B transposed, spread widely enough that sums are cut."""
        dice = np.random.default_rng(1)
        shape = (self.m + self.n, self.k)
        return (dice.normal(size=shape) * 2.0 ** dice.integers(-4, 4, shape)).astype(kind)

    def equals_matmul(self, kind, form, rows, scales=None):
        codes = rows.view(np.uint8)
        given = (codes[:, ::2] | codes[:, 1::2] << 4 if rows.dtype == E2M1 else codes).tobytes()
        scaling = {} if scales is None else {"scale_a": scales[: self.m], "scale_b": scales[self.m :].T}
        expected = ptxact.matmul(form, rows[: self.m], rows[self.m :].T, chip="sm_100", **scaling)
        for options in [[], ["--check"]]:
            command = [BUILD / "bin/ptxact", "emulate", "--chip", "sm_100", *options, f"{BUILT}/sm100{kind}"]
            written = subprocess.check_output(command, input=given + (b"" if scales is None else scales.tobytes()))
            np.testing.assert_array_equal(np.frombuffer(written, np.uint32), expected.view(np.uint32).ravel())

    def scales(self, kind, block, low, high):
        return np.random.default_rng(2).integers(low, high, (self.m + self.n, self.k // block), np.uint8).view(kind)

    def test_dense(self):
        self.equals_matmul("Dense", F16, self.values(np.float16))

    def test_paired(self):
        self.equals_matmul("Paired", "tcgen05.mma.kind::f16.f32.bf16.bf16", self.values(ml_dtypes.bfloat16))

    def test_mxfp8(self):
        form = "tcgen05.mma.kind::mxf8f6f4.block_scale.block32.f32.e4m3.e4m3.ue8m0"
        self.equals_matmul("Mxfp8", form, self.values(E4M3), self.scales(ml_dtypes.float8_e8m0fnu, 32, 120, 135))

    def test_nvfp4(self):
        self.equals_matmul("Nvfp4", NVFP4, self.values(E2M1), self.scales(E4M3, 16, 0, 127))

    def test_sparse(self):
        rows = self.values(np.float16)
        fours = rows[: self.m].reshape(-1, 4)
        fours[np.random.default_rng(3).permuted(np.tile([True, True, False, False], (len(fours), 1)), axis=1)] = 0
        self.equals_matmul("Sparse", "tcgen05.mma.sp.kind::f16.f32.f16.f16", rows)

    def test_grouped(self):
        self.equals_matmul("Grouped", "tcgen05.mma.kind::f8f6f4.f32.e4m3.e4m3", self.values(E4M3))


class Example(EmulationTest):
    def test_the_gemm_on_tensor_memory(self):
        def words(seed, rows, each):
            return np.random.RandomState(seed).randint(0, 2**32, (rows, 8 * each), np.uint32)

        def line(name, sums):
            digest = 0xCBF29CE484222325
            for byte in ptxact.eval("fma.rn.f32", sums, np.float32(0.3), np.float32(1.7)).tobytes():
                digest = (digest ^ byte) * 0x100000001B3 % 2**64
            return f"tensor_gemm_sm100, {name}: digest {digest:016x}\n"

        a, b = words(1, 190, 8), words(2, 106, 8)
        halves = [(x & 0x9FFF9FFF | 0x20002000).view(np.float16) for x in (a, b)]
        nibbles = [
            np.dstack([x.view(np.uint8) & 15, x.view(np.uint8) >> 4]).reshape(len(x), -1).view(E2M1) for x in (a, b)
        ]
        scales = [(x % 0x7F).astype(np.uint8).view(E4M3) for x in (words(3, 190, 4), words(4, 106, 4))]
        expected = line("dense f16", ptxact.matmul(F16, halves[0], halves[1].T))
        expected += line(
            "NVFP4", ptxact.matmul(NVFP4, nibbles[0], nibbles[1].T, scale_a=scales[0], scale_b=scales[1].T)
        )
        self.assertEqual(self.emulate(f"{BUILT}/tensor_gemm_sm100", options=["--chip", "sm_100", "--check"]), expected)
