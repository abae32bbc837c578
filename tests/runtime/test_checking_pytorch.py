"""`--check` on PyTorch's tensors: on "cuda" with a CUDA build, and otherwise through `ptxact.triton`."""

import re
import sys

import torch
from emulation import PROGRAMS, EmulationTest

PYTEST = [sys.executable, "-m", "pytest", "-q", "-rA", "-p", "no:cacheprovider", PROGRAMS / "pytorch_bugs.py"]
ON_ANY_TENSORS = {
    "overrun_of_a_view": "an overrun: a write .* past argument 1's array of 160 bytes",
    "empty_tensor": "an undefined value is written to global memory",
}
ON_CUDA = {
    "overrun_of_a_tensor": "an overrun: a read .* past argument 2's array of 160 bytes",
    "unwritten_result": "copied to the host: nothing has written 56 bytes",
    "freed_while_another_stream_reads_it": "memory is freed while other work may still use",
    "product_in_another_stream": "written by a call of cuBLAS",
    "copy_that_does_not_block": "the host touches",
}


class Tensors(EmulationTest):
    def check(self, bugs, *command):
        printed, said = self.start("emulate", *command).communicate()
        outcomes = {name: outcome for outcome, name in re.findall(r"^(PASSED|FAILED) \S*::test_(\S+)", printed, re.M)}
        expected = {f"{name}[bug]": "FAILED" for name in bugs} | {f"{name}[fixed]": "PASSED" for name in bugs}
        self.assertEqual(outcomes, expected, printed + said)
        for pattern in bugs.values():
            self.assertRegex(said, pattern)

    def test_each_bug_fails_its_test(self):
        self.check(ON_ANY_TENSORS | (ON_CUDA if torch.version.cuda else {}), "--check", *PYTEST)
