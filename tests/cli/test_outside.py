"""Recordings made with none of this project's code, where a folder of them lies beside the checkout."""

import csv
import re
import unittest

from harness import SOURCE, CommandTest

OUTSIDE = SOURCE.parent / "shared"


def table(name):
    return list(csv.reader((OUTSIDE / name).read_text().splitlines(), delimiter="\t"))[1:]


@unittest.skipUnless((OUTSIDE / "forms.tsv").exists(), "no outside recordings")
class OutsideRecordings(CommandTest):
    def test_vectors_pass(self):
        self.ptxact("check", *(OUTSIDE / "vectors").glob("*.hex"))

    def test_every_form_is_listed_with_its_family_and_target(self):
        listed = {line.split()[0]: line for line in self.ptxact("list").splitlines()}
        for form, family, _, _, target in table("forms.tsv"):
            self.assertEqual(listed[form].split()[1], "compare" if family == "set" else family)
            self.assertEqual(re.search(r"sm_\w+", listed[form])[0], target.replace("a", "f"))

    def test_our_gpu_digests_equal_theirs(self):
        captured = (SOURCE / "golden/captures/h200.hex").read_text()
        ours = dict(re.findall(r"// instruction: (\S+)\n(?://.*\n)*?// digests: (.*)", captured))
        for form, *digests in table("digests.tsv"):
            self.assertEqual(ours[form].split(), digests, form)
