"""A pytest plugin: a finding or a refusal fails the test that had it, and a marker chooses a test's chip and checks.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import ctypes
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

from . import checking

_VARIABLES = {"chip": "PTXACT_CHIP", "check": "PTXACT_CHECK", "stop_at_nan": "PTXACT_STOP_AT_NAN"}
_KINDS = {1: "finding", 2: "refusal"}
# In the process that runs one marked test: that test, its file, and where its reports go.
_REQUEST_VARIABLE = "PTXACT_PYTEST_REQUEST"
_request: dict[str, str] = json.loads(os.environ.pop(_REQUEST_VARIABLE, "{}"))


def _driver() -> ctypes.CDLL | None:
    """The stand-in, if the tests have loaded it."""
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        driver.ptxact_take_report.restype = ctypes.c_char_p
    except (OSError, AttributeError):  # No driver, or a real one.
        return None
    return driver


def _take_reports() -> list[tuple[int, bytes]]:
    executor = sys.modules.get("ptxact._executor")
    reports: list[tuple[int, bytes]] = executor.take_reports() if executor is not None else []
    if driver := _driver():
        driver.cuCtxSynchronize()
        kind = ctypes.c_int()
        while (text := driver.ptxact_take_report(ctypes.byref(kind))) is not None:
            reports.append((kind.value, text))
    return reports


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    report = (yield).get_result()
    text = "\n\n".join(
        f"ptxact's {_KINDS[kind]}: {message.decode(errors='replace')}" for kind, message in _take_reports()
    )
    if text and report.failed:
        report.sections.append(("ptxact", text))
    elif text:
        report.outcome, report.longrepr = "failed", text
        vars(report).pop("wasxfail", None)


def _changed_settings(item: pytest.Item) -> dict[str, str]:
    """The variables that the test's markers would change. The closest marker has the last word."""
    wanted = {}
    for marker in reversed(list(item.iter_markers("ptxact"))):
        if marker.args or not marker.kwargs.keys() <= _VARIABLES.keys():
            raise pytest.UsageError(f"{item.nodeid}: the ptxact marker takes the keywords {', '.join(_VARIABLES)}")
        for keyword, value in marker.kwargs.items():
            wanted[_VARIABLES[keyword]] = str(value) if keyword == "chip" else "1" if value else ""
    return {name: value for name, value in wanted.items() if os.environ.get(name, "") != value}


def _hides_tensors() -> bool:
    """PyTorch chooses its allocator as it is imported."""
    torch = sys.modules.get("torch")
    if torch is None or torch.version.cuda is None or "PTXACT_LEDGERS" not in os.environ:
        return False
    return bool(torch.cuda.get_allocator_backend() == "native")


def _run_apart(item: pytest.Item, settings: dict[str, str]) -> list[pytest.TestReport]:
    """A process has one chip and one allocator, which PyTorch and Triton remember. So the test gets a new one."""
    invocation = item.config.invocation_params
    with tempfile.NamedTemporaryFile("r") as file:
        request = json.dumps({"test": item.nodeid, "file": str(item.path), "reports": file.name})
        run = subprocess.run(
            [sys.executable, "-m", "pytest", *invocation.args],
            cwd=invocation.dir,
            env={**os.environ, **settings, _REQUEST_VARIABLE: request},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        reports = [
            item.ihook.pytest_report_from_serializable(config=item.config, data=json.loads(line)) for line in file
        ]
    for report in reports:
        report.nodeid = item.nodeid
        if isinstance(report.longrepr, list):  # A skip's place and reason.
            report.longrepr = tuple(report.longrepr)
    if not reports or reports[-1].when != "teardown":
        cause = f"The process for this test ended with status {run.returncode}:\n{run.stdout}"
        reports.append(pytest.TestReport(item.nodeid, item.location, {}, "failed", cause, "call"))
    return reports


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    settings = _changed_settings(item)
    if _VARIABLES["chip"] not in settings and not (settings.get(_VARIABLES["check"]) and _hides_tensors()):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in _run_apart(item, settings):
        item.ihook.pytest_runtest_logreport(report=report)
    item.session._setupstate.teardown_exact(nextitem)  # What the last test left for this one.
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _set_checks(settings: dict[str, str]) -> None:
    os.environ.update(settings)
    if checking.is_on() and "ptxact.triton" in sys.modules:
        checking.mark_empty_cpu_tensors()
    if driver := _driver():
        driver.ptxact_set_checks(*(os.environ.get(_VARIABLES[name]) == "1" for name in ("check", "stop_at_nan")))


@pytest.fixture(autouse=True)
def _ptxact_checks(request: pytest.FixtureRequest) -> Generator[None, None, None]:
    settings = _changed_settings(request.node)
    before = {name: os.environ.get(name, "") for name in settings}
    if settings:
        _set_checks(settings)
    yield
    if settings:
        _set_checks(before)


class _OneTest:
    """The other end of `_run_apart`."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # xdist's groups add a suffix.
        items[:] = [item for item in items if item.nodeid in (_request["test"], _request["test"].rpartition("@")[0])][
            :1
        ]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        data = self._config.hook.pytest_report_to_serializable(config=self._config, report=report)
        with open(_request["reports"], "a") as file:
            print(json.dumps(data, default=repr), file=file)


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    if _request:
        config.args = [_request["file"]]
        vars(config.option).update(numprocesses=0, dist="no", tx=[], xmlpath=None, basetemp=None, lf=False)
        config.pluginmanager.register(_OneTest(config))
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "ptxact(chip, check, stop_at_nan): emulates this test with those settings")
