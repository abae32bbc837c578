"""Tensor memory under `ptxact emulate`: the probes that a Blackwell card can record, and misuse."""

import sys
import zipfile

from emulation import PROGRAMS, RECORDED, EmulationTest
from harness import SOURCE

PROBES = SOURCE / "tests/blackwell"
F16 = 1 << 4 | 2 << 17 | 8 << 24
MMA = "@first tcgen05.mma.GROUP.kind::f16 [base+{d}], {a}, b, {descriptor}, first;"


def mma(descriptor=F16, d=0, a="a"):
    return MMA.format(descriptor=descriptor, d=d, a=a)


class TensorMemory(EmulationTest):
    def run_body(self, body, *options, blocks=1, **expectations):
        """In the probes' kernel, with `a` and `b` on zeros in shared memory."""
        program = f"""
from card import *
from moves import descriptor
image = Image([[0] * COLUMNS] * LANES, [0] * SHARED_BYTES)
body = descriptor("a", 0, 128, 256, 0) + descriptor("b", 8192, 128, 256, 0) + {body!r}
Card().run(Probe("", body, [image] * {blocks}, []))"""
        options = ["--chip", "sm_100", *options]
        return self.emulate(sys.executable, "-Bc", program, options=options, PYTHONPATH=str(PROBES), **expectations)

    def test_every_probe_gives_what_its_layout_says(self):
        printed = self.emulate(sys.executable, "-B", PROBES / "record", "out.zip", options=["--chip", "sm_100"])
        self.assertGreater(printed.count(": same\n"), 100)
        with zipfile.ZipFile(self.folder / "out.zip") as archive:
            self.assertEqual(archive.comment, b"ptxact sm_100, sm_100")

    def test_misuse_is_an_error_with_its_line(self):
        alloc = "@allocates tcgen05.alloc.GROUP.sync.aligned.shared::cta.b32 [s], "
        load = "tcgen05.ld.sync.aligned.32x32b.x2.b32 {r0, r1}, "
        for body, cause in {
            alloc + "32;": "still allocated\n  by `@allocates tcgen05.alloc",
            alloc + "512;": "deadlock",
            "mov.u32 i, 96;" + alloc + "i;": "must be 32, 64, 128, 256 or 512, and is 96",
            "tcgen05.relinquish_alloc_permit.GROUP.sync.aligned;" + alloc + "32;": "given up its permit",
            "mov.u32 i, 128; @allocates tcgen05.dealloc.GROUP.sync.aligned.b32 i, 32;": "no allocation",
            load + "[mine+127];": "columns 127 to 128 of the block's tensor memory",
            load + "[mine+1048576];": "cannot start at lane 16",
            load + "[t];": "the same address",
            mma(d=120): "for D, are not all allocated",
            mma(F16 ^ 12 << 24, d=1 << 16): "D cannot start at lane 1",
            mma(F16 ^ 10 << 24): "no shape with M = 32 and N = 16",
            mma(F16 | 1 << 7): "types that this kind does not take",
            mma(F16 | 1 << 15, a="[base+64]"): "cannot be transposed",
            "or.b64 a, a, 0x6000000000000000;" + mma(): "swizzle must be",
        }.items():
            with self.subTest(body):
                self.run_body(body, status=1, says=cause)

    def test_tensor_maps_have_the_bytes_that_an_h100_gave(self):
        recorded = RECORDED / "tensor_maps.jsonl"
        self.assertEqual(self.emulate(sys.executable, PROGRAMS / "tensor_maps.py", recorded), recorded.read_text())

    def test_occupancy_overlooks_a_kernels_own_bound_as_an_h100_does(self):
        program = """
from ctypes import *
cuda, context, module, kernel, blocks = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p(), c_int()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuModuleLoadData(byref(module), b".version 8.0 .target sm_90 .address_size 64 .entry k() .reqntid 1 {ret;}")
cuda.cuModuleGetFunction(byref(kernel), module, b"k")
for threads in 1, 128, 1025:
    print(cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(byref(blocks), kernel, threads, c_size_t()), blocks.value)"""
        self.assertEqual(self.emulate(sys.executable, "-c", program), "0 32\n0 16\n0 0\n")

    def test_a_pair_allocates_together(self):
        alone = "setp.eq.and.u32 p, rank, 0, allocates; @p tcgen05.alloc.GROUP.sync.aligned.shared::cta.b32 [s], 32;"
        self.run_body(alone, blocks=2, status=1, says="deadlock")

    def test_an_allocation_waits_for_room(self):
        self.run_body("""shr.u32 i, t, 5; setp.eq.u32 p, i, 1;
            @p tcgen05.alloc.GROUP.sync.aligned.shared::cta.b32 [s], 256; bar.sync 0;
            @!allocates bra other; tcgen05.alloc.GROUP.sync.aligned.shared::cta.b32 [s+4], 256; ld.shared.u32 j, [s+4];
            tcgen05.dealloc.GROUP.sync.aligned.b32 j, 256;
            other: ld.shared.u32 j, [s]; @p tcgen05.dealloc.GROUP.sync.aligned.b32 j, 256;""")

    def test_the_tools_follow_a_product(self):
        largest = "@first st.shared.u16 [s], 0x7bff; @first st.shared.u16 [s+8192], 0x7bff; fence.proxy.async;"
        overflows = largest + mma(F16 ^ 1 << 4) + "DONE"
        self.run_body(overflows, "--stop-at-nan", status=1, says="tcgen05.mma.kind::f16.f16.f16.f16 made an infinity")
        self.run_body(overflows, "--trace", "0:0", says="// tcgen05.mma.kind::f16.f16.f16.f16 on 128 by 16")
