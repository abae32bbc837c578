"""Triton on CPU tensors. The `emulate` stage runs this with each release that has a recording."""

import json
import runpy
import tempfile
import unittest

import ptxact
import ptxact.triton
import torch
import triton
import triton.language as tl
from emulation import RECORDED
from harness import SOURCE
from manual import blocks
from programs import triton_kernels


@triton.jit
def copy_kernel(source, target, BLOCK: tl.constexpr):
    tl.store(target + tl.arange(0, BLOCK), tl.load(source + tl.arange(0, BLOCK)))


@triton.jit
def follow_kernel(addresses, target):
    tl.store(target, tl.load(tl.load(addresses).to(tl.pointer_type(tl.float32))))


class Triton(unittest.TestCase):
    def test_kernels_equal_the_gpu(self):
        release = ".".join(triton.__version__.split(".")[:2])
        recorded = json.loads((RECORDED / f"triton-{release}.json").read_text())
        for name in triton_kernels.CASES:
            with self.subTest(name):
                self.assertEqual(triton_kernels.digest(name, "cpu"), recorded[name])

    def test_the_manuals_example_runs(self):
        (example,) = [block for block in blocks(SOURCE / "docs/python-kernels.md", "python") if "triton.jit" in block]
        with tempfile.NamedTemporaryFile("w", suffix=".py") as file:  # Triton reads a kernel's source from its file.
            print(example, file=file, flush=True)
            self.assertEqual(runpy.run_path(file.name)["x"].tolist(), [2] * 1000)

    def test_autotuning_takes_the_first_configuration_that_fits(self):
        configurations = [triton.Config({"BLOCK": 64}, num_warps=warps) for warps in (64, 2, 1)]
        tuned = triton.autotune(configurations, key=[])(copy_kernel)
        source, target = torch.arange(64.0), torch.zeros(64)
        tuned[(1,)](source, target)
        self.assertEqual(tuned.best_config.num_warps, 2)
        self.assertTrue(torch.equal(source, target))

    def test_a_missing_mask_is_an_error_with_its_line(self):
        with self.assertRaisesRegex(ptxact.KernelError, r"test_triton\.py:\d+"):
            copy_kernel[(1,)](torch.zeros(60), torch.zeros(64), BLOCK=64)

    def test_addresses_in_memory_must_be_of_reachable_tensors(self):
        source, target = torch.tensor([5.0]), torch.zeros(1)
        addresses = torch.tensor([source.data_ptr()])
        self.assertRaises(ptxact.KernelError, follow_kernel[(1,)], addresses, target)
        ptxact.triton.reachable.append(source)
        self.addCleanup(ptxact.triton.reachable.clear)
        follow_kernel[(1,)](addresses, target)
        self.assertEqual(target.item(), 5)

    @unittest.skipIf(triton.__version__.startswith("3.6."), "Gluon has no im2col yet")
    def test_an_im2col_descriptor(self):
        from programs import gluon_copies

        images = torch.arange(2 * 4 * 6 * 32.0).reshape(2, 4, 6, 32)
        # Every other column from -1 on, of each row from 1 on, and then one column further.
        expected = images[:, 1:, ::2].reshape(18, 32)[:16]
        self.assertTrue(torch.equal(gluon_copies.im2col(images, lower=[1, -1], upper=[0, -1], offset=1), expected))

    @unittest.skipIf(triton.__version__.startswith("3.6."), "Gluon names its copies otherwise")
    def test_a_padded_fp4_descriptor(self):
        from programs import gluon_copies

        ptxact.triton.use_chip("sm_100")
        self.addCleanup(ptxact.triton.use_chip, None)
        pairs = (torch.arange(8 * 128) % 251).to(torch.uint8).reshape(8, 128)
        self.assertTrue(torch.equal(gluon_copies.padded_fp4(pairs, column=64), pairs[:, 64:]))

    def test_descriptors_on_a_chip_without_tensor_copies(self):
        on_hopper = triton_kernels.descriptors("cpu")
        ptxact.triton.use_chip("sm_80")
        self.addCleanup(ptxact.triton.use_chip, None)
        on_ampere = triton_kernels.descriptors("cpu")
        # The two chips' tensor cores round differently.
        self.assertFalse(torch.equal(on_ampere, on_hopper))
        torch.testing.assert_close(on_ampere, on_hopper, atol=1e-4, rtol=0)
