"""The pytest plugin, on a suite of its own."""

import re
import shutil
import subprocess
import sys

import pytest

SUITE = '''
import contextlib, ctypes
import numpy as np, ptxact, pytest

RACE = """.version 7.0
.target sm_70
.address_size 64
.entry race() { .shared .u32 word; .reg .u32 t; mov.u32 t, %tid.x; st.shared.u32 [word], t; ld.shared.u32 t, [word]; }
"""

@pytest.fixture(scope="module")
def shared():
    yield

def test_unchecked(shared):
    ptxact.load(RACE)["race"](grid=1, block=64)

@pytest.mark.ptxact(check=True)
def test_checked(shared):
    ptxact.load(RACE)["race"](grid=1, block=64)

@pytest.mark.parametrize("sm", [pytest.param(sm, marks=pytest.mark.ptxact(chip=f"sm_{sm}")) for sm in (80, 120)])
def test_chip(sm):
    assert ptxact._executor.chip_facts(None)[0] == sm

@pytest.mark.ptxact(chip="sm_80")
def test_skipped():
    pytest.skip("no reason")

@pytest.mark.ptxact(chip="sm_80")
def test_crash():
    ctypes.CDLL(None).abort()
'''

REFUSED = """
import ctypes

def test_refused():
    ctypes.CDLL("libcuda.so.1").ptxact_report(2, b"a kernel cannot run")

def test_next():
    pass
"""


def run(folder, suite, *wrapper, options=()):
    (folder / "test_it.py").write_text(suite)
    command = [*wrapper, sys.executable, "-m", "pytest", "-rA", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    outcomes = {name: outcome for outcome, name in re.findall(r"^([A-Z]+) test_it.py::(\S+)", done.stdout, re.M)}
    return outcomes, done.stdout


@pytest.mark.parametrize("options", [(), ("-n", "1")])
def test_markers(tmp_path, options):
    outcomes, printed = run(tmp_path, SUITE, options=options)
    passed = dict.fromkeys(["test_unchecked", "test_chip[80]", "test_chip[120]"], "PASSED")
    assert outcomes == {**passed, "test_checked": "FAILED", "test_crash": "FAILED"}, printed
    assert re.search(r"_ test_checked _.*ptxact's finding: .*race", printed, re.S)
    assert "1 skipped" in printed


def test_a_refusal_fails_its_test_alone(tmp_path):
    outcomes, printed = run(tmp_path, REFUSED, shutil.which("ptxact"), "emulate")
    assert outcomes == {"test_refused": "FAILED", "test_next": "PASSED"}, printed
    assert "ptxact's refusal: a kernel cannot run" in printed
