#!/usr/bin/env python3
"""Launches the probes of this folder, or of the files named, for `ptxact record` to save."""

import ctypes
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

FOLDER = Path(__file__).parent
WORDS = 96
MASK = 2**64 - 1


def probes(path: Path) -> Iterator[tuple[str, str]]:
    """Each one's launch and module."""
    declarations, *parts = path.read_text().split("// probe ")
    for part in parts:
        heading, body = part.split("\n", 1)
        body = re.sub(r"\bemit ([^;]+);", r"st.global.b32 [%out], \1; add.u64 %out, %out, 4;", body)
        frame = (FOLDER / "frame.txt").read_text()
        yield heading.partition(" ")[2], frame.replace("DECLARATIONS", declarations).replace("BODY", body)


def extent(launch: str, word: str, default: int) -> list[int]:
    found = re.search(word + r"((?: \d+)+)", launch)
    return ([int(n) for n in found[1].split()] + [1, 1] if found else [default, 1, 1])[:3]


def inputs(count: int) -> list[int]:
    state, words = 1, []
    for _ in range(count):
        state = (state * 6364136223846793005 + 1442695040888963407) & MASK
        words.append(state >> 32)
    return words


class Gpu:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            raise RuntimeError(f"{function} returned {status}")

    def upload(self, data: bytes, unwritten: int = 0) -> ctypes.c_uint64:
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(len(data) + unwritten))
        self.call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))
        return address

    def run(self, launch: str, ptx: str) -> None:
        grid, block = extent(launch, "grid", 1), extent(launch, "block", 256)
        if "cluster" in launch:
            ptx = ptx.replace("zeros)\n", f"zeros) .reqnctapercluster {extent(launch, 'cluster', 1)[0]}\n")
        threads = grid[0] * block[0] * block[1] * block[2]
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
        self.call("cuModuleGetFunction", ctypes.byref(function), module, b"probe")
        given = struct.pack(f"{4 * threads}I", *inputs(4 * threads))
        buffers = [self.upload(given), self.upload(bytes(4 * WORDS * threads)), self.upload(bytes(32768), 32768)]
        pointers = (ctypes.c_void_p * 3)(*map(ctypes.addressof, buffers))
        self.call("cuLaunchKernel", function, *grid, *block, 0, None, pointers, None)
        self.call("cuCtxSynchronize")


def main(paths: list[Path]) -> None:
    gpu = Gpu()
    for path in paths:
        for launch, ptx in probes(path):
            gpu.run(launch, ptx)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sorted(FOLDER.glob("*.ptx")))
