"""The kernels of `verify --soak`, on the emulated device."""

import json
import xml.etree.ElementTree as ElementTree

from emulation import EmulationTest

WGMMA = "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"


class Soak(EmulationTest):
    def soak(self, chip, *arguments, **expectations):
        """Gives the summary and the JSON report."""
        command = "ptxact", "verify", "--soak", "0.01s", "--json", "soak.json", *arguments
        visible = {"PTXACT_NO_GPU": "0", "CUDA_VISIBLE_DEVICES": "0"}
        text = self.emulate(*command, options=["--chip", chip], **visible, **expectations)
        report = self.folder / "soak.json"
        return text, json.loads(report.read_text()) if report.exists() else None

    def test_every_multiprocessor_runs_every_unit_of_each_generation(self):
        for chip, patterns, tensor_forms in (
            ("sm_61", [], 0),
            ("sm_70", ["mma.*.row.col.f32.*"], 1),
            ("sm_75", ["mma.*.m16n8k8.row.col.f32.f16.*", "mma.*.m8n8k16.row.col.s32.s8.s8.s32"], 2),
            ("sm_86", [], 5),
            ("sm_90", ["wgmma.*k32.s32.s8.s8", "wgmma.*k16.f16.f16.f16", "mma.*.m16n8k16.*.f64"], 3),
            ("sm_120", ["mma.*.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32", "cvt.rn.satfinite.e2m1x2.f32"], 1),
        ):
            with self.subTest(chip=chip):
                text, report = self.soak(chip, *patterns, says="PASSED")
                (card,) = report["soaked"]
                self.assertEqual(sum("mma" in form for form in card["forms"]), tensor_forms)
                self.assertEqual([each["multiprocessor"] for each in card["work"]], [*range(card["multiprocessors"])])
                self.assertEqual({each["forms"] for each in card["work"]}, {len(card["forms"])})
                cases = sum(check["cases"] for result in report["results"] for check in result["checks"])
                self.assertEqual(sum(each["results"] for each in card["work"]), cases)
                self.assertIn("ECC errors unknown", text)

    def test_a_unit_whose_bits_are_unknown_is_skipped_by_name(self):
        _, report = self.soak("sm_87", says="3 skipped")
        skipped = [result for result in report["results"] if result["checks"][0]["verdict"] == "skipped"]
        self.assertEqual([result["name"].split(".")[-2] for result in skipped], ["f16", "bf16", "tf32"])

    def test_takes_registers_of_every_width(self):
        forms = "cvt.rn.f16.f64", "setp.lt.f32", "selp.b16", "mad.wide.u16", "bfi.b64", "cvt.s8.s32"
        self.soak("sm_87", *forms, says="PASSED: 6 agree")

    def test_a_planted_fault_is_placed(self):
        for chip, forms, multiprocessor, seed, lane, bit in (
            ("sm_90", ["fma.rn.f16x2", WGMMA], 131, "1", 13, 3),
            ("sm_87", ["fma.rn.f64", "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"], 0, "20", 0, 6),
        ):
            with self.subTest(chip=chip):
                files = "--junit", "soak.xml", "--html", "soak.html", "--failures", "soak.hex"
                text, report = self.soak(
                    chip, *forms, "--plant", f"{multiprocessor}:1", "--seed", seed, *files, status=1
                )
                faults = report["soaked"][0]["faults"]
                self.assertEqual(
                    [(fault["form"], fault["multiprocessor"], fault["lanes"], fault["flipped"]) for fault in faults],
                    [(form, multiprocessor, 1 << lane, 1 << bit) for form in forms],
                )
                for fault in faults:
                    self.assertTrue(0 < fault["wrong_again"] < fault["repeated"])
                    self.assertTrue(0 == fault["wrong_elsewhere"] < fault["repeated_elsewhere"])
                verdict = rf"multiprocessor {multiprocessor}: .* wrong, 1 in [\d,]+; lane {lane}; bit {bit}; in 2 of 2"
                self.assertRegex(text, verdict)
                self.assertRegex((self.folder / "soak.html").read_text(), verdict)
                self.assertEqual(len(ElementTree.parse(self.folder / "soak.xml").findall(".//failure")), 2)
                self.ptxact("check", "soak.hex", status=1, says=forms[0])

    def test_is_never_live_evidence(self):
        text, report = self.soak("sm_87", "add.f32", "--require-gpu", status=3, says="the device was emulated")
        self.assertEqual({check["basis"] for check in report["results"][0]["checks"]}, {"emulated"})
        self.assertNotIn("live", text)
        self.soak("sm_87", "add.f32", says="emulated device")
        self.ptxact("merge", "soak.json", "--require-gpu", status=3, says="the device was emulated")

    def test_nodes_merge_with_their_findings(self):
        _, report = self.soak("sm_87", "add.f32", "--plant", "3:1", status=1)
        report["machines"][0] |= {"host": "other", "uuid": "GPU-other"}
        (self.folder / "other.json").write_text(json.dumps(report))
        text = self.ptxact("merge", "soak.json", "other.json", status=1)
        self.assertRegex(text, r"soaked .* in other at .*\n.*\n.*\nfaulty +multiprocessor 3: ")

    def test_older_ptx_runs_on_a_newer_card(self):
        _, report = self.soak("sm_87", "--chip", "sm_61", "dp4a.s32.s32", "fma.rn.bf16", says="compute_61 PTX")
        self.assertEqual([result["checks"][0]["verdict"] for result in report["results"]], ["skipped", "passed"])

    def test_what_cannot_be_soaked_is_refused(self):
        self.soak("sm_87", "--plant", "999", status=2, says="has multiprocessors 0 to")
        self.soak("sm_87", "tcgen05", status=2, says="cannot be soaked")
        self.soak("sm_87", "*", status=2, says="at most 200 forms")
        self.soak("sm_87", "--journal", "journal", status=2, says="--journal does not go with --soak")
        self.soak("sm_61", "fma.rn.bf16", status=2, says="UNCHECKED")
        self.soak("sm_61", "--chip", "sm_90", status=3, says="cannot run PTX for sm_90")
        self.ptxact("verify", "--soak", "", status=2, says="--soak must be more than 0")
        self.ptxact("verify", "--soak", "1s", status=3, says="--soak needs a GPU")
