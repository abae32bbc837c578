"""Fails if <ptxact/cuda.hpp> defines an intrinsic that the GPU's recording of the proof never calls.

Usage: unproved_intrinsics.py RECORDING COMPILER [FLAG...]
"""

import re
import subprocess
import sys
from pathlib import Path

# These hold the runtime API and the refused intrinsics, neither of which computes anything.
EXEMPT = ("runtime.hpp", "runtime_device.hpp", "runtime_memory.hpp", "runtime_streams.hpp", "refused.hpp")
NOT_INTRINSICS = {"alignas", "sizeof", "operator", "__half", "__nv_bfloat16", "CudaScalar"}
# Functions with an overload for each 16-bit type must be called in that type's group of the proof.
GROUPS = {"half": r"__half2? ", "bf16": r"__nv_bfloat162? "}


def our_source(compiler: list[str]) -> str:
    """The text of the headers in ptxact/cuda/, with macros expanded."""
    command = [*compiler, "-std=c++20", "-E", "-x", "c++", "-"]
    output = subprocess.check_output(command, input="#include <ptxact/cuda.hpp>", text=True)
    pieces = re.split(r'^# \d+ "(.*?)".*$', output, flags=re.MULTILINE)
    return "".join(
        text
        for path, text in zip(pieces[1::2], pieces[2::2], strict=True)
        if "/ptxact/cuda/" in path and not path.endswith(EXEMPT)
    )


def global_functions(source: str) -> set[tuple[str, str]]:
    """Each one's name and parameters."""
    replaced = 1
    while replaced:
        source, replaced = re.subn(r"\{[^{}]*\}", ";", source)
    found = re.findall(r"(\w+)\s*\(([^;]*)\)", source)
    return {(name, parameters) for name, parameters in found if name not in NOT_INTRINSICS}


def main(recording: str, *compiler: str) -> None:
    probes = Path(recording).read_text()
    functions = global_functions(our_source(list(compiler)))
    names = {name for name, _ in functions}
    if not {"__hfma2", "__shfl_xor_sync", "__vsubss4", "atomicAdd", "make_float2"} <= names:
        sys.exit("Could not find the intrinsics in the header")

    wanted = {("", name) for name in names}
    for group, first_parameter in GROUPS.items():
        wanted |= {(group, name) for name, parameters in functions if re.match(first_parameter, parameters)}
    called = {
        (scope, name)
        for group, text in re.findall(r"^\w+ \d+ (\w+): (.*)$", probes, flags=re.MULTILINE)
        for name in re.findall(r"(\w+)\(", text)
        for scope in ("", group)
    }
    if missing := sorted(wanted - called):
        sys.exit("Add these to the proof and record it again: " + ", ".join(" ".join(m).strip() for m in missing))
    print(f"The proof calls all {len(names)} intrinsics")


if __name__ == "__main__":
    main(*sys.argv[1:])
