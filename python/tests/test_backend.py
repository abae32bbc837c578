"""What a build says on a machine that cannot serve it. The `wheel` stage has the one that can."""

import importlib
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def libraries(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "backend")
    return importlib.import_module("ptxact_libraries")


def test_without_a_compiler(libraries, monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(SystemExit, match=r"needs g\+\+ 12 .*no-such-compiler"):
        libraries.provide(tmp_path)


@pytest.mark.parametrize("has_apt", [False, True])
def test_without_the_libraries_or_a_way_to_fetch_them(libraries, has_apt, monkeypatch, tmp_path):
    (tmp_path / "zstd.h").touch()
    if has_apt:
        (tmp_path / "apt-get").symlink_to(shutil.which("false"))
    monkeypatch.setenv("CXX", shutil.which("c++"))
    monkeypatch.setenv("CXXFLAGS", f"-nostdinc -I{tmp_path}")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match=r"lacks libboost-dev .* libxxhash-dev[.,] .*Install those") as raised:
        libraries.provide(tmp_path / "root")
    assert ("apt could not" in str(raised.value)) == has_apt
