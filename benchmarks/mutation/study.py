#!/usr/bin/env python3
"""Measures how many of Yosys's mutants of the example RTL each set of vectors kills. It needs Debian's yosys."""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from netlist import Netlist, Simulation, is_equivalent, mutate

ROOT = Path(__file__).resolve().parents[2]
ROWS_AT_ONCE = 1 << 16


@dataclass
class Unit:
    form: str
    # The bytes of each column of a row. The column feeds the port of its name, and `d` is the result.
    columns: list[tuple[str, int]]
    ties: dict[str, int] = field(default_factory=dict)
    is_tensor: bool = False

    @property
    def row_bytes(self) -> int:
        return sum(size for _, size in self.columns)


UNITS = {
    "f16_fma": Unit("fma.rn.f16", [("a", 2), ("b", 2), ("c", 2), ("d", 2)], {"ftz": 0, "sat": 0, "relu": 0}),
    "bf16_adder": Unit("add.rn.bf16", [("a", 2), ("b", 2), ("d", 2)]),
    "f32_multiplier": Unit("mul.rn.f32", [("a", 4), ("b", 4), ("d", 4)]),
    # Lane 0 alone.
    "fp8_converter": Unit("cvt.rn.satfinite.e4m3x2.f32", [("-", 4), ("a", 4), ("d", 1), ("-", 1)]),
    "dot_product": Unit(
        "dp4a.s32.s32", [("a", 4), ("b", 4), ("c", 4), ("d", 4)], {"a_signed": 1, "b_signed": 1, "dp2a": 0, "hi": 0}
    ),
    "dot_step": Unit(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", [("a", 32), ("b", 32), ("c", 4), ("d", 4)], is_tensor=True
    ),
    "nvfp4_step": Unit(
        "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3",
        [("a", 32), ("b", 32), ("c", 4), ("scale_a", 4), ("scale_b", 4), ("d", 4)],
        is_tensor=True,
    ),
}
BIT_DIGITS = [bytes(ord("0") + (byte >> bit & 1) for byte in range(256)) for bit in range(8)]


def vector_sets(name: str, options: argparse.Namespace) -> dict[str, bytes]:
    unit = UNITS[name]

    def gen(*arguments: str, operands: bytes = b"") -> bytes:
        """Rows of little-endian words. Those of a tensor form come as text."""
        command = [options.ptxact, "gen", "--quiet", unit.form, "--format", "hex" if unit.is_tensor else "bin"]
        rows = subprocess.run([*command, *arguments], input=operands, stdout=subprocess.PIPE, check=True).stdout
        if not unit.is_tensor:
            return rows
        lines = (line for line in rows.decode().splitlines() if not line.startswith("//"))
        return b"".join(bytes.fromhex(word)[::-1] for line in lines for word in line.split())

    seed = ("--seed", str(options.vector_seed))
    sets = {"Default": gen(*seed), "Generator 1": gen("--generator", "1", *seed)}
    sizes = [size for _, size in unit.columns[: [port for port, _ in unit.columns].index("d")]]
    count = len(sets["Default"]) // unit.row_bytes
    draw = random.Random(options.vector_seed).randbytes
    if unit.is_tensor:
        text = "".join(" ".join(draw(size).hex() for size in sizes) + "\n" for _ in range(count))
        sets["Uniform"] = gen("--operands", "-", operands=text.encode())
    else:
        sets["Uniform"] = gen("--operands", "-", "--operands-format", "bin", operands=draw(count * sum(sizes)))
    for folder in options.compare:
        files = sorted(folder.glob(name + ".*"))
        sets[folder.name] = gen("--operands", str(files[0])) if files else b""
    return sets


def survivors(netlist: Netlist, unit: Unit, rows: bytes, mutants: set[int]) -> set[int]:
    step = ROWS_AT_ONCE * unit.row_bytes
    for start in range(0, len(rows), step):
        chunk = rows[start : start + step]
        ports, offset = {}, 0
        for port, size in unit.columns:
            lanes = [chunk[offset + byte :: unit.row_bytes] for byte in range(size)]
            ports[port] = [int(lane.translate(digits), 2) for lane in lanes for digits in BIT_DIGITS]
            offset += size
        simulation = Simulation(netlist, ports, len(chunk) // unit.row_bytes)
        if simulation.results() != ports["d"]:
            sys.exit(f"the unit fails the vectors of {unit.form} before any mutation")
        mutants = {mutant for mutant in mutants if not simulation.kills(mutant)}
        if not mutants:
            break
    return mutants


def study(name: str, options: argparse.Namespace, folder: Path) -> str:
    unit = UNITS[name]
    files = [f"tensor_example/{name}", "tensor_example/sum_encoder"] if unit.is_tensor else [f"example/{name}"]
    sources = [ROOT / f"golden/systemverilog/{file}.sv" for file in files]
    netlist, mutations = mutate(folder, sources, unit.ties, options.mutants, options.seed)
    sets = vector_sets(name, options)
    everyone = set(range(1, len(mutations) + 1))
    missed = survivors(netlist, unit, sets["Default"], everyone)
    counted = set(everyone)
    for mutant in sorted(missed):
        verdict = is_equivalent(folder, netlist, mutant, options.proof_seconds)
        if verdict:
            counted.remove(mutant)
        else:
            print("unproved:" if verdict is None else "missed:", mutations[mutant - 1], file=sys.stderr)

    cells = [f"`{unit.form}`", str(len(everyone)), str(len(counted))]
    for title, rows in sets.items():
        alive = missed & counted if title == "Default" else survivors(netlist, unit, rows, counted)
        # Rounded down, so that 100% means every one.
        percent = 1000 * (len(counted) - len(alive)) // len(counted) / 10
        cells.append(f"{percent}% ({len(rows) // unit.row_bytes:,})" if rows else "")
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("units", nargs="*", default=list(UNITS), help="of these")
    parser.add_argument("--ptxact", default=str(ROOT / "build/bin/ptxact"), help="the program")
    parser.add_argument("--mutants", type=int, default=600, help="for each unit")
    parser.add_argument("--seed", type=int, default=2, help="chooses the mutants")
    parser.add_argument("--vector-seed", type=int, default=1, help="chooses the random rows")
    parser.add_argument("--proof-seconds", type=int, default=20, help="of CPU time; a mutant still unproved is missed")
    parser.add_argument(
        "--compare",
        type=Path,
        action="append",
        default=[],
        help="a folder with operands for some units, as f16_fma.txt",
    )
    options = parser.parse_args()
    if unknown := set(options.units) - set(UNITS):
        parser.error(f"{', '.join(sorted(unknown))}: the units are {', '.join(UNITS)}")
    if options.mutants < 1:
        parser.error("--mutants must be at least 1")

    titles = [
        "Mutants",
        "Not equivalent",
        "Default",
        "Generator 1",
        "Uniform",
        *(path.name for path in options.compare),
    ]
    print("| Unit | " + " | ".join(titles) + " |\n|---|" + "--:|" * len(titles))
    for name in options.units:
        with tempfile.TemporaryDirectory() as folder:
            print(study(name, options, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
