"""`verify` on emulated cards that we do not have, so that their first owner tests the card and not our device code.

The `targets` stage runs this with a program that was built under `ptxact emulate`, for sm_61, sm_100 and sm_120.
"""

import json

from emulation import EmulationTest
from harness import BUILD

FEW = ["--cases", "256", "--oracle-cases", "1"]


class VerifyOnEmulator(EmulationTest):
    def on(self, chip, *arguments, **expectations):
        command = "env", "-u", "PTXACT_NO_GPU", "-u", "CUDA_VISIBLE_DEVICES", BUILD / "bin/ptxact", *arguments
        return self.emulate(*command, options=["--chip", chip], **expectations)

    def checks_on_device(self, chip, *patterns):
        """By the name of what they checked."""
        self.on(chip, "verify", "--chip", chip, *FEW, "--json", "report.json", *patterns)
        results = json.loads((self.folder / "report.json").read_text())["results"]
        checks = [(result["name"], check) for result in results for check in result["checks"]]
        self.assertEqual([name for name, check in checks if check["basis"] == "live"], [])
        on_device = {name: check for name, check in checks if check["basis"] == "emulated"}
        # The label would also name code that was built for another chip.
        self.assertEqual({check["gpu"] for check in on_device.values()}, {f"ptxact {chip}, {chip}"})
        return on_device

    def assert_all_ran(self, checks, least, but=()):
        skipped = {name: check["note"] for name, check in checks.items() if check["verdict"] != "passed"}
        self.assertEqual({name: note for name, note in skipped.items() if not any(why in note for why in but)}, {})
        self.assertGreaterEqual(len(checks) - len(skipped), least)

    def test_sm_61(self):
        self.assert_all_ran(self.checks_on_device("sm_61"), 2200, but=["needs sm_80", "needs sm_90"])

    def test_sm_100(self):
        checks = self.checks_on_device("sm_100")
        # The emulated driver is that of CUDA 13.0.
        self.assert_all_ran(checks, 3000, but=["and PTX 9."])
        self.assertFalse([name for name, check in checks.items() if check["composed"]])
        for start in "tcgen05.mma.kind", "tcgen05.mma.sp.kind":
            self.assertEqual(sum(name.startswith(start) for name in checks), 87)

    def test_the_tensor_cores_of_sm_120(self):
        self.assert_all_ran(self.checks_on_device("sm_120", "tensor"), 300, but=["needs a driver for CUDA 13.1"])

    def test_an_emulated_card_is_no_evidence(self):
        for options in ["--require-gpu"], ["--require-native"], ["--require-gpu", "--shard-index=0", "--shard-count=2"]:
            self.on("sm_100", "verify", "dot", *FEW, *options, status=3, says="the device was emulated")
        self.on("sm_100", "capture", "dot", "-o", "dot.hex", status=3, says="this one is emulated")
        self.assertFalse((self.folder / "dot.hex").exists())
