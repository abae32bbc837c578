"""`--check` and `--stop-at-nan` on CUDA programs that nvcc builds."""

import re
import subprocess

from emulation import NVCC, PROGRAMS, EmulationTest, needs_nvcc


def expectations(source):
    """For each kernel: its name, the words after `finds:`, and the numbers of the lines that end in `here`."""
    words, lines, kernel = None, set(), None
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if line.startswith("// finds: "):
            words = line.removeprefix("// finds: ")
        if line.endswith("// here"):
            lines.add(number)
        if found := re.match(r"__global__ .* (\w+)\(Buffers", line):
            kernel = found[1]
        if line == "}" and kernel:
            yield kernel, words, lines
            words, lines, kernel = None, set(), None


@needs_nvcc
class Programs(EmulationTest):
    def each_kernel(self, name, option):
        """Gives what is expected of each, with its exit status and what ptxact said."""
        source = PROGRAMS / f"{name}.cu"
        self.build(NVCC, "-w", "-arch=compute_90", source, "-o", name)
        expected = list(expectations(source))
        self.assertEqual([kernel for kernel, *_ in expected], self.emulate(f"./{name}").split())
        for kernel, words, lines in expected:
            process = self.start("emulate", option, f"./{name}", kernel)
            printed, said = process.communicate()
            yield kernel, words, lines, subprocess.CompletedProcess(kernel, process.returncode, printed, said)

    def assert_says_once(self, run, words, lines, name):
        at_once = re.split("ptxact: (?:the run had 1 finding|checked )", run.stderr)[0]
        self.assertEqual(at_once.count("ptxact: "), 1, run.stderr)
        self.assertIn(words, run.stderr)
        self.assertEqual({int(line) for line in re.findall(rf"{name}\.cu:(\d+)", run.stderr)}, lines, run.stderr)

    def test_each_bug_is_found_once_at_its_lines(self):
        for kernel, words, lines, run in self.each_kernel("with_bugs", "--fail-on-leaks"):
            with self.subTest(kernel):
                self.assert_says_once(run, words, lines, "with_bugs")
                self.assertEqual(run.returncode, 1)

    def test_nothing_is_found_in_correct_kernels(self):
        for kernel, _, _, run in self.each_kernel("without_bugs", "--check"):
            with self.subTest(kernel):
                self.assertEqual((run.returncode, run.stdout), (0, "cudaSuccess\n"))
                self.assertRegex(run.stderr, r"^ptxact: checked \d+ launch(es)?\n$")

    def test_each_nan_is_explained_at_its_line(self):
        for kernel, words, lines, run in self.each_kernel("with_nans", "--stop-at-nan"):
            with self.subTest(kernel):
                if lines:
                    self.assert_says_once(run, words, lines, "with_nans")
                else:
                    self.assertEqual(run.stderr, "")
                stops = "from finite operands" in run.stderr
                self.assertEqual(run.stdout, "cudaErrorLaunchFailure\n" if stops else "cudaSuccess\n")
