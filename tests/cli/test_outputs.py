"""An output costs the user no other file, and is not lost itself."""

import json
import os
import subprocess
from xml.etree import ElementTree

from harness import BUILD, ENVIRONMENT, CommandTest

QUICK = "verify neg.f16 --cases 100"


class Outputs(CommandTest):
    def shell(self, command, status=0):
        ran = subprocess.run(
            ["bash", "-c", command], cwd=self.folder, env=ENVIRONMENT, capture_output=True, check=False
        )
        self.assertEqual(ran.returncode, status, ran.stdout + ran.stderr)
        return ran

    def test_a_log_is_added_to(self):
        (self.folder / "link").symlink_to("/dev/stdout")
        for command, written in [
            ("gen neg.f16 -o /dev/stdout >>log", "// instruction"),
            ("gen neg.f16 -o link >>log", "// instruction"),
            ("gen neg.f16 -o log >>log", "// instruction"),
            (f"{QUICK} --json /dev/stdout >>log", '"outcome"'),
            (f"{QUICK} --junit /dev/stderr 2>>log", "<testsuite"),
            (f"{QUICK} --json /dev/fd/3 3>>log", '"outcome"'),
        ]:
            (self.folder / "log").write_text("earlier\n")
            self.shell("ptxact " + command)
            log = (self.folder / "log").read_text()
            self.assertTrue(log.startswith("earlier\n") and written in log, command)

    def test_a_report_on_standard_output_stands_alone(self):
        self.assertIn("PASSED", json.loads(self.shell(f"ptxact {QUICK} --json /dev/stdout").stdout)["outcome"])

    def test_an_input_or_another_output_is_never_overwritten(self):
        self.shell(f"ptxact gen neg.f16 -o v.hex && ln -s v.hex link && ptxact {QUICK} --json r --journal j")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for command in [
            "verify --replay v.hex --failures ./v.hex",
            "verify --replay link --json v.hex",
            "verify --replay - --html v.hex <v.hex",
            "sweep neg.f16 --recorded v.hex --digests link",
            "gen neg.f16 --operands v.hex -o v.hex",
            "merge r --junit r",
            f"{QUICK} --journal j --json j",
            f"{QUICK} --json new --html ./new",
            f"{QUICK} --json - --html /dev/stdout",
        ]:
            self.assertRegex(self.shell("ptxact " + command, status=2).stderr, b"would overwrite|two outputs")
            self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before, command)
        self.shell(f"ptxact {QUICK} --json /dev/null --html /dev/null")

    def test_an_empty_name_is_an_error(self):
        options = ["--json", "--junit", "--html", "--failures", "--journal", "--replay"]
        for command in [
            *(f"{QUICK} {option} ''" for option in options),
            f"{QUICK} --json= dot",
            "sweep neg.f16 --recorded ''",
            "capture -o ''",
            "gen neg.f16 --operands ''",
        ]:
            self.assertIn(b"empty", self.shell("ptxact " + command, status=2).stderr, command)

    def test_a_closed_pipe_loses_no_report(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for more, status in [([], 0), (["--json", "-"], 2)]:
            command = [BUILD / "bin/ptxact", *QUICK.split(), "--junit", "xml", *more]
            ran = subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, stdout=writer, stderr=writer, check=False)
            self.assertEqual(ran.returncode, status)
            self.assertIn("PASSED", (self.folder / "xml").read_text())
            (self.folder / "xml").unlink()

    def test_a_full_disk_is_an_error(self):
        self.shell(f"ptxact {QUICK} --json r >/dev/full", status=2)
        self.assertTrue((self.folder / "r").exists())

    def test_any_bytes_in_a_file_name_leave_junit_well_formed(self):
        name = r"$'a\x01\xff\n\'b'"
        self.shell(f"ptxact gen fma.rn.f16 -o {name}")
        self.shell(f"ptxact verify --replay {name} --plant 'rounds twice' --junit xml", status=1)
        failure = ElementTree.parse(self.folder / "xml").find(".//failure").text
        self.shell(failure.split("replay: ")[1].splitlines()[0], status=1)
