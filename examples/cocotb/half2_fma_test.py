"""Tests the example half2 fma unit against ptxact, under cocotb and Icarus Verilog.

Usage: python half2_fma_test.py BUILD_FOLDER [RTL_FOLDER]
"""

import sys
from pathlib import Path
from typing import Any

import cocotb
import ptxact
from cocotb.triggers import Timer
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

EXAMPLE_RTL = Path(__file__).resolve().parents[2] / "golden" / "systemverilog" / "example"

FORMS = [form for form in ptxact.forms("fma.*.f16x2") if ".oob" not in form.name]


@cocotb.test()
@cocotb.parametrize(form=[cocotb.Param(form.name, form.name) for form in FORMS])
async def matches_the_gpu(dut: Any, form: str) -> None:
    for modifier in ("ftz", "sat", "relu"):
        dut[modifier].value = modifier in form.split(".")
    for a, b, c, _ in ptxact.gen(form):
        dut.a.value, dut.b.value, dut.c.value = a, b, c
        await Timer(1, "ns")
        # eval serves any operands, so your own stimulus can take the place of gen.
        expected = ptxact.eval(form, a, b, c)
        observed = dut.d.value.to_unsigned()
        assert observed == expected, f"{form} {a:08x} {b:08x} {c:08x}: expected {expected:08x}, observed {observed:08x}"


def main(build: Path, rtl: Path = EXAMPLE_RTL) -> int:
    runner = get_runner("icarus")
    sources = [rtl / "f16_fma.sv", rtl / "half2_fma.sv"]
    runner.build(sources=sources, hdl_toplevel="half2_fma", build_dir=build, always=True, timescale=("1ns", "1ns"))
    tests, failures = get_results(runner.test(test_module=Path(__file__).stem, hdl_toplevel="half2_fma"))
    return 0 if tests > 0 and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if len(sys.argv) in (2, 3) else __doc__)
