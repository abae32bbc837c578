"""The commands on tensor forms."""

import unittest

from harness import SOURCE, CommandTest

F16 = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
NVFP4 = "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3"
OUTSIDE = SOURCE.parent / "shared/tensor"


class TensorCommands(CommandTest):
    def test_eval_takes_values_or_bits_and_options_anywhere(self):
        operands = ("1,-1,0x0c00", "0x08003c003c00", "-0")
        self.ptxact("eval", F16, *operands, says="0x33000000")
        self.ptxact("eval", "--chip", "sm_80", F16, *operands, says="0x00000000")
        self.ptxact("eval", F16, *operands, "--chip=sm_80", says="0x00000000")
        self.ptxact("eval", NVFP4, "6,1.5", "2,-1", "1", "2,1,1,1", "0x38383830", "--explain", says="0x41380000 (11.5)")

    def test_eval_names_what_is_wrong(self):
        self.ptxact("eval", F16, "1", "1", status=2, says="takes 3 operands, not 2: A=f16x16 B=f16x16 c=f32")
        self.ptxact("eval", F16, ",".join("1" * 17), "1", "0", status=2, says="17 values")
        self.ptxact("eval", F16, "1", "0x1" + "0" * 64, "0", status=2, says="operand B")
        self.ptxact("eval", NVFP4, "1", "1", "0", "1", "1", status=2, says="ue4m3x4 takes 4")
        self.ptxact("eval", F16, "1", "1", "0", "--chip", "sm_70", status=2, says="sm_70 does not have")
        self.ptxact("eval", F16.replace("k16", "k32"), "1", "1", "0", status=2, says="The nearest forms")

    def test_list_selects_by_family_glob_and_name(self):
        self.assertIn(F16, self.ptxact("list"))
        self.assertEqual(len(self.ptxact("list", "wgmma").splitlines()), 41)
        self.assertEqual(len(self.ptxact("list", "*.ue4m3", NVFP4, "add.f32").splitlines()), 5)

    def test_verify_fails_on_a_planted_fault(self):
        self.ptxact("verify", F16, "--plant", "adds c last", status=1, says="shared exponent")
        self.ptxact("verify", F16, "--plant", "ignores the metadata", status=2, says="applies to none")

    def test_verify_replays_a_file_of_any_format(self):
        self.ptxact("gen", F16, "--count", "50", "-o", "rows.jsonl")
        self.ptxact("verify", "--replay", "rows.jsonl", says="PASS")
        self.ptxact("verify", "--replay", "rows.jsonl", "--plant", "adds c last", status=1)


@unittest.skipUnless(OUTSIDE.exists(), "no outside recordings")
class OutsideTensorRows(CommandTest):
    def test_pass(self):
        self.ptxact("check", *OUTSIDE.glob("*.hex"), says="PASS")
