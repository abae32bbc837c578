"""Arguments, output and exit statuses."""

import shlex

from harness import BUILD, SOURCE, CommandTest


class Eval(CommandTest):
    def test_takes_bits_or_lane_values(self):
        self.assertEqual(
            self.ptxact("eval", "fma.rn.f16x2", "1.5,-2", "0x40004000", "0.25,1"), "0xc2004280 (3.25,-3)\n"
        )
        self.assertEqual(self.ptxact("eval", "dp4a.s32.u32", "-1,2,3,4", "255,1,1,1", "-4"), "0xffffff06 (-250)\n")
        self.assertEqual(self.ptxact("eval", "add.f16", "-inf", "-.5"), "0xfc00 (-inf)\n")
        self.assertEqual(self.ptxact("eval", "cvt.rn.satfinite.e2m1x2.f32", "6", "-0"), "0x78 (-0,6)\n")

    def test_rounds_a_decimal_once(self):
        tie = "1.00048828125"
        self.assertEqual(self.ptxact("eval", "abs.f16", tie).split()[0], "0x3c00")
        self.assertEqual(self.ptxact("eval", "abs.f16", tie + "0000000000000000001").split()[0], "0x3c01")

    def test_refuses_what_does_not_fit(self):
        for arguments, message in [
            ("add.f16 0x10000 1", "wider than 16 bits"),
            ("add.f16 0xg 1", "not hexadecimal"),
            ("add.f16 1 70000", "operand b"),
            ("cvt.rs.satfinite.e4m3x4.f32 1 1 1 x 0x0", "operand e"),
            ("add.f16 1", "takes 2 operands, not 1"),
            ("add.f16x2 1 2", "1 lane values"),
            ("add.f16x2 1,0x3c00 1,1", "bits start with 0x"),
            ("dp4a.u32.u32 1,2,3,256 0x0 0", "'256'"),
            ("cvt.rn.f16x2.e2m1x2 7,0", "'7'"),
            ("cvt.rn.f16x2.e4m3x2 inf,0", "'inf'"),
            ("add.rz.f16 1 1", "Nearest: add.rn.f16"),
        ]:
            self.ptxact("eval", *arguments.split(), status=2, says=message)


class List(CommandTest):
    def test_gives_a_form_a_line(self):
        self.assertEqual(self.names("neg.*x2"), ["neg.f16x2", "neg.ftz.f16x2", "neg.bf16x2"])

    def names(self, *arguments):
        return [line.split()[0] for line in self.ptxact("list", *arguments).splitlines()]

    def test_a_glob_is_only_a_glob(self):
        self.assertEqual(self.names("fma.*relu.bf16x2"), ["fma.rn.relu.bf16x2", "fma.rn.oob.relu.bf16x2"])

    def test_cvt_is_every_conversion(self):
        self.assertEqual(self.names("cvt"), self.names("cvt.*"))

    def test_a_chip_keeps_the_forms_that_it_has(self):
        self.assertEqual(self.names("neg.*x2", "--chip", "sm_61"), ["neg.f16x2", "neg.ftz.f16x2"])
        self.assertEqual({name.split(".")[0] for name in self.names("tensor", "--chip", "sm_90")}, {"mma", "wgmma"})
        self.ptxact("list", "add.bf16", "--chip", "sm_61", status=2, says="needs sm_90")
        self.ptxact("list", "--chip", "A100", status=2, says="an A100 is sm_80")

    def test_a_bare_operation_or_type_gets_its_glob(self):
        self.ptxact("list", "sin", status=2, says="such as 'sin.*'")
        self.ptxact("list", "f16x2", status=2, says="such as '*.f16x2'")

    def test_marks_departures_from_the_isa(self):
        self.ptxact("list", "cvt.rp.ftz.f16.f32", says="against the ISA")

    def test_matching_nothing_is_an_error(self):
        self.ptxact("list", "modulo.*", status=2, says="no form matches")

    def test_the_reference_page_is_current(self):
        page = (SOURCE / "docs/forms.md").read_text()
        self.assertTrue(page == self.ptxact("list", "--markdown"), "run: ptxact list --markdown > docs/forms.md")


class Verify(CommandTest):
    def test_says_that_there_is_no_gpu(self):
        self.assertIn("12 recorded native", self.ptxact("verify", "dot", says="No GPU"))

    def test_counts_recorded_cases_apart(self):
        self.ptxact("verify", "dot", says="3,072 cases on NVIDIA H200")

    def test_missing_evidence_is_status_3(self):
        self.ptxact("verify", "dot", "--require-gpu", status=3, says="a GPU is required")
        self.ptxact("verify", "dot", "--require-native", status=3)
        self.ptxact("verify", "dot", status=3, PTXACT_REQUIRE_GPU="1")
        self.ptxact("verify", "dot", "--device", "0", status=3)
        self.ptxact("capture", "-o", "x.hex", status=3, says="needs a GPU")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_checking_nothing_is_status_2(self):
        for arguments in ["modulo.*", "dot --cases 0", "dot --cases -1", "chains", "dot --plant 'rounds twice'"]:
            self.ptxact("verify", *shlex.split(arguments), status=2)
        self.ptxact(status=2, says="verify")
        self.ptxact("verfy", status=2, says="one of verify list")

    def test_an_unknown_fault_gets_those_that_apply(self):
        self.ptxact("verify", "dot", "--plant", "slow", status=2, says="\n  wrong signedness\n")

    def test_a_replay_needs_rows_of_each_pattern(self):
        (self.folder / "r.hex").write_text("// instruction: add.f16\n3c00 3c00 4000\n")
        self.ptxact("verify", "--replay", "r.hex", "add.f16", "f16", says="PASSED: 1 agree")
        self.ptxact("verify", "--replay", "r.hex", "sub.f16", "add.f16", status=2, says="no rows of sub.f16")

    def test_credits_the_hashes_of_other_cards(self):
        form = "cvt.rn.satfinite.e2m1x2.f32"
        self.ptxact(
            "verify", form, says="8,192 cases reconstructed from hashes of NVIDIA RTX PRO 6000, sm_120, by pantheon"
        )
        self.ptxact("verify", form, "--plant", "swaps lanes", status=1, says=f"MISMATCH {form}: emulator = hash")

    def test_a_failure_replays(self):
        first = self.ptxact(
            "verify", "f16", "--cases", "500", "--plant", "rounds twice", "--failures", "f.hex", status=1
        )
        failure = first.split("\n\n")[0]
        self.assertIn(failure, self.ptxact(*shlex.split(failure.split("replay: ptxact")[1]), status=1))
        self.ptxact("verify", "--replay", "f.hex", "--plant", "rounds twice", status=1)
        self.ptxact("verify", "--replay", "f.hex")
        self.ptxact("check", "f.hex")


class Sweep(CommandTest):
    def test_a_run_that_is_not_whole_claims_no_inputs(self):
        self.ptxact("sweep", "neg.f16", "--require-gpu", status=3, says="were asked for; this is only a part")

    def test_prints_a_blocks_digest(self):
        self.assertEqual(self.ptxact("sweep", "add.f16x2", "--block", "3"), "add.rn.f16x2 3f3996e7953f6bbe\n")

    def test_a_digest_that_nothing_was_compared_with_is_no_pass(self):
        output = self.ptxact("sweep", "cvt.rn.f16x2.e2m1x2", "--block", "0", status=2, says="UNCHECKED")
        self.assertRegex(output, r"^cvt.rn.f16x2.e2m1x2 [0-9a-f]{16}\n$")

    def test_names_a_single_wrong_input_without_a_gpu(self):
        self.ptxact(
            "sweep",
            "shf.l.wrap.b32",
            "--block",
            "3",
            "--plant-input",
            "0x3000cafe",
            status=1,
            says="sweep input 0x3000cafe",
        )

    def test_refuses_bad_requests(self):
        self.ptxact("sweep", "add.f16", "--block", "16", status=2, says="0 to 15")
        for forms in ["add.f64", "f64", "neg.f16 bfi.b32"]:
            self.ptxact("sweep", *forms.split(), status=2, says="has no sweep")
        self.ptxact("sweep", "add.bf16", "--chip", "sm_61", status=2, says="sm_61 has no add.rn.bf16")
        self.ptxact("sweep", "add.f16", "--all-inputs", status=2, says="fma.rn.f16")
        self.ptxact("sweep", "fma.rn.f16", "--all-inputs", status=3, says="needs a GPU")
        (self.folder / "c.hex").write_text(
            "// instruction: neg.f16\n// source: x\n// evidence: native\n// digests: 12\n0 8000\n"
        )
        self.ptxact("sweep", "neg.f16", "--recorded", "c.hex", status=2, says="16 words")


class OldDriver(CommandTest):
    def with_driver(self, version, *arguments, **expected):
        driver = {"LD_LIBRARY_PATH": str(BUILD / "tests/cli/old_driver"), "DRIVER_VERSION": version}
        return self.ptxact(*arguments, PTXACT_NO_GPU="0", **driver, **expected)

    def test_is_status_3_with_a_remedy(self):
        is_built_for_gpus = "toolkit   none" not in self.ptxact("verify", "neg.f16")
        remedy = "Update the driver" if is_built_for_gpus else "rebuild it with nvcc"
        self.with_driver("11040", "verify", "dot", status=3, says=remedy)

    def test_one_that_shows_no_card_is_status_3_unless_none_is_wanted(self):
        self.with_driver("0", "verify", "dot", status=3, says="Give --no-gpu")
        self.with_driver("0", "sweep", "neg.f16", status=3, says="Give --no-gpu")
        self.with_driver("0", "verify", "dot", "--no-gpu", says="PASSED")
