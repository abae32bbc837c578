"""Encodes each tensor map of a file of JSON lines, and prints it again with this driver's status and bytes."""

import ctypes
import json
import struct
import sys
from pathlib import Path

cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) or cuda.cuCtxSetCurrent(context))
room = ctypes.create_string_buffer(192)
start = -ctypes.addressof(room) % 64


def encode(row):
    """The status, and the map's bytes."""
    sizes, strides = (struct.pack(f"{len(row[key])}Q", *row[key]) for key in ("dimensions", "strides"))
    words = {
        key: struct.pack(f"{len(row[key])}i", *row[key]) for key in ("box", "steps", "lower", "upper") if key in row
    }
    tensor = [ctypes.byref(room, start), row["type"], len(sizes) // 8, ctypes.c_uint64(row["address"]), sizes, strides]
    modes = [words["steps"], *(row.get(key, 0) for key in ("interleave", "swizzle", "promotion", "fill"))]
    if "wide" in row:
        shape = row["lower"][0], row["upper"][0], *row["box"]
        status = cuda.cuTensorMapEncodeIm2colWide(*tensor, *shape, *modes[:2], row["wide"], *modes[2:])
    elif "lower" in row:
        status = cuda.cuTensorMapEncodeIm2col(*tensor, words["lower"], words["upper"], *row["box"], *modes)
    else:
        status = cuda.cuTensorMapEncodeTiled(*tensor, words["box"], *modes)
    return status, room.raw[start : start + 128]


if __name__ == "__main__":
    for row in map(json.loads, Path(sys.argv[1]).read_text().splitlines()):
        row["status"], encoded = encode(row)
        if row["status"] == 0:
            row["bytes"] = encoded.hex()
        print(json.dumps(row))
