"""What a release stored still opens. tests/released has a folder for each."""

import filecmp

from harness import SOURCE, CommandTest

RELEASED = SOURCE / "tests/released"
FIRST, SECOND, THIRD = RELEASED / "ec3d398", RELEASED / "ff24581", RELEASED / "890ce04"
FOURTH = RELEASED / "2.0.0"
GENERATORS = {FIRST: "1", SECOND: "2", THIRD: "3"}


class ReleasedFiles(CommandTest):
    def expect_same(self, released, today):
        self.assertTrue(filecmp.cmp(released, self.folder / today, shallow=False), released)

    def test_vectors_of_every_format_open_and_are_made_again(self):
        for release, generator in GENERATORS.items():
            paths = list((release / "files/formats").iterdir())
            self.assertEqual(len(paths), 8)
            for path in paths:
                if path.suffix != ".h":
                    self.ptxact("check", path, says="PASS: 0 mismatches in 6 rows")
                self.ptxact("gen", path.stem, "--count=6", "--seed=7", "--generator", generator, "-o", path.name)
                self.expect_same(path, path.name)

    def test_a_folder_opens_and_is_made_again(self):
        for release, generator in GENERATORS.items():
            self.ptxact("check", release / "files/folder", says="PASS: 0 mismatches in 12 rows (2 forms, 2 files)")
            self.ptxact(
                "gen", "dp4a.s32.*", "--count=6", "--seed=7", "--format=csv", "--generator", generator, "-o", generator
            )
            for path in (release / "files/folder").iterdir():
                self.expect_same(path, f"{generator}/{path.name}")

    def test_chips_five_sources_and_tensor_rows_open_and_are_made_again(self):
        for name, form, chip in [
            ("five-sources.hex", "cvt.rs.satfinite.e4m3x4.f32", "sm_100"),
            ("tensor.hex", "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", "sm_80"),
        ]:
            self.ptxact("check", SECOND / "files" / name, says="PASS: 0 mismatches in 6 rows")
            self.ptxact("gen", form, "--chip", chip, "--count=6", "--seed=7", "--generator=2", "-o", name)
            self.expect_same(SECOND / "files" / name, name)

    def test_sparse_and_scaled_rows_open_and_are_made_again(self):
        for release, generator in [(THIRD, "3"), (FOURTH, "4")]:
            for path in [release / "files/sparse.hex", release / "files/scaled.wide"]:
                self.ptxact("check", path, says="PASS: 0 mismatches in 6 rows")
                form = path.read_text().split()[2]
                self.ptxact("gen", form, "--count=6", "--seed=7", "--generator", generator, "-o", path.name)
                self.expect_same(path, path.name)

    def test_captures_give_their_rows_and_digests(self):
        for release, rows, form in [(FIRST, 256, "neg.f16"), (SECOND, 100, "ex2.approx.f32")]:
            capture = release / "files/capture.hex"
            self.ptxact("check", capture, says=f"PASS: 0 mismatches in {rows} rows")
            self.ptxact(
                "sweep", form, "--recorded", capture, "--shard-index=0", "--shard-count=16", says="1 recorded native"
            )

    def test_failing_cases_replay(self):
        for release in [FIRST, SECOND]:
            replay = ["verify", "--replay", release / "files/failures.hex"]
            self.ptxact(*replay, says="PASSED: 1 agree")
            self.ptxact(*replay, "--plant", "rounds twice", status=1, says="MISMATCH fma.rn.f16x2")

    def test_reports_and_journals_merge(self):
        for release in [*GENERATORS, FOURTH]:
            self.ptxact("merge", *release.glob("files/shard-*.json"), "--html", "r.html", says="PASSED: 2 agree")
        for files in [FIRST / "files", SECOND / "files", FOURTH / "files"]:
            self.ptxact("merge", files / "sweep.json", says="16 of the 16 blocks")
            self.ptxact("merge", files / "sweep.journal", status=4, says="16 of the 16 blocks")
        self.ptxact("merge", FIRST / "files/failed.json", status=1, says="MISMATCH dp4a.s32.s32")
