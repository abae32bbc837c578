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
    def run_program(self, program, *options, **expectations):
        options = ["--chip", "sm_100", *options]
        return self.emulate(sys.executable, "-Bc", program, options=options, PYTHONPATH=str(PROBES), **expectations)

    def run_body(self, body, *options, blocks=1, version=None, **expectations):
        """In the probes' kernel, with `a` and `b` on zeros in shared memory."""
        program = f"""
from card import *
from moves import descriptor
image = Image([[0] * COLUMNS] * LANES, [0] * SHARED_BYTES)
body = descriptor("a", 0, 128, 256, 0) + descriptor("b", 8192, 128, 256, 0) + {body!r}
Card().run(Probe("", body, [image] * {blocks}, [], version={version!r}))"""
        return self.run_program(program, *options, **expectations)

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

    def test_copies_do_what_an_h100_did(self):
        """Nearly all are of interleaved tensors. The last one faults."""
        recorded = RECORDED / "tensor_copies.jsonl"
        printed = self.emulate(sys.executable, "-B", PROGRAMS / "tensor_copies.py", recorded, says="corners lie inside")
        self.assertEqual(printed, recorded.read_text())

    def test_a_halo_that_nobody_has_recorded_is_refused(self):
        for arguments in "7, 0, halo=3", "0, 0, halo=2, pixels=128":
            program = f"from card import Card; from moves import wide_load; Card().run(wide_load({arguments}))"
            self.run_program(program, status=1, says="nobody has recorded one")

    def test_what_ptx_9_adds(self):
        """Each body leaves `r0`, from shared memory whose byte i is i."""
        copy = "cp.async.bulk.relaxed.cta.shared::cluster.global.mbarrier::complete_tx::bytes.b128"
        store = "st.async.shared::cluster.mbarrier::complete_tx::bytes.b128"
        expect = "@first mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;"
        wait = "again: mbarrier.try_wait.parity.phase_type::conditional.shared.b64 p, [bar], 0; @!p bra again;"
        source = f"image+{4 * 128 * 128}"
        cases = {
            "add.u32 i, s, 0x78; ldmatrix.sync.aligned.m8n16.x1.shared.s8.s4 {r0}, [i];": 0x07F907F8,
            "ld.shared.u64 a, [s]; clmad.lo.u64 a, a, 3, 1; cvt.u32.u64 r0, a;": 0x05060301,
            "ld.shared.b32 r0, [s+4]; mul.e4m3x4.e2m1p4x4.e4m3x4.satfinite r0, r0, 0x38383838;": 0x4C484440,
            "ld.shared.b32 r0, [s+60]; mov.b16 mask, 0x0a02; add.e5m2x4.e2m1x4 r0, mask, r0;": 0x3F383D40,
            "ld.shared.b16 mask, [s+0x7e]; cvt.rn.bf16x2.s2f6x2 r0, mask;": 0x3FFE3FFC,
            f"ld.global.proxy::readonly.b32 r0, [{source}+4];": 0x07060504,
            f"{expect} @first {copy} [s], [{source}+32], 16, [bar]; {wait} ld.shared.b32 r0, [s];": 0x23222120,
            f""".reg .b128 q; ld.shared.b128 q, [s+16]; bar.sync 0; {expect} @first {store} [s], q, [bar]; {wait}
                ld.shared.b32 r0, [s+12];""": 0x1F1E1D1C,
        }
        program = f"""
from card import *
image = Image([[0] * COLUMNS] * LANES, list(range(256)) * (SHARED_BYTES // 256))
for body in {list(cases)!r}:
    probe = Probe("", body + "tcgen05.st.sync.aligned.32x32b.x1.b32 [mine], {{r0}};", [image], [], version="9.4")
    print(hex(Image.unpacked(Card().run(probe)[0]).cells[0][0]))"""
        self.assertEqual(self.run_program(program).split(), list(map(hex, cases.values())))

    def test_what_the_isa_leaves_open_is_refused_by_name(self):
        for body, cause in {
            "mul.e4m3x4.e4m3x4.e4m3x4 r0, t, t;": "mul.e4m3x4.e4m3x4.e4m3x4 is not emulated",
            "cvt.rn.satfinite.s2f6x2.f32 mask, t, t;": "s2f6x2.f32 is not emulated",
            "mbarrier.init.layout::v1.shared.b64 [s], 1;": "layout::v1",
            "mbarrier.test_wait.parity.phase_type::primary.shared.b64 p|first, [bar], 0;": "mbarrier.test_wait",
            "@first tcgen05.mma.GROUP.kind::mxf4.block_scale [base], a, b, 0x88840480, [base], [base], p;": "K = 96",
        }.items():
            with self.subTest(body):
                self.run_body(body, version="9.4", status=1, says=cause)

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
