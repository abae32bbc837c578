"""Gives Triton's kernels their source lines. It loads a cubin, whose own copy of the PTX has had them taken out."""

from __future__ import annotations

import struct
from types import ModuleType
from typing import Any

# Of 64-bit ELF: where a file's section headers are, and where a section's name and bytes are.
_SECTIONS = struct.Struct("<40xQ10xHHH")
_SECTION = struct.Struct("<I20xQQ")
_PLACE_IN_SECTION = 24


def _with_ptx(cubin: bytes, ptx: str) -> bytes:
    """The cubin, with that text in the place of its copy."""
    first, size, count, names_index = _SECTIONS.unpack_from(cubin)
    _, names, _ = _SECTION.unpack_from(cubin, first + names_index * size)
    headers = range(first, first + count * size, size)
    copies = [
        at for at in headers if cubin.startswith(b".nv_debug_ptx_txt", names + _SECTION.unpack_from(cubin, at)[0])
    ]
    if len(copies) != 1:
        return cubin
    text = ptx.encode() + b"\0"
    whole = bytearray(cubin + text)
    struct.pack_into("<QQ", whole, copies[0] + _PLACE_IN_SECTION, len(cubin), len(text))
    return bytes(whole)


def adapt(module: ModuleType) -> None:
    load = module.CompiledKernel._init_handles

    def load_with_lines(kernel: Any) -> None:
        if kernel.module is None and "ptx" in kernel.asm and kernel.kernel is kernel.asm.get("cubin"):
            kernel.kernel = _with_ptx(kernel.kernel, kernel.asm["ptx"])
        load(kernel)

    module.CompiledKernel._init_handles = load_with_lines
