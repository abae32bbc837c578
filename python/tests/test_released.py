"""The files that each release stored still open."""

from pathlib import Path

import ptxact
import pytest

RELEASED = Path(__file__).resolve().parents[2] / "tests/released"
GENERATORS = {"ec3d398": 1, "ff24581": 2, "890ce04": 3}


@pytest.mark.parametrize(("release", "generator"), GENERATORS.items())
def test_stored_vectors_open_and_are_made_again(release, generator):
    files = RELEASED / release / "files"
    report = ptxact.check(files / "folder", files / "formats/fma.rn.f16x2.npy")
    assert (bool(report), report.rows) == (True, 18)
    lines = (files / "formats/fma.rn.f16x2.hex").read_text().splitlines()
    rows = [tuple(int(word, 16) for word in line.split()) for line in lines if not line.startswith("//")]
    assert list(ptxact.gen("fma.rn.f16x2", 6, seed=7, generator=generator)) == rows
