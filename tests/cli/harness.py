"""Runs the built program as a user would, in a scratch folder, with no GPU in sight."""

import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PTXACT_BUILD", SOURCE / "build"))
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("SLURM_", "PTXACT_REQUIRE"))},
    "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
    "CUDA_VISIBLE_DEVICES": "",
    "PTXACT_NO_GPU": "1",
    "PTXACT_SOURCE": str(SOURCE),
}


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def start(self, *arguments, **environment):
        return subprocess.Popen(
            [BUILD / "bin/ptxact", *arguments],
            cwd=self.folder,
            env=ENVIRONMENT | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
        )

    def ptxact(self, *arguments, status=0, says="", **environment):
        """Checks the exit status and that some output has `says`, and gives standard output."""
        process = self.start(*arguments, **environment)
        output, errors = process.communicate()
        self.assertEqual(process.returncode, status, output + errors)
        self.assertIn(says, output + errors)
        return output
