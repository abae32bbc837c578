"""The wheel's command, and the calls that stand for it."""

import inspect
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import ptxact
import pytest

COMMAND = Path(sys.executable).parent / "ptxact"


def run(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True)


def test_the_command_keeps_its_status_and_does_not_ignore_a_closed_pipe():
    assert run("emulate", "sh", "-c", "exit 7").returncode == 7
    ignored = int(run("emulate", "grep", "SigIgn", "/proc/self/status").stdout.split()[1], 16)
    assert not ignored & 1 << signal.SIGPIPE - 1
    assert subprocess.check_output([sys.executable, "-m", "ptxact", "eval", "neg.f16", "1"]).startswith(b"0xbc00")


def test_the_package_does_not_import_pytorch():
    program = (
        "import sys, numpy, ptxact; ptxact.quantize(numpy.float32([1]), 'nvfp4'); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("names", [("libcuda.so", "libcuda.so.1"), ("libcuda.so.1", "libcuda.so")])
def test_both_names_of_the_driver_are_one_library(names):
    program = f"import ctypes as c; print(*(c.cast(c.CDLL(name).cuInit, c.c_void_p).value for name in {names}))"
    first, second = run("emulate", sys.executable, "-c", program).stdout.split()
    assert first == second


@pytest.mark.parametrize(
    ("name", "call", "command_only"),
    [("check", ptxact.check, set()), ("gen", ptxact.gen_files, {"hits", "quiet", "from"})],
)
def test_a_call_has_each_option_of_its_command(name, call, command_only):
    options = re.findall(r"^ +(?:-\w, ?)?--([\w-]+)", run(name, "--help").stdout, re.M)
    lacking = {option.replace("-", "_") for option in options} - set(inspect.signature(call).parameters)
    assert lacking == {"help", *command_only}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,gold,unit\n3c00,3c00,4000,4001\n", {"result_column": "unit"}),
        ("3c00 3c00 4000 4001\n", {"result_column": 4}),
        ("10 3c00 0 3c00 4001\n", {"columns": "time,a,-,b,d"}),
        ("start\nunit: 3c00 3c00 4001\nend\n", {"prefix": "unit:"}),
        ("3c00\n3c00\n4001\n", {"word_a_line": True}),
        ("3c00 3c00 4000\n", {"results": "dump.mem"}),
        ("3c00 3c00 4001\n", {"hits": True, "chip": "sm_80", "count": 1}),
    ],
)
def test_check_gives_the_commands_text_and_reports(text, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows").write_text(text)
    Path("dump.mem").write_text("4001\n")
    report = ptxact.check("rows", form="add.f16", junit="call.xml", json=Path("call.json"), **options)
    assert [(found.expected, found.observed) for found in report.first_mismatches] == [(0x4000, 0x4001)]
    flags = [f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}" for name, value in options.items()]
    assert report.text == run("check", "rows", "--form=add.f16", "--junit=run.xml", "--json=run.json", *flags).stdout
    for kind in "xml", "json":
        assert Path(f"call.{kind}").read_text() == Path(f"run.{kind}").read_text()


def test_a_report_neither_replaces_an_input_nor_outlives_its_run(tmp_path):
    (path,) = ptxact.gen_files("add.f16", tmp_path / "rows.hex", 5, chip="sm_80")
    with pytest.raises(ptxact.InputError, match="junit"):
        ptxact.check(path, junit=path)
    report = tmp_path / "report.json"
    assert ptxact.check(path, json=report, columns=["a", "b", "d"]).rows == 5
    with pytest.raises(ptxact.InputError, match="sm_90"):
        ptxact.check(path, json=report, chip="sm_90")
    assert "sm_90" in json.loads(report.read_text())["error"]
    with pytest.raises(TypeError, match="prefix cannot be 3"):
        ptxact.check(path, prefix=3)
