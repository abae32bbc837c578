"""Folders depend one way. The build alone would let a relative or an inherited include through."""

import graphlib
import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, SOURCE

# As in docs/architecture.md.
MAY_INCLUDE = {
    "emulator": set(),
    "device": {"emulator"},
    "golden": {"emulator"},
    "executor": {"emulator"},
    "runtime": {"emulator", "executor"},
    "debugger": {"emulator", "executor", "runtime"},
    "properties": {"emulator", "device", "golden", "executor"},
    "recordings": {"emulator", "device", "golden", "executor", "runtime", "properties"},
    "cli": {"emulator", "device", "golden", "executor", "runtime", "properties", "recordings"},
    "python": {"emulator", "device", "golden", "executor", "runtime", "properties"},
}
# As in docs/executor.md. Each may use those before it, and "." is the files that lie in executor/src itself.
EXECUTOR = """isa parser rewrites assembler machine lowering instructions tensor profile dispatch tools overruns
    races/order races undefined debugging ."""
SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}


def includes():
    """Each pair of a file and one of ours that it includes, relative to the checkout."""
    files = {path.relative_to(SOURCE) for layer in MAY_INCLUDE for path in (SOURCE / layer).rglob("*")}
    public = {str(path).partition("/include/")[2]: path for path in files}
    for path in sorted(path for path in files if path.suffix in SUFFIXES):
        for bracket, name in re.findall(r'^#\s*include ([<"])([^>"]+)', (SOURCE / path).read_text(), re.MULTILINE):
            if bracket == "<":
                found = [public[name]] if name in public else []
            else:
                places = [Path(os.path.normpath(folder / name)) for folder in path.parents]
                found = [place for place in places if (SOURCE / place).is_file()]
            yield from ((path, header) for header in found[:1])


class Layers(unittest.TestCase):
    def test_each_folder_includes_only_those_under_it(self):
        crossings = [(path, header) for path, header in includes() if path.parts[0] != header.parts[0]]
        self.assertGreater(len(crossings), 100)
        for path, header in crossings:
            self.assertIn(header.parts[0], MAY_INCLUDE[path.parts[0]], f"{path} includes {header}")
            self.assertIn("include", header.parts, f"{path} includes the private {header}")

    def test_the_oracle_includes_what_describes_a_form_and_no_arithmetic(self):
        headers = {header.name for path, header in includes() if "oracle" in path.parts and "emulator" in header.parts}
        self.assertTrue(headers)
        self.assertLessEqual(headers, {"form.hpp", "lanes.hpp", "lookup.hpp", "unit.hpp"})

    def test_the_folders_of_a_library_form_no_cycle(self):
        order = graphlib.TopologicalSorter()
        for path, header in includes():
            if path.parent != header.parent and "include" not in path.parts + header.parts:
                order.add(str(path.parent), str(header.parent))
        self.assertIn("golden/src/files", list(order.static_order()))  # A cycle raises.

    def test_the_executor_includes_and_calls_only_what_is_under_it(self):
        """An include alone would miss a function that one folder declares and a later one defines."""
        rank = {Path(folder): index for index, folder in enumerate([*EXECUTOR.split(), "container"])}

        def rank_of(source):
            return next(rank[folder] for folder in source.parents if folder in rank)

        root = Path("executor/src")
        for path, header in includes():
            if root in path.parents and root in header.parents:
                below = rank_of(header.relative_to(root)) <= rank_of(path.relative_to(root))
                self.assertTrue(below, f"{path} includes {header}")

        objects = BUILD / "executor/CMakeFiles/ptxact_executor.dir/src"
        defined, used = {}, []
        for source in (path.relative_to(SOURCE / root) for path in (SOURCE / root).rglob("*.cpp")):
            if source.parts[0] == "container":
                continue
            symbols = subprocess.check_output(["nm", "--portability", objects / f"{source}.o"], text=True)
            for name, kind, *_ in map(str.split, symbols.splitlines()):
                if kind == "U":
                    used.append((source, name))
                elif kind in "TDBR":
                    defined[name] = source
        calls = [(source, name) for source, name in used if name in defined]
        self.assertGreater(len(calls), 300)
        for source, name in calls:
            self.assertLessEqual(rank_of(defined[name]), rank_of(source), f"{source} uses {name} of {defined[name]}")
