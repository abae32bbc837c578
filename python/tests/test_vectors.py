import csv
import importlib.metadata
import json
import os
from pathlib import Path

import numpy as np
import ptxact
import pytest

FORM = "fma.rn.f32.f16"


def test_the_package_has_the_librarys_version_and_its_types():
    assert ptxact.__version__ == importlib.metadata.version("ptxact")
    assert {"py.typed", "_native.pyi"} <= {path.name for path in Path(ptxact.__file__).parent.iterdir()}


def test_forms_are_found_and_described():
    assert [form.name for form in ptxact.forms("dp4a.s32.*")] == ["dp4a.s32.u32", "dp4a.s32.s32"]
    register = ptxact.Register("f32x2", lanes=2, bits=64)
    assert ptxact.form("add.f32x2") == ptxact.Form("add.rn.f32x2", "f32x2", (register, register), register, "sm_100")
    with pytest.raises(ptxact.InputError, match="no form matches"):
        ptxact.forms("nothing*")


def test_pythons_own_readers_find_the_same_rows_in_each_format(tmp_path):
    vectors = ptxact.gen(FORM, 2000, seed=3)
    rows = list(vectors)
    assert (len(vectors), vectors.metadata["seed"]) == (2000, "3")
    assert np.array_equal(ptxact.eval(FORM, *vectors.operands), vectors.results)

    def written(name):
        (path,) = ptxact.gen_files(FORM, tmp_path / name, 2000, seed=3)
        assert ptxact.check(path, form=FORM, count=2000)
        return path

    def values(records):
        return [tuple(int(record[column], 16) for column in "abcd") for record in records]

    records = np.load(written("v.npy"))
    assert records.tolist() == rows
    assert np.fromfile(written("v.bin"), records.dtype).tolist() == rows
    assert values(csv.DictReader(written("v.csv").read_text().splitlines())) == rows
    header, *objects = map(json.loads, written("v.jsonl").read_text().splitlines())
    assert (header["instruction"], header["count"], values(objects)) == (FORM, 2000, rows)


def test_check_reads_what_numpy_saves(tmp_path):
    vectors = ptxact.gen("add.f16", 50)
    table = np.stack([*vectors.operands, vectors.results], axis=1)
    path = tmp_path / "add.f16.npy"
    for array in [table, table.view(np.float16), table.astype(np.int64), np.rec.fromarrays(table.T)]:
        np.save(path, array)
        assert ptxact.check(path, count=50)
    np.save(path, np.asfortranarray(table))
    assert ptxact.check(path, count=50)


def test_a_report_is_false_and_holds_the_mismatches(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.hex")
    path.write_text("// instruction: add.f16\n3c00 3c00 4000\n3c00 3c00 4001\n0 0 xxxx\n7c01 0 7e01\n")
    report = ptxact.check(path, isa_only=True, coverage=True)
    assert not report
    assert (report.rows, report.mismatches, report.excused) == (4, 2, 1)
    assert report.first_mismatches == (
        ptxact.Mismatch(str(path), 3, "add.rn.f16", (0x3C00, 0x3C00), 0x4000, 0x4001),
        ptxact.Mismatch(str(path), 4, "add.rn.f16", (0, 0), 0, None),
    )
    assert "1 ULP apart" in str(report)
    assert "missing" in str(report)


def test_folders_and_operand_files(tmp_path):
    assert len(ptxact.gen_files("dp4a.*", tmp_path / "dot", count=1000, format="wide")) == 4
    assert ptxact.check(tmp_path / "dot").rows == 4000
    (tmp_path / "own.txt").write_text("3c00 3c00\n")
    (path,) = ptxact.gen_files("add.f16", tmp_path / "own.hex", operands=tmp_path / "own.txt")
    assert path.read_text().endswith("\n3c00 3c00 4000\n")


def test_bad_input_is_an_input_error(tmp_path):
    for call in [
        ptxact.check,
        lambda: ptxact.check(tmp_path / os.fsdecode(b"missing\xff")),
        lambda: ptxact.gen(FORM, -1),
        lambda: ptxact.gen(FORM, 1 << 40),
        lambda: ptxact.gen_files(FORM, tmp_path / "v", format="xml"),
    ]:
        with pytest.raises(ptxact.InputError):
            call()


@pytest.mark.parametrize("chip", ["sm_80", "sm_90,step=4,bits=27"])
def test_tensor_forms_are_generated_evaluated_and_checked(chip, tmp_path):
    mma = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
    rows = ptxact.gen(mma, 200, chip=chip)
    assert np.array_equal(ptxact.eval(mma, *rows.operands, chip=chip), rows.results)
    assert not np.array_equal(ptxact.eval(mma, *rows.operands), rows.results)
    *sources, result = list(rows)[-1]
    assert ptxact.eval(mma, *sources, chip=chip) == result
    np.save(tmp_path / "mine.npy", np.rec.fromarrays([*rows.operands, rows.results], names="a,b,c,d"))
    assert ptxact.check(tmp_path / "mine.npy", form=mma, chip=chip)
    assert not ptxact.check(tmp_path / "mine.npy", form=mma)


def test_tiles_and_a_covergroup_are_written_as_by_the_command(tmp_path):
    mma = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
    (tiles,) = ptxact.gen_files(mma, tmp_path / "tiles.hex", 2, tiles="elements")
    assert ptxact.check(tiles, covergroup=tmp_path / "classes.sv").rows == 2 * 16 * 8
    assert "covergroup" in (tmp_path / "classes.sv").read_text()
