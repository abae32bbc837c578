"""`record`, `replay` and `gen --from`. `ptxact emulate` stands for the GPU, and an H200 made the stored recordings."""

import json
import re
import shutil
import stat
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from emulation import NVCC, EmulationTest, needs_nvcc
from harness import BUILD, SOURCE

PROGRAM = Path(__file__).with_name("program.cu")
RELEASED = SOURCE / "tests/released/recording-1"
PROBES = SOURCE / "tests/executor/probes"
WITH_GPU = {"PTXACT_NO_GPU": "0", "ASAN_OPTIONS": "detect_leaks=0"}
UNFUSED = "rounds the product before adding"
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
LOAD_CUBIN = """
import ctypes, sys
sys.dont_write_bytecode = True
from launch import Gpu
gpu, module, kernel = Gpu(), ctypes.c_void_p(), ctypes.c_void_p()
gpu.call("cuModuleLoadData", ctypes.byref(module), open(sys.argv[1], "rb").read())
gpu.call("cuModuleGetFunction", ctypes.byref(kernel), module, b"fill")
y = gpu.upload(bytes(4))
gpu.call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, (ctypes.c_void_p * 1)(ctypes.addressof(y)), None)
"""


def line_of(comment):
    """As a report names it."""
    (number,) = (i for i, line in enumerate(PROGRAM.read_text().splitlines(), 1) if line.endswith(f"// {comment}"))
    return f"program.cu:{number})"


class RecordingTest(EmulationTest):
    def launches(self, folder="r"):
        return [json.loads(path.read_text()) for path in sorted((self.folder / folder).glob("launches/*.json"))]

    def edit(self, number, change, folder="r"):
        path = self.folder / folder / f"launches/{number:06}.json"
        launch = json.loads(path.read_text())
        change(launch)
        path.write_text(json.dumps(launch))

    def page_of(self, number, argument, when):
        """The file that holds what an argument points to, and the place in it."""
        launch = json.loads((self.folder / f"r/launches/{number:06}.json").read_text())
        (pointer,) = struct.unpack("Q", bytes.fromhex(launch["arguments"][argument]))
        (region,) = (each for each in launch["memory"] if 0 <= pointer - int(each["address"], 16) < each["bytes"])
        return self.folder / "r/contents" / region[when][0], pointer - int(region["address"], 16)

    def corrupt(self, number, argument, offset, when="after"):
        path, start = self.page_of(number, argument, when)
        data = bytearray(path.read_bytes())
        data[start + offset] ^= 1
        path.write_bytes(data)

    def misrecord(self, number, argument, offset):
        """As if the GPU had given another bit: the page gets its new hash."""
        path, _ = self.page_of(number, argument, "after")
        self.corrupt(number, argument, offset)
        name = subprocess.check_output([BUILD / "bin/recording_hash", path], text=True).strip()
        path.rename(path.with_name(name))
        launch = self.folder / f"r/launches/{number:06}.json"
        launch.write_text(launch.read_text().replace(path.name, name))


class Released(RecordingTest):
    """A recording of program.cu, whose kernels must keep their lines.

    Launches 1 to 3 are of saxpy, 8 of multiply, 9 of unordered and 10 of timed.
    """

    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASED, self.folder / "r")

    def test_replays_as_equal_and_tells_order_from_error(self):
        output = self.ptxact(
            "replay", "r", "--junit", "r.xml", "--html", "r.html", says="PASSED: 8 agree, 0 differ, 2 skipped"
        )
        self.assertRegex(output, r"recorded .* bytes on NVIDIA H200")
        self.assertRegex(output, r"SKIPPED unordered, launch 9: .* depends on the order of threads")
        self.assertRegex(output, r"SKIPPED timed, launch 10: .* on a clock")
        self.assertIn("depends on the order of threads", (self.folder / "r.html").read_text())
        suite = ElementTree.parse(self.folder / "r.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("skipped")), ("10", "2"))

    def test_checking_nothing_is_no_pass(self):
        self.ptxact("replay", "r", "--kernel", "timed", status=2, says="UNCHECKED")
        self.ptxact("replay", "r", "--kernel", "none", status=2, says="no launches of such a kernel")
        self.ptxact("replay", "r", "--launch", "11", status=2, says="has no launch 11")
        self.ptxact("replay", ".", status=2, says="is not a recording")
        self.ptxact("replay", "r", "--on-gpu", status=3, says="a GPU is required")
        self.ptxact("replay", "r", "--launch=8", "--plant", UNFUSED, status=2, says="changes no result")

    def test_a_corrupted_result_is_placed(self):
        self.corrupt(3, 2, 4 * 133)
        output = self.ptxact("replay", "r", status=1, says="byte 532 of what argument 2 points to")
        for text in [
            "block (1, 0, 0), thread (5, 0, 0)",
            line_of("The store of saxpy."),
            "at most 1 unit",
            "has been changed",
        ]:
            self.assertIn(text, output)

    def test_a_wrong_result_beside_unordered_ones_is_wrong(self):
        self.misrecord(9, 1, 8)
        self.ptxact("replay", "r", "--launch=9", status=1, says=line_of("The ordered store."))

    def test_a_planted_fault_is_placed_and_then_narrowed_on_a_gpu(self):
        planted = ["replay", "r", "--plant", UNFUSED]
        output = self.ptxact(*planted, status=1, says=line_of("The store of saxpy."))
        self.assertNotIn(line_of("The arithmetic of saxpy."), output)
        output = self.emulate("ptxact", *planted, status=1, **WITH_GPU)
        for kernel in ["saxpy", "copy_box"]:
            self.assertRegex(output, rf"`fma.rn.f32 .*{re.escape(line_of(f'The arithmetic of {kernel}.'))}")
        # The operands that are shown do give the GPU's result.
        a, b, c, d = re.search(r"fma.*\n" + r".* = (0x\w+).*\n" * 4, output[output.index("part in") :]).groups()
        self.assertEqual(self.ptxact("eval", "fma.rn.f32", a, b, c).split()[0], d)

    def test_an_emulated_gpu_is_no_live_evidence(self):
        output = self.emulate("ptxact", "replay", "--on-gpu", "r", says="PASSED: 8 agree", **WITH_GPU)
        self.assertIn("emulated device", output)
        self.assertNotIn("live", output)
        self.emulate("ptxact", "replay", "--require-gpu", "r", status=3, says="INCOMPLETE", **WITH_GPU)

    def test_another_chip_parts_at_the_tensor_cores(self):
        output = self.ptxact(
            "replay",
            "r",
            "--chip",
            "sm_80",
            "--kernel=saxpy",
            "--kernel=multiply",
            status=1,
            says="MISMATCH 8 multiply",
        )
        self.assertRegex(output, r"by at most \d+ units? in the last place")
        self.assertRegex(output, r"sm_90 and sm_80 part in .*\n.*`wmma.mma")
        self.assertIn("3 agree, 1 differ", output)

    def test_shards_merge(self):
        for index in "01":
            self.ptxact("replay", "r", "--shard-index", index, "--shard-count=2", "--json", f"{index}.json")
        self.ptxact("merge", "0.json", "1.json", says="PASSED: 8 agree, 0 differ, 2 skipped")
        self.edit(1, lambda launch: launch.update(note="another recording"))
        self.ptxact("replay", "r", "--shard-index=1", "--shard-count=2", "--json", "1.json")
        self.ptxact("merge", "0.json", "1.json", status=2, says="their settings")

    def test_the_tools_work(self):
        self.ptxact("replay", "r", "--launch=1", "--trace", "1:5", says="fma.rn.f32")
        self.ptxact("replay", "r", "--launch=1", "--trace", "all.jsonl")
        self.assertEqual((self.folder / "all.jsonl").read_text().count('"instruction":"fma'), 256)
        self.ptxact("replay", "r", "--kernel=saxpy", "--check", "--stop-at-nan", says="PASSED: 3 agree")
        self.emulate("ptxact", "replay", "--on-gpu", "r", "--launch=1", options=["--profile", "p.json"], **WITH_GPU)
        self.assertIn("saxpy", (self.folder / "p.json").read_text())

    def test_no_output_replaces_a_file_of_the_recording(self):
        self.ptxact("replay", "r", "--junit", "r/recording.json", status=2, says="would change the recording")
        self.ptxact("gen", "--from", "r", "-o", "r/launches/000001.json", status=2, says="would change the recording")
        self.ptxact("replay", "r", "--json", "r/report.json")

    def test_damage_is_named(self):
        for change, message in [
            (lambda launch: launch.pop("grid"), 'must be an object with "grid"'),
            (lambda launch: launch.update(block=[0, 1, 1]), r"block[0] must be a whole number from 1"),
            (lambda launch: launch["code"].update(image="../recording.json"), "code.image must be"),
            (lambda launch: launch["memory"][0].update(bytes=1 << 20), "memory[0].before must be a list of 4 pages"),
            (lambda launch: launch["memory"].append(launch["memory"][0]), "do not overlap"),
        ]:
            self.edit(1, change)
            self.assertNotIn("PASSED", self.ptxact("replay", "r", status=2, says=message))
            shutil.copy(RELEASED / "launches/000001.json", self.folder / "r/launches")
        self.corrupt(1, 1, 0, "before")
        self.ptxact("replay", "r", status=2, says="has been changed since it was recorded")
        (self.folder / "r/launches/000002.json").unlink()
        self.ptxact("replay", "r", status=2, says="has 9 of its 10 launches")
        (self.folder / "r/recording.json").write_text('{"format": "ptxact recording", "format-version": 2}')
        self.ptxact("replay", "r", status=2, says="version 2 of the format")

    def test_gen_takes_the_kernels_operands(self):
        counts = dict(line.split()[::-1] for line in self.ptxact("gen", "--from", "r").splitlines())
        self.assertEqual((counts["fma.rn.f32"], counts[MMA]), ("1024", "256"))

        def rows(*arguments):
            text = self.ptxact("gen", "--from", "r", *arguments)
            return [line for line in text.splitlines() if not line.startswith("//")]

        every = rows("fma.rn.f32")
        self.assertEqual(len(set(every)), 1024)
        path, start = self.page_of(1, 2, "after")
        results = {f"{word:08x}" for word in struct.unpack_from("256I", path.read_bytes(), start)}
        self.assertLessEqual(results, {row.split()[3] for row in every})
        sample = rows("fma.rn.f32", "--count=200")
        self.assertLess(set(sample), set(every))
        self.assertIn(sum(row.split()[3] in results for row in sample), range(30, 70))
        self.assertNotEqual(sample, rows("fma.rn.f32", "--count=200", "--seed=2"))

        path, start = self.page_of(8, 2, "after")
        products = sorted(f"{word:08x}" for word in struct.unpack_from("256I", path.read_bytes(), start))
        self.assertEqual(sorted(row.split()[-1] for row in rows(MMA)), products)
        self.ptxact("gen", "fma.*", "--from", "r", "-o", "folder")
        self.ptxact("check", "folder", says="PASS: 0 mismatches in 1024 rows")
        self.ptxact("gen", "sin.approx.f32", "--from", "r", status=2, says="no kernel of r used that")


class Probes(RecordingTest):
    def test_the_executor_gives_a_gpus_bytes_for_todays_probes(self):
        shutil.unpack_archive(PROBES / "recording.tar.xz", self.folder)
        count = len(self.launches("recording"))
        self.ptxact("replay", "--allow-unproven", "recording", says=f"PASSED: {count} agree, 0 differ (")
        self.emulate("ptxact", "record", "-o", "r", sys.executable, PROBES / "launch.py", options=["--allow-unproven"])

        def work(folder):
            return [(launch["code"], launch["grid"], launch["block"]) for launch in self.launches(folder)]

        self.assertEqual(work("r"), work("recording"), "record the probes again, as docs/executor.md says")


@needs_nvcc
class Recorder(RecordingTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.program = Path(scratch.name) / "program"
        options = ["-std=c++17", "-arch=sm_90", "--default-stream=per-thread", "-lcuda", "-o", cls.program]
        subprocess.run([BUILD / "bin/ptxact", "emulate", NVCC, PROGRAM, *options], check=True)

    def record(self, parts, *options, folder="r", **expectations):
        return self.emulate("ptxact", "record", "-o", folder, *options, self.program, *parts.split(), **expectations)

    def test_every_kind_of_launch_replays_as_equal(self):
        parts = "plain pointers variables kinds graph map tensor"
        self.assertEqual(self.record(parts, says="recorded 15 launches"), self.emulate(self.program, *parts.split()))
        output = self.ptxact("replay", "r", says="PASSED: 15 agree, 0 differ (")
        self.assertIn("emulated device", output)
        self.emulate("ptxact", "replay", "--on-gpu", "r", says="15 agree, 0 differ (", **WITH_GPU)
        planted = ["replay", "r", "--kernel=pass_on", "--plant", UNFUSED]
        self.emulate("ptxact", *planted, status=1, says=line_of("The arithmetic of pass_on."), **WITH_GPU)

    def test_a_cubin_is_saved_whole_and_with_tritons_ptx(self):
        cache = self.folder / "cache/entry"
        cache.mkdir(parents=True)
        (cache / "fill.cu").write_text('extern "C" __global__ void fill(int* y) {\n  *y = 7;\n}\n')
        (cache / "fill.ttir").touch()
        self.outside(NVCC, "-arch=sm_90", "-lineinfo", "-ptx", cache / "fill.cu", "-o", cache / "fill.ptx")
        self.outside(NVCC, "-arch=sm_90", "-lineinfo", "-cubin", cache / "fill.ptx", "-o", cache / "fill.cubin")
        command = ["ptxact", "record", "-o", "r", sys.executable, "-c", LOAD_CUBIN, cache / "fill.cubin"]
        self.emulate(*command, PYTHONPATH=str(PROBES), TRITON_CACHE_DIR=str(cache.parent))
        image = self.folder / "r/contents" / self.launches()[0]["code"]["image"]
        self.assertEqual(image.read_bytes(), (cache / "fill.cubin").read_bytes())
        self.corrupt(1, 0, 0)
        self.ptxact("replay", "r", status=1, says="fill.cu:2)")

    def test_works_around_emulate_too(self):
        self.ptxact("record", "-o", "r", "ptxact", "emulate", self.program, "plain", says="recorded 3")

    def test_only_the_owner_can_read_it_and_equal_contents_are_stored_once(self):
        self.record("plain")
        for path in [self.folder / "r", *(self.folder / "r").rglob("*")]:
            self.assertEqual(stat.S_IMODE(path.stat().st_mode) & 0o077, 0, path)
        # The code, x, and y before and after each launch.
        self.assertEqual(len(list((self.folder / "r/contents").iterdir())), 6)
        self.record("plain", status=2, says="is there already")

    def test_filters(self):
        for folder, options, kernels in [
            ("a", ["--kernel", "pass*", "--kernel", "walk"], ["walk", "pass_on", "pass_on"]),
            ("b", ["--skip", "2", "--count", "3"], ["saxpy", "walk", "saxpy"]),
            ("c", ["--each", "1"], ["saxpy", "walk", "pass_on"]),
        ]:
            self.record("plain pointers graph", *options, folder=folder)
            names = [re.match(r"_Z(\d)(.*)", launch["kernel"]) for launch in self.launches(folder)]
            self.assertEqual([name[2][: int(name[1])] for name in names], kernels)
        self.record("plain", "--kernel", "other", status=2, says="nothing was recorded")

    def test_stops_at_the_size_and_the_program_goes_on(self):
        output = self.record("plain kinds graph", "--max-size", "1M", status=2, says="more than the limit")
        self.assertIn("graph 0x", output)
        self.ptxact("replay", "r", says="after the recording was cut short")
        self.record("plain", "--max-size", "1.5G", folder="s", status=2, says="is not a size")

    def test_a_killed_program_leaves_whole_launches(self):
        self.record("plain die", status=-9)
        self.ptxact("replay", "r", says="PASSED: 3 agree")

    def test_a_race_and_a_fault_are_found_in_the_replay(self):
        self.record("race fault", status=9)
        self.ptxact("replay", "r", "--launch=1", "--check", status=1, says="a race at shared address")
        self.ptxact("replay", "r", "--launch=2", status=1, says="ended with CUDA_ERROR_ILLEGAL_ADDRESS")
        self.misrecord(1, 1, 0)
        self.ptxact("replay", "r", "--launch=1", status=2, says="depends on the order of threads: a race")
