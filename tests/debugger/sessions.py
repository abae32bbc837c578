"""Builds kernels.cu, and runs scripts of commands on it."""

import atexit
import functools
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, ENVIRONMENT, CommandTest

KERNELS = Path(__file__).with_name("kernels.cu").resolve()
LINES = {
    mark[1]: number
    for number, line in enumerate(KERNELS.read_text().splitlines(), 1)
    if (mark := re.search(r"// ([A-Z_]+)$", line))
}
needs_nvcc = unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")


@functools.cache
def program(*flags, target=90):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    code = f"arch=compute_{target},code=compute_{target}"
    subprocess.run(["nvcc", "-cudart", "shared", "-gencode", code, *flags, KERNELS, "-o", f"{folder}/app"], check=True)
    return f"{folder}/app"


class ScriptTest(CommandTest):
    def start_on(self, commands, *arguments):
        debugger = subprocess.Popen(
            [BUILD / "bin/ptxact", "debug", *arguments],
            cwd=self.folder,
            env=ENVIRONMENT,
            stdin=commands,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(debugger.communicate)
        self.addCleanup(debugger.kill)
        return debugger

    def debug(self, script, *arguments, status=0):
        """Commands are separated by `;`, and `@MARK` is a line of kernels.cu. Gives what each command printed."""
        script = re.sub(r"@([A-Z_]+)", lambda mark: str(LINES[mark[1]]), script)
        ran = subprocess.run(
            [BUILD / "bin/ptxact", "debug", *arguments],
            input=script.replace(";", "\n"),
            cwd=self.folder,
            env=ENVIRONMENT,
            text=True,
            check=False,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
        )
        self.assertEqual(ran.returncode, status, ran.stdout)
        return [part.partition("\n")[2].rstrip("\n") for part in ran.stdout.split("(ptxact) ")[1:]]

    def assert_prints(self, script, arguments, values):
        """After the script, each expression prints as its value."""
        said = self.debug(script + "".join(f";print {text}" for text in values), *arguments)
        found = [re.sub(r"^\$\d+ = ", "", text) for text in said[-len(values) :]]
        self.assertEqual(dict(zip(values, found, strict=True)), values)

    def assert_at(self, said, *marks):
        """The source lines that are shown are those, in order."""
        shown = [int(number) for text in said for number in re.findall(r"^(\d+)\t", text, re.MULTILINE)]
        self.assertEqual(shown, [LINES.get(mark, mark) for mark in marks], said)
