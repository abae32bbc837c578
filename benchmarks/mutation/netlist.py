"""A unit and all its mutants as one and-inverter graph, which is simulated on many rows at once."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path

# The input `mutant7` selects mutant 7. A binary number would take more gates to decode than the unit has.
SELECT = "mutant"


def yosys(folder: Path, commands: list[str]) -> None:
    (folder / "script.ys").write_text("\n".join(commands) + "\n")
    subprocess.run(["yosys", "-q", "script.ys"], cwd=folder, check=True)


@dataclass
class Netlist:
    """A literal is twice a node's number, plus one if it is inverted. Node 0 is false; inputs and then gates follow."""

    inputs: list[tuple[str, int]]
    gates: list[tuple[int, int]]
    outputs: list[int]

    @staticmethod
    def read(graph: Path, symbols: Path) -> Netlist:
        """Reads binary AIGER, and the map that Yosys writes beside it."""
        header, _, rest = graph.read_bytes().partition(b"\n")
        _, input_count, _, output_count, gate_count = map(int, header.split()[1:6])
        *outputs, rest = rest.split(b"\n", output_count)
        stream = iter(rest)

        def number() -> int:
            byte = next(stream)
            return byte if byte < 0x80 else (byte & 0x7F) | number() << 7

        gates = []
        for node in range(input_count + 1, input_count + 1 + gate_count):
            left = 2 * node - number()
            gates.append((left, left - number()))
        lines = [line.split() for line in symbols.read_text().splitlines()]
        ports = {int(words[1]): (words[3], int(words[2])) for words in lines if words[0] == "input"}
        return Netlist([ports[i] for i in range(input_count)], gates, list(map(int, outputs)))

    def aiger(self) -> bytes:
        def number(value: int) -> bytes:
            return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)

        first = len(self.inputs) + 1
        header = f"aig {first - 1 + len(self.gates)} {len(self.inputs)} 0 {len(self.outputs)} {len(self.gates)}\n"
        gates = (number(2 * node - x) + number(x - y) for node, (x, y) in enumerate(self.gates, first))
        return (header + "".join(f"{output}\n" for output in self.outputs)).encode() + b"".join(gates)

    def miter(self, mutant: int) -> Netlist:
        """One output, true where the mutant differs from the unit. The two share every gate that they have alike."""
        nodes: dict[tuple[int, int], int] = {}

        def both(x: int, y: int) -> int:
            x, y = max(x, y), min(x, y)
            if y == 0 or x == y ^ 1:
                return 0
            return x if y in (1, x) else nodes.setdefault((x, y), 2 * (len(self.inputs) + 1 + len(nodes)))

        def copy(selected: int) -> list[int]:
            at = [0]
            for node, (port, _) in enumerate(self.inputs, 1):
                at.append(int(port == f"{SELECT}{selected}") if port.startswith(SELECT) else 2 * node)
            for x, y in self.gates:
                at.append(both(at[x >> 1] ^ x & 1, at[y >> 1] ^ y & 1))
            return [at[output >> 1] ^ output & 1 for output in self.outputs]

        same = 1
        for x, y in zip(copy(0), copy(mutant), strict=True):
            same = both(same, both(both(x, y ^ 1) ^ 1, both(x ^ 1, y) ^ 1))
        return Netlist(self.inputs, list(nodes), [same ^ 1])


class Simulation:
    """Each node's value is an integer with a bit for each row."""

    def __init__(self, netlist: Netlist, ports: dict[str, list[int]], rows: int) -> None:
        self.netlist = netlist
        self.signs = (0, (1 << rows) - 1)
        self.values = [0] + [0 if port.startswith(SELECT) else ports[port][bit] for port, bit in netlist.inputs]
        for x, y in netlist.gates:
            self.values.append(self.literal(self.values, x) & self.literal(self.values, y))

    def literal(self, values: list[int], literal: int) -> int:
        return values[literal >> 1] ^ self.signs[1] if literal & 1 else values[literal >> 1]

    def results(self) -> list[int]:
        return [self.literal(self.values, output) for output in self.netlist.outputs]

    def kills(self, mutant: int) -> bool:
        """Only gates with a changed input are computed again."""
        values = self.values.copy()
        changed = [False] * (2 * len(values))
        node = 1 + self.netlist.inputs.index((f"{SELECT}{mutant}", 0))
        values[node] = self.signs[1]
        changed[2 * node] = changed[2 * node + 1] = True
        for node, (x, y) in enumerate(self.netlist.gates, len(self.netlist.inputs) + 1):
            if changed[x] or changed[y]:
                value = self.literal(values, x) & self.literal(values, y)
                if value != values[node]:
                    values[node] = value
                    changed[2 * node] = changed[2 * node + 1] = True
        return any(changed[output] for output in self.netlist.outputs)


def mutate(folder: Path, sources: list[Path], ties: dict[str, int], count: int, seed: int) -> tuple[Netlist, list[str]]:
    """The module of the first source's name, with an input for each mutant, and a line on each."""
    for source in sources:
        (folder / source.name).write_text(source.read_text())
    design = [f"read_verilog -sv {source.name}" for source in sources]
    design += [f"hierarchy -top {sources[0].stem}", "proc", "flatten"]
    for port, value in ties.items():
        design += [f"delete -port w:{port}", f"connect -nounset -set {port} 1'b{value}"]
    design.append("prep")
    yosys(folder, [*design, f"mutate -list {count} -seed {seed} -o mutants.ys"])
    mutations = (folder / "mutants.ys").read_text().splitlines()
    selectable = [f"{mutation} -ctrl {SELECT}{number} 1 1" for number, mutation in enumerate(mutations, 1)]
    yosys(folder, [*design, *selectable, "techmap", "aigmap", "opt_clean", "write_aiger -map unit.map unit.aig"])
    return Netlist.read(folder / "unit.aig", folder / "unit.map"), mutations


def is_equivalent(folder: Path, netlist: Netlist, mutant: int, seconds: int) -> bool | None:
    """Whether the mutant equals the unit on every input. None if ABC cannot tell in time."""
    miter = netlist.miter(mutant)
    if miter.outputs == [0]:
        return True
    (folder / "miter.aig").write_bytes(miter.aiger())
    # The limit is on CPU time, so that a busy machine gives the same verdicts.
    command = ["prlimit", f"--cpu={seconds}", "yosys-abc", "-c", "read miter.aig; strash; iprove"]
    answer = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout
    return True if "UNSATISFIABLE" in answer else False if "SATISFIABLE" in answer else None
