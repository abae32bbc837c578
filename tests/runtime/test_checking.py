"""`--check` and `--stop-at-nan` on CUDA programs that nvcc builds."""

import json
import os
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


@needs_nvcc
class Cures(EmulationTest):
    def each_case_is_found_and_cured(self, name, *flags):
        source = PROGRAMS / f"{name}.cu"
        self.build(NVCC, "-w", "-arch=compute_90", *flags, source, "-o", name, "-lcuda")
        cases = re.findall(r"// finds: (.*)\nvoid (\w+)", source.read_text())
        self.assertEqual([case for _, case in cases], self.emulate(f"./{name}").split())
        for pattern, case in cases:
            with self.subTest(case):
                self.assertRegex(" ".join(self.findings(f"./{name}", case)), re.compile(pattern, re.DOTALL))
            with self.subTest(f"{case} fixed"):
                self.assertEqual(self.findings(f"./{name}", case, "fixed"), [])

    def findings(self, *command):
        process = self.start("emulate", "--check", "--json", "found.json", *command)
        printed, said = process.communicate()
        found = json.loads((self.folder / "found.json").read_text())["findings"]
        errors = [each for each in found if each["level"] == "error"]
        self.assertEqual(process.returncode, 1 if errors else 0, said)
        if not errors:
            self.assertEqual(printed, "cudaSuccess\n")
        return [f"{each['level']}: {each['message']}" for each in found if each["kind"] != "leak"]

    def test_streams_and_the_host(self):
        self.each_case_is_found_and_cured("stream_bugs")

    def test_overruns_and_undefined_values(self):
        self.each_case_is_found_and_cured("memory_bugs")

    def test_bugs_that_others_have_reported(self):
        self.each_case_is_found_and_cured("reported_bugs")

    def test_overruns_and_undefined_values_without_optimisation(self):
        self.each_case_is_found_and_cured("memory_bugs", "-G")


@needs_nvcc
class Reports(EmulationTest):
    SOURCE = """#include "a library/scale.cuh"
template <int N, int M> __global__ void own(int* x) { x[0] = x[N] + M; }
int main() { int* x; cudaMalloc(&x, 1 << 30); own<1, 2><<<1, 1>>>(x); theirs<<<1, 1>>>(x); cudaDeviceSynchronize(); }
"""

    def test_suppressions_json_and_sarif(self):
        (self.folder / "a library").mkdir()
        (self.folder / "a library/scale.cuh").write_text("\n__global__ void theirs(int* x) { x[2] = 2 * x[3]; }\n")
        (self.folder / "app.cu").write_text(self.SOURCE)
        self.build(NVCC, "-arch=compute_90", "app.cu", "-o", "app")
        own, theirs = ["--suppress", "kernel:own"], ["--suppress", "file:a library/*"]
        self.emulate("./app", options=["--check", *own, *theirs], says="suppressed 2 findings")
        self.emulate(
            "./app", options=["--check", "--suppress", "kernel:own<1, 3>", *theirs], status=1, says="own<1, 2>"
        )
        self.emulate("./app", options=["--check", "--suppress", "own"], status=2, says="give kernel:PATTERN")
        self.emulate("./app", options=["--json", "a.json"], status=2, says="findings of --check")

        files = ["--json", "a.json", "--sarif", "a.sarif"]
        self.emulate("./app", options=["--check", *own, *files], status=1, says="in kernel theirs")
        report = json.loads((self.folder / "a.json").read_text())
        self.assertEqual(
            [(each["kind"], each["level"], each["suppressed"], each["kernels"]) for each in report["findings"]],
            [
                ("undefined-value", "error", True, ["own<1, 2>"]),
                ("undefined-value", "error", False, ["theirs"]),
                ("leak", "note", False, []),
            ],
        )
        (run,) = json.loads((self.folder / "a.sarif").read_text())["runs"]
        self.assertEqual([len(result["suppressions"]) for result in run["results"]], [1, 0, 0])
        self.assertEqual(
            run["results"][1]["locations"][0]["physicalLocation"],
            {"artifactLocation": {"uri": "a%20library/scale.cuh"}, "region": {"startLine": 2}},
        )

        # The gigabyte was never touched.
        process = self.start("emulate", "--check", "./app")
        self.assertLess(os.wait4(process.pid, 0)[2].ru_maxrss, 256 << 10)
        process.communicate()
