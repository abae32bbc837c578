"""What the tests of `ptxact emulate` share."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import ENVIRONMENT, CommandTest

PROGRAMS = Path(__file__).resolve().parent / "programs"
RECORDED = PROGRAMS.parent / "recorded"
NVCC = shutil.which("nvcc")
needs_nvcc = unittest.skipUnless(NVCC, "there is no nvcc")

PRELOAD = os.environ.get("PTXACT_PRELOAD")
SANITIZER = ["env", f"LD_PRELOAD={PRELOAD}", "ASAN_OPTIONS=detect_leaks=0"] if PRELOAD else []


def nvcc_major():
    return 12 if "release 12." in subprocess.check_output([NVCC, "--version"], text=True) else 13


class EmulationTest(CommandTest):
    maxDiff = None

    def emulate(self, *command, options=(), **expectations):
        return self.ptxact("emulate", *options, *SANITIZER, *command, **expectations)

    def build(self, *command, options=()):
        return self.ptxact("emulate", *options, *command)

    def outside(self, *command):
        """Runs a command with no `ptxact emulate` around it."""
        subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, check=True)
