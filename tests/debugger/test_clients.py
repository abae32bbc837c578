"""The debugger with other people's programs: an editor, and Triton. The `emulate` stage installs them."""

import re
import subprocess
import sys
from pathlib import Path

from harness import ENVIRONMENT, SOURCE
from manual import ManualTest, blocks
from sessions import ScriptTest

HERE = Path(__file__).resolve().parent


class Editor(ManualTest):
    def test_emacs_with_the_manuals_configuration(self):
        page = SOURCE / "docs/debugging.md"
        folder = self.folder_for(page)
        (folder / "init.el").write_text(blocks(page, "elisp")[0])
        loads = ["-f", "package-initialize", "-l", "./init.el", "-l", HERE / "editor.el"]
        ran = subprocess.run(
            ["emacs", "--batch", *loads, "transpose.cu", "9"],
            cwd=folder,
            env=ENVIRONMENT | {"HOME": str(self.folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            timeout=600,
        )
        stops = [
            "transpose:9 column=0 row=2 from=<not set yet> to=<not set yet>",
            "transpose:10 column=0 row=2 from=8 to=<not set yet>",
            "transpose:11 column=0 row=2 from=8 to=2",
            "ended",
        ]
        self.assertEqual(ran.stdout.splitlines(), stops, ran.stderr)


class Triton(ScriptTest):
    def test_lines_frames_and_registers(self):
        script = "break triton_softmax.py:15 if blockIdx.x == 2 && threadIdx.x == 3;run;info registers;step;bt;continue"
        said = self.debug(script, sys.executable, HERE / "triton_softmax.py")
        self.assertRegex(said[1], r"Breakpoint 1, softmax .*\n15\t.*# POWERS")
        self.assertRegex(said[2], r"0x43818000 +259\n")
        self.assertEqual(re.findall(r"triton_softmax.py:(\d+)", said[4]), ["8", "15"])
        self.assertIn("sum 8.0", said[5])
