"""No run passes, and no report claims, more than was checked."""

import json
import re
import shutil
import socket
import subprocess
from xml.etree import ElementTree

from harness import ENVIRONMENT, SOURCE, CommandTest

QUICK = ["verify", "dot", "--cases", "1000"]
STORED_JOURNAL = SOURCE / "tests/released/ec3d398/files/verify.journal"
STORED_RUN = ["verify", "cvt.rn.f16x2.e2m1x2", "neg.f16", "--cases", "1000"]


def last_line(output):
    return output.splitlines()[-1]


def array(task, first, last, count, step=1):
    values = {"ID": task, "MIN": first, "MAX": last, "COUNT": count, "STEP": step}
    return {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}


class Counts(CommandTest):
    def test_each_stands_beside_its_own_evidence(self):
        output = self.ptxact("verify", "dot", "--cases", "5000")
        self.assertRegex(output, r"\b3,072  12 recorded native\n")
        self.assertRegex(output, r"\b60,000  12 host only\n")

    def test_a_small_space_runs_whole_and_once(self):
        self.ptxact("verify", "neg.f16", "--cases", "10000000", says=" 65,536  1 host only, 1 exhaustive\n")
        self.assertNotIn("exhaustive", self.ptxact("verify", "neg.f16", "--cases", "65535"))
        self.ptxact("verify", "cvt.rn.f16x2.e2m1x2", says=" 256  1 oracle, 1 exhaustive\n")

    def test_reconstructed_rows_say_so_in_every_report(self):
        output = self.ptxact("verify", "cvt.rn.f16x2.e2m1x2", "--junit", "xml", "--html", "html", "--json", "json")
        merged = self.ptxact("merge", "json")
        for text in [output, merged, (self.folder / "xml").read_text(), (self.folder / "html").read_text()]:
            self.assertIn("recorded native (reconstructed from hashes)", text)
            self.assertNotIn("cases on NVIDIA GB300", text)

    def test_reports_have_a_date_and_a_host(self):
        output = self.ptxact(*QUICK, "--junit", "xml", "--html", "html", "--json", "json")
        date = re.search(r"^date +(20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ)$", output, re.MULTILINE)[1]
        for text in [output, *((self.folder / name).read_text() for name in ("xml", "html", "json"))]:
            self.assertIn(date, text)
            self.assertIn(socket.gethostname(), text)


class StaleReports(CommandTest):
    def test_a_run_with_no_gpu_replaces_the_last_ones(self):
        for command, lacking in [
            (QUICK, ["--require-gpu"]),
            (QUICK, ["--device", "7"]),
            (["sweep", "fma.rn.f16"], ["--all-inputs"]),
        ]:
            reports = ["--json", "json", "--junit", "xml", "--html", "html"]
            self.ptxact(*QUICK, *reports)
            self.ptxact(*command, *reports, *lacking, status=3)
            for name in ("json", "xml", "html"):
                self.assertNotIn("PASSED", (self.folder / name).read_text())
            self.assertEqual(ElementTree.parse(self.folder / "xml").getroot()[0].get("errors"), "1")
            (self.folder / "merged").write_text("PASSED")
            self.ptxact("merge", "json", "--junit", "merged", status=2, says="is partial")
            self.assertFalse((self.folder / "merged").exists())

    def test_bad_usage_leaves_them_alone(self):
        self.ptxact(*QUICK, "--json", "json")
        before = (self.folder / "json").read_text()
        self.ptxact("verify", "nothing", "--json", "json", status=2)
        self.assertEqual((self.folder / "json").read_text(), before)

    def test_merge_can_require_a_gpu(self):
        self.ptxact(*QUICK, "--json", "json")
        self.ptxact("merge", "json", "--require-gpu", status=3, says="INCOMPLETE")
        self.ptxact("merge", "json", "--require-native", status=3)
        self.ptxact("merge", "json", status=3, PTXACT_REQUIRE_GPU="1")


class Journals(CommandTest):
    def test_a_finished_one_says_that_nothing_ran(self):
        self.assertNotIn("journal", last_line(self.ptxact(*QUICK, "--journal", "j")))
        again = self.ptxact(*QUICK, "--journal", "j", "--json", "json")
        for output in [again, self.ptxact("merge", "json")]:
            self.assertIn("12 forms from the journal, and nothing ran now", last_line(output))

    def replace_in(self, name, pattern, text):
        path = self.folder / name
        path.write_text(re.sub(pattern, text, path.read_text()))

    def test_one_of_another_host_or_card_is_taken_only_if_asked(self):
        for key, other, name in [("host", "node-17", "a"), ("uuid", "GPU-17", "b")]:
            self.ptxact(*QUICK, "--journal", name)
            self.replace_in(name, f'"{key}":"[^"]*"', f'"{key}":"{other}"')
            self.ptxact(*QUICK, "--journal", name, status=2, says=f"{other}, which say nothing of this one")
            for _ in range(2):
                self.assertIn(
                    other, self.ptxact(*QUICK, "--journal", name, "--resume-anywhere", says="nothing ran now")
                )
            self.ptxact(*QUICK, "--journal", name, status=2, says=other)

    def test_shards_of_two_builds_do_not_merge(self):
        for index in "01":
            self.ptxact(*QUICK, "--shard-index", index, "--shard-count", "2", "--json", index)
        self.replace_in("1", '"build":"[^"]*"', '"build":"0123456789abcdef"')
        self.ptxact("merge", "0", "1", status=2, says="the build of ptxact (0123456789abcdef and")

    def test_merge_reads_a_released_one_as_a_partial_report(self):
        output = self.ptxact("merge", STORED_JOURNAL, "--json", "json", status=4, says="reconstructed from hashes")
        self.assertTrue(last_line(output).startswith("PARTIAL: 2 of 2 forms done"))
        self.assertEqual(len(json.loads((self.folder / "json").read_text())["results"]), 2)
        (self.folder / "cut").write_text(STORED_JOURNAL.read_text()[:-9])
        self.ptxact("merge", "cut", status=4, says="PARTIAL: 1 of 2 forms done")

    def test_another_builds_work_is_kept_and_done_again(self):
        shutil.copy(STORED_JOURNAL, self.folder / "j")
        self.assertNotIn("journal", last_line(self.ptxact(*STORED_RUN, "--journal", "j", says="Another build")))
        self.assertTrue((self.folder / "j").read_text().startswith(STORED_JOURNAL.read_text()))
        self.ptxact(*STORED_RUN, "--journal", "j", says="nothing ran now")
        (self.folder / "j").write_text((self.folder / "j").read_text().replace('"build":"', '"build":"0'))
        self.ptxact(*STORED_RUN, "--journal", "j", says="Another build")


class Arrays(CommandTest):
    def submit(self, tasks, step=1, status=0):
        for task in tasks:
            ran = subprocess.run(
                ["bash", SOURCE / "examples/ci/ptxact.sbatch", "results", *QUICK],
                cwd=self.folder,
                env=ENVIRONMENT | array(task, tasks[0], tasks[-1], len(tasks), step),
                capture_output=True,
                text=True,
                check=False,
            )
            self.assertEqual(ran.returncode, status, ran.stdout + ran.stderr)

    def lose(self, *patterns):
        for pattern in patterns:
            for path in list((self.folder / "results").glob(pattern)):
                path.unlink()

    def expect_whole_run(self):
        self.ptxact("merge", *(self.folder / "results").glob("shard-*.json"), says="PASSED: 12 agree")

    def test_a_shards_last_line_says_that_it_is_one(self):
        self.assertIn("only shard 1 of 8, with 2 of 12 forms", last_line(self.ptxact(*QUICK, **array(1, 0, 7, 8))))
        self.ptxact(*QUICK, "--shard-count", "1", says="PASSED: 12 agree", **array(1, 0, 7, 8))

    def test_an_empty_shard_passes_only_into_a_merge(self):
        for command in (["verify", "neg.f16"], ["sweep", "neg.f16", "--block", "0"]):
            self.ptxact(*command, status=2, says="UNCHECKED", **array(5, 0, 7, 8))
            self.ptxact(*command, "--json", "json", **array(5, 0, 7, 8))

    def test_an_array_with_gaps_is_not_guessed_at(self):
        self.ptxact(*QUICK, status=2, says="--shard-count", **array(2, 0, 5, 3))
        self.submit([0, 2, 5], status=2)

    def test_resubmitted_tasks_redo_their_own_shards(self):
        self.submit(range(6))
        for tasks, step in [([3], 1), ([0, 2, 5], 1), ([0, 2, 4], 2)]:
            self.lose(*(f"shard-{task}.*" for task in tasks))
            self.submit(tasks, step)
            self.expect_whole_run()
        self.submit([6], status=2)

    def test_a_journal_alone_keeps_its_tasks_shard(self):
        self.ptxact(*QUICK, "--journal", "j", **array(3, 0, 3, 4))
        self.ptxact(*QUICK, "--journal", "j", says="only shard 3 of 4", **array(3, 3, 3, 1))

    def test_a_recording_that_lacks_the_form_is_no_pass(self):
        digests = " ".join(["0" * 16] * 16)
        (self.folder / "c.hex").write_text(
            f"// instruction: abs.f16\n// source: x\n// evidence: native\n// digests: {digests}\n0000 0000\n"
        )
        for arguments in ["neg.f16", "neg.f16 --block 0", "neg.f16 abs.f16", "neg.f16 --shard-index 0 --shard-count 2"]:
            self.ptxact("sweep", *arguments.split(), "--recorded", "c.hex", status=2, says="no digests of neg.f16")
