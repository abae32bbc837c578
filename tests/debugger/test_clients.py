"""The debugger with other people's programs: an editor, Triton and PyTorch. The `debugger` stage installs them."""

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
        script = "break triton_softmax.py:19 if blockIdx.x == 2 && threadIdx.x == 3;run;step;info registers;bt;continue"
        said = self.debug(script, sys.executable, HERE / "triton_softmax.py")
        self.assertRegex(said[1], r"Breakpoint 1, softmax .*\n19\t.*# POWERS")
        self.assertRegex(said[3], r"0x43818000 +259\b")
        self.assertEqual(re.findall(r"triton_softmax.py:(\d+)", said[4]), ["12", "19"])
        self.assertIn("sum 4.0", said[5])


class PyTorch(ScriptTest):
    def test_one_of_its_own_kernels(self):
        script = "rbreak CUDAFunctor_add;run;print blockDim.x;delete;continue"
        said = self.debug(script, "--chip", "sm_120", sys.executable, HERE / "triton_softmax.py", "add")
        self.assertRegex(said[1], r"Breakpoint 1, at::native::vectorized_elementwise_kernel<.* at PTX line")
        self.assertEqual(said[2], "$1 = 128")
        self.assertIn("sum 8.0", said[4])
