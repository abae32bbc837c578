"""`ptxact emulate --profile`: its counts, against Nsight Compute's and against sums by hand, and its files."""

import collections
import csv
import html.parser
import json
import shutil
import sys

from emulation import PROGRAMS, RECORDED, EmulationTest, needs_nvcc
from harness import SOURCE
from programs import access_patterns

# The card runs four neighbouring accesses as the one wide access that ptxas makes of them.
MERGED = {"ld.shared.u32 16": "ld.shared.v4.u32 16", "st.shared.u32 16": "st.shared.v4.u32 16"}
COUNTED_AS = {"cp.async.cg.shared.global 16": "st.shared.v4.u32 16"}


class ProfileTest(EmulationTest):
    def profile(self, *command, options=(), **expectations):
        self.emulate(*command, options=["--profile", "profile.json", *options], **expectations)
        return json.loads((self.folder / "profile.json").read_text())["kernels"]


class Nsight(ProfileTest):
    def test_every_pattern_gives_its_count(self):
        kernels = {kernel["name"]: kernel for kernel in self.profile(sys.executable, access_patterns.__file__)}
        with open(RECORDED / "nsight.tsv") as table:
            recorded = {row["pattern"]: row for row in csv.DictReader(table, delimiter="\t")}
        equal, total = collections.Counter(), collections.Counter()
        for number, line, pattern in access_patterns.launches():
            instruction = access_patterns.INSTRUCTIONS[number]
            (counts,) = [each["counts"] for each in kernels[f"access{number}"]["lines"] if each["line"] == line]
            ours = counts[instruction.space]["wavefronts" if instruction.space == "shared" else "sectors_fetched"]
            label, theirs = instruction.label(), recorded[pattern]
            equal[label] += ours == int(theirs[label])
            total[label] += 1
            if label in MERGED:
                self.assertEqual(theirs[label], theirs[MERGED[label]], pattern)
                self.assertEqual(counts["shared"]["may_merge"], counts["shared"]["bank_conflicts"] != 0)
            else:
                self.assertEqual(ours, int(theirs[COUNTED_AS.get(label, label)]), (label, pattern))

        manual = (SOURCE / "docs/profiling.md").read_text()
        self.assertIn(f"{sum(equal.values()):,} of {sum(total.values()):,}", manual)
        for label in (*MERGED, *COUNTED_AS):
            self.assertIn(f"| {equal[label]} of {total[label]} |", manual)


@needs_nvcc
class Counts(ProfileTest):
    def test_are_those_worked_out_by_hand(self):
        self.build("nvcc", "-arch=compute_90", PROGRAMS / "profiled.cu", "-o", "app")
        kernels = self.profile("./app")
        self.lines = collections.defaultdict(list)
        for kernel in kernels:
            for line in kernel["lines"]:
                self.lines[line["text"].partition("// ")[2]].append(line["counts"])
        self.kernels = {(kernel["name"], kernel["threads"]): kernel for kernel in kernels}
        for check in (self.check_totals, self.check_lanes, self.check_strides, self.check_spaces, self.check_product):
            with self.subTest(check.__name__):
                check()

        def counts_of(kernels):
            # The worst request has addresses, which differ from run to run.
            forget = lambda counts: {key: value for key, value in counts.items() if key != "addresses"}  # noqa: E731
            return json.loads(json.dumps(kernels), object_hook=forget)

        self.assertEqual(counts_of(self.profile("./app", options=["--threads", "1"])), counts_of(kernels))
        self.assertEqual(counts_of(self.profile("./app", options=["--check"])), counts_of(kernels))
        twice = self.profile("sh", "-c", "./app && ./app")
        self.assertEqual([each["launches"] for each in twice], [2 * each["launches"] for each in kernels])

    def check_totals(self):
        axpy = self.kernels["axpy", 256]
        self.assertEqual((axpy["launches"], axpy["occupancy"], axpy["bytes_per_operation"]), (2, 1, 6))
        self.assertEqual(axpy["counts"]["operations"], 2 * 2 * 2048)
        self.assertEqual(
            {kind: axpy["counts"]["kinds"][kind] for kind in ("load", "store", "f32")},
            {"load": 256, "store": 128, "f32": 128},
        )
        # Five blocks of two warps fit in 228 KiB, and the second warp is half empty.
        small = self.kernels["axpy", 48]
        self.assertEqual((small["resident_blocks"], small["occupancy"]), (5, 10 / 64))
        self.assertEqual(small["counts"]["active_lanes"], 24 * small["counts"]["instructions"])
        self.assertEqual(small["counts"]["global"]["sectors_fetched"], 3 * 6)

    def check_lanes(self):
        (quarter,), (barrier,), (ragged,) = (self.lines[name] for name in ("quarter", "barrier", "ragged"))
        self.assertEqual(quarter["active_lanes"], 8 * quarter["instructions"])
        self.assertEqual([quarter["global"][key] for key in ("requests", "sectors_fetched", "bytes_used")], [2, 16, 16])
        self.assertEqual(barrier["kinds"]["barrier"], 2)
        self.assertEqual(ragged["kinds"]["warp"], 2 * 2 * 32)
        self.assertEqual(ragged["active_lanes"], 16.5 * ragged["instructions"])

    def check_strides(self):
        rounds = [(block, warp, k) for block in range(4) for warp in range(3) for k in range(6)]
        wavefronts = sectors = 0
        for block, warp, k in rounds:
            words = {lane * (k + block + warp) + k for lane in range(32)}
            wavefronts += max(collections.Counter(word % 32 for word in words).values())
            sectors += len({(lane * (1 + block * warp) + k) // 8 for lane in range(32)})
        shared, spread = self.lines["shared strides"][0]["shared"], self.lines["global strides"][0]["global"]
        self.assertEqual((shared["wavefronts"], shared["bank_conflicts"]), (wavefronts, wavefronts - len(rounds)))
        self.assertEqual((shared["degree"], shared["worst"]["block"], shared["worst"]["warp"]), (8, [1, 0, 0], 2))
        self.assertEqual((spread["sectors_fetched"], spread["sectors_used"]), (sectors, 4 * len(rounds)))

    def check_spaces(self):
        (generic,), (whole,), (empty,) = (self.lines[name] for name in ("generic", "whole copy", "empty copy"))
        self.assertEqual((generic["shared"]["wavefronts"], generic["global"]["sectors_fetched"]), (8, 24))
        self.assertEqual((whole["shared"]["wavefronts"], whole["global"]["sectors_fetched"]), (8, 16))
        self.assertEqual((empty["shared"]["wavefronts"], empty["global"]["requests"]), (8, 0))

    def check_product(self):
        self.assertEqual(self.lines["product"][0]["tensor_operations"], 2 * 16**3)
        self.assertEqual(self.kernels["product", 32]["bytes_per_operation"], (512 + 512 + 1024) / (2 * 16**3))


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


class Files(ProfileTest):
    @needs_nvcc
    def test_the_page_shows_the_source_as_text_and_the_lanes_on_their_bank(self):
        source = (SOURCE / "examples/emulate/transpose.cu").read_text()
        marked = source.replace("tile[x][y];", "tile[x][y];  // <script>&\xe9").replace("\n", "\r\n")
        (self.folder / "app.cu").write_bytes(marked.encode("latin-1"))
        self.build("nvcc", "-arch=compute_90", "app.cu", "-o", "app")
        self.emulate("./app", options=["--profile", "page.HTML"], says="app.cu:15, in transpose: 32-way bank conflict")
        page = Page((self.folder / "page.HTML").read_text())
        self.assertIn(r"// <script>&\xe9", page.text)
        self.assertNotIn("script", [tag for tag, _ in page.tags])
        cells = [each["class"] for tag, each in page.tags if tag == "td" and "lane" in each.get("title", "")]
        self.assertEqual(cells, ["passed"] + 31 * ["failed"])
        targets = {"#" + each["id"] for _, each in page.tags if "id" in each}
        self.assertLessEqual({each["href"] for _, each in page.tags if "href" in each}, targets)
        self.assertEqual([line["line"] for line in self.profile("./app")[0]["lines"]], [10, 12, 13, 14, 15, 16])

        (self.folder / "app.cu").unlink()
        self.emulate("./app", options=["--profile", "page.html"], says="app.cu:15")
        self.assertIn("cannot be read", (self.folder / "page.html").read_text())

    def test_a_run_with_no_kernel_says_so_and_keeps_its_status(self):
        self.assertEqual(self.profile(shutil.which("false"), status=1, says="no kernel ran"), [])

    def test_a_file_that_cannot_be_written_is_refused_before_the_run(self):
        for name, says in (("profile.txt", "ends in .html or .json"), ("missing/profile.json", "missing/profile.json")):
            self.emulate("touch", "ran", options=["--profile", name], status=2, says=says)
        self.assertEqual(list(self.folder.iterdir()), [])
