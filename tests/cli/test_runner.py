"""What a CI farm does to the program: shards, signals, kills and reports."""

import json
import signal
import time
from xml.etree import ElementTree

from harness import CommandTest

QUICK = ["verify", "dot", "--cases", "1000"]


def checks(path):
    return [(result["name"], result["checks"]) for result in json.loads(path.read_text())["results"]]


class Shards(CommandTest):
    def test_slurm_tasks_merge_into_the_whole_run(self):
        array = {"SLURM_ARRAY_TASK_MIN": "10", "SLURM_ARRAY_TASK_STEP": "2", "SLURM_ARRAY_TASK_COUNT": "3"}
        for task in ["10", "12", "14"]:
            self.ptxact(*QUICK, "--json", task, SLURM_ARRAY_TASK_ID=task, **array)
        self.ptxact("merge", "14", "10", "12", "--json", "merged", says="PASSED: 12 agree")
        self.ptxact(*QUICK, "--json", "whole")
        self.assertEqual(checks(self.folder / "merged"), checks(self.folder / "whole"))
        self.ptxact("merge", "10", "14", status=2, says="shard 1 is missing")

    def test_bad_shards_are_refused(self):
        self.ptxact(*QUICK, "--shard-index", "3", "--shard-count", "3", status=2, says="numbered from 0")
        self.ptxact(*QUICK, "--shard-index", "1", status=2, says="go together")
        for text, message in [
            ("{}", "not a ptxact report"),
            ("", "not a ptxact report"),
            ('{"format_version": 2}', "version 2"),
        ]:
            (self.folder / "bad").write_text(text)
            self.ptxact("merge", "bad", status=2, says=message)

    def test_an_unknown_word_in_a_report_is_named(self):
        self.ptxact(*QUICK, "--json", "good")
        good = (self.folder / "good").read_text()
        for word in ("passed", "recorded"):
            (self.folder / "bad").write_text(good.replace(f'"{word}"', '"perhaps"'))
            self.ptxact("merge", "bad", status=2, says='"perhaps" is none of')


class Stopping(CommandTest):
    COMMAND = ("verify", "f16", "--cases", "400000", "--oracle-cases", "0", "--journal", "journal", "--json", "report")

    def signal_after_progress(self, number):
        journal = self.folder / "journal"
        lines = journal.read_text().count("\n") if journal.exists() else 1
        process = self.start(*self.COMMAND, "--threads", "1")
        while process.poll() is None and (not journal.exists() or journal.read_text().count("\n") <= lines):
            time.sleep(0.002)
        process.send_signal(number)
        return process.communicate()[0], process.returncode

    def test_interrupted_and_killed_runs_resume(self):
        output, status = self.signal_after_progress(signal.SIGINT)
        self.assertEqual(status, 4)
        self.assertIn("PARTIAL", output)
        self.assertTrue(json.loads((self.folder / "report").read_text())["partial"])
        self.assertEqual(self.signal_after_progress(signal.SIGKILL)[1], -signal.SIGKILL)
        self.ptxact(*self.COMMAND, says="PASSED: 82 agree")

    def test_an_interrupted_gen_leaves_nothing(self):
        for number in [signal.SIGINT, signal.SIGTERM]:
            process = self.start("gen", "fma.rn.f32", "--count", "50000000", "-o", "big.hex")
            while process.poll() is None and not any(path.stat().st_size for path in self.folder.iterdir()):
                time.sleep(0.002)
            process.send_signal(number)
            process.communicate()
            self.assertEqual(process.returncode, -number)
            self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_spent_budget_is_no_pass(self):
        self.ptxact(*QUICK, "--time-budget", "0", status=4, says="time budget")


class Reports(CommandTest):
    def test_junit_has_a_case_a_form(self):
        self.ptxact(*QUICK, "neg.f16", "--plant", "wrong signedness", "--junit", "r.xml", "--html", "r.html", status=1)
        suite = ElementTree.parse(self.folder / "r.xml").getroot()[0]
        self.assertEqual(len(suite.findall("testcase")), 13)
        self.assertIsNone(suite.find("testcase[@name='neg.f16']/failure"))
        self.assertIn("replay:", suite.find("testcase[@name='dp4a.s32.s32']/failure").text)
        self.assertLessEqual(
            {"gpu", "driver", "toolkit", "seed", "version"}, {p.get("name") for p in suite.iter("property")}
        )
        page = (self.folder / "r.html").read_text()
        self.assertIn("Corner-case class", page)
        self.assertNotRegex(page, "src=|href=|url\\(")

    def test_an_unwritable_report_stops_the_run_before_it_starts(self):
        self.assertEqual(self.ptxact(*QUICK, "--junit", "missing/r.xml", status=2, says="missing/r.xml"), "")

    def test_logs_have_no_progress_bar(self):
        self.assertNotIn("[", self.start(*QUICK).communicate()[1])
