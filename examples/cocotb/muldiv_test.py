"""Tests the pipelined example unit under cocotb and Icarus Verilog. Python chooses the cases, and the kit's harness
drives the handshake and scores the results.

Usage: python muldiv_test.py BUILD_FOLDER [RTL_FOLDER]
"""

import random
import sys
from pathlib import Path
from typing import Any

import cocotb
import ptxact
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

KIT = Path(__file__).resolve().parents[2] / "golden" / "systemverilog"
ADD_FORM, SEND, FINISH = range(3)


class Harness:
    """The Python side of cocotb_testbench.sv."""

    def __init__(self, top: Any) -> None:
        self.top = top
        self.numbers: dict[ptxact.Form, int] = {}
        self.request = 0

    async def call(self, action: int, **arguments: int) -> None:
        self.request ^= 1
        for name, value in {**arguments, "action": action, "request": self.request}.items():
            self.top[name].value = value
        while self.top.done.value != self.request:
            await self.top.done.value_change

    async def send(self, form: ptxact.Form, *sources: int) -> None:
        """Returns once the unit has taken the case."""
        if form not in self.numbers:
            self.numbers[form] = len(self.numbers)
            registers = [*zip("abcef", form.sources, strict=False), ("d", form.result)]
            columns = " ".join(f"{letter}={register.name}" for letter, register in registers)
            texts = {"name": form.name, "columns": columns}
            words = {key: int.from_bytes(text.encode(), "big") for key, text in texts.items()}
            await self.call(ADD_FORM, source_count=len(sources), **words)
        ports = dict.fromkeys("abcef", 0) | dict(zip("abcef", sources, strict=False))
        await self.call(SEND, form=self.numbers[form], expected=ptxact.eval(form, *sources), **ports)

    async def passed(self) -> bool:
        await self.call(FINISH)
        return bool(self.top.passed.value)


@cocotb.test()
async def matches_the_gpu(top: Any) -> None:
    forms = ptxact.forms("mul.r?.f32", "div.r?.f32", "mul.rn.bf16")
    # `send` takes any operands, so your own stimulus can take the place of gen.
    cases = [(form, row[:-1]) for form in forms for row in ptxact.gen(form, count=300)]
    random.Random(1).shuffle(cases)
    harness = Harness(top)
    for form, sources in cases:
        await harness.send(form, *sources)
    assert await harness.passed(), "the scoreboard names the wrong rows above"


def main(build: Path, rtl: Path = KIT / "pipelined_example") -> int:
    runner = get_runner("icarus")
    runner.build(
        sources=[KIT / "cocotb_testbench.sv", *sorted(rtl.glob("*.sv"))],
        includes=[KIT],
        defines={"PTXACT_HANDSHAKE": 1, "PTXACT_TAG_BITS": 4},
        hdl_toplevel="cocotb_testbench",
        build_dir=build,
        always=True,
        timescale=("1ns", "1ns"),
    )
    tests, failures = get_results(runner.test(test_module=Path(__file__).stem, hdl_toplevel="cocotb_testbench"))
    return 0 if tests > 0 and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if len(sys.argv) in (2, 3) else __doc__)
