"""Makes each tensor copy of a file of JSON lines, and prints the line again with what this driver made of it.

That is CUDA's status, a digest of the memory that the copy writes and, for a load, the bytes that it counted.
"""

import ctypes
import hashlib
import json
import struct
import sys
from array import array
from pathlib import Path

from tensor_maps import cuda, encode

GLOBAL_BYTES, SHARED_BYTES = 1 << 16, 1 << 14
#: The tensor starts this far into its allocation, so that a stray access shows and does not fault.
MARGIN = 4096
COPIES = {
    "load": "cp.async.bulk.tensor.{d}d.shared::cluster.global.mbarrier::complete_tx::bytes{mode} "
    "[s], {box}, [bar]{more};",
    "store": "cp.async.bulk.tensor.{d}d.global.shared::cta.bulk_group{mode} {box}, [s];",
    "add": "cp.reduce.async.bulk.tensor.{d}d.global.shared::cta.add.bulk_group{mode} {box}, [s];",
}


def kernel(copy, rank, im2col):
    """One warp fills shared memory, lane 0 copies, and the warp saves shared memory. A load is given 50 microseconds.
    What its mbarrier then still awaits is counted off in steps of 16 bytes."""
    coordinates, offsets = (", ".join(f"{letter}{i}" for i in range(n)) for letter, n in [("c", rank), ("h", rank - 2)])
    instruction = COPIES[copy].format(
        d=rank,
        box=f"[map, {{{coordinates}}}]",
        mode=(".im2col" if copy == "load" else ".im2col_no_offs") if im2col else "",
        more=f", {{{offsets}}}" if im2col else "",
    )
    finish = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
    if copy == "load":
        finish = """mov.u32 i, 0; sleep: nanosleep.u32 5000; add.u32 i, i, 1; setp.lt.u32 p, i, 10; @p bra sleep;
        count: mbarrier.test_wait.parity.shared.b64 p, [bar], 0; setp.eq.or.u32 p, n, 0, p; @p bra done;
        mbarrier.complete_tx.shared.b64 [bar], 16; sub.u32 n, n, 16; bra count;"""

    def each_word(label, step):
        return f"""mul.lo.u32 i, t, 4; {label}: add.u32 j, s, i; cvt.u64.u32 at, i; add.u64 at, at, out; {step}
        add.u32 i, i, 128; setp.lt.u32 p, i, {SHARED_BYTES}; @p bra {label};"""

    return f""".version 8.0 .target sm_90 .address_size 64
.visible .entry copy(.param .u64 maps, .param .u64 outs, .param .align 4 .b8 place[32]) {{
.reg .b32 t, i, j, n, s, bar, c<5>; .reg .b16 h<3>; .reg .b64 map, out, at; .reg .pred p;
.shared .align 8 .b64 barrier; .shared .align 16 .b8 room[{SHARED_BYTES + 1024}];
mov.u32 t, %tid.x; mov.u32 bar, barrier; mov.u32 s, room; add.u32 s, s, 1023; and.b32 s, s, -1024;
ld.param.u64 map, [maps]; ld.param.u64 out, [outs]; mov.u32 n, {SHARED_BYTES};
{" ".join(f"ld.param.b32 c{i}, [place+{4 * i}];" for i in range(5))}
{" ".join(f"ld.param.b16 h{i}, [place+{20 + 4 * i}];" for i in range(3))}
{each_word("fill", "or.b32 n, i, 0x40000000; st.shared.b32 [j], n;")}
fence.proxy.async; bar.sync 0; setp.ne.u32 p, t, 0; @p bra done;
mov.u32 n, {SHARED_BYTES}; mbarrier.init.shared.b64 [bar], 1; mbarrier.arrive.expect_tx.shared.b64 _, [bar], n;
fence.proxy.async; {instruction} {finish}
done: bar.sync 0; setp.eq.u32 p, t, 0; @p st.global.b32 [out+{SHARED_BYTES}], n;
{each_word("save", "ld.shared.b32 j, [j]; st.global.b32 [at], j;")}
}}"""


def call(function, *arguments):
    assert getattr(cuda, function)(*arguments) == 0, function


def allocate(size):
    address = ctypes.c_uint64()
    call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(size))
    return address


tensor, out, maps = allocate(GLOBAL_BYTES), allocate(SHARED_BYTES + 4), allocate(128)
functions = {}
initial = array("I", range(1, GLOBAL_BYTES, 4)).tobytes()


def run(row):
    """The status, and the bytes of the memory that the copy writes. Those of a load end with its count."""
    status, encoded = encode({**row, "address": tensor.value + MARGIN})
    if status:
        return status, b""
    key = row["copy"], len(row["at"]), "lower" in row
    if key not in functions:
        module, functions[key] = ctypes.c_void_p(), ctypes.c_void_p()
        call("cuModuleLoadData", ctypes.byref(module), kernel(*key).encode())
        call("cuModuleGetFunction", ctypes.byref(functions[key]), module, b"copy")
    call("cuMemcpyHtoD_v2", tensor, initial, ctypes.c_size_t(GLOBAL_BYTES))
    call("cuMemcpyHtoD_v2", maps, encoded, ctypes.c_size_t(128))
    place = (ctypes.c_int * 8)(*(row["at"] + [0] * 5)[:5], *row.get("offsets", []))
    arguments = (ctypes.c_void_p * 3)(*map(ctypes.addressof, (maps, out, place)))
    launch = functions[key], 1, 1, 1, 32, 1, 1, 0, None, arguments, None
    if status := cuda.cuLaunchKernel(*launch) or cuda.cuCtxSynchronize():
        return status, b""
    source, size = (out, SHARED_BYTES + 4) if row["copy"] == "load" else (tensor, GLOBAL_BYTES)
    data = ctypes.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", data, source, ctypes.c_size_t(size))
    return 0, data.raw


def outcome(row, status, data):
    counted = {"counted": struct.unpack("I", data[-4:])[0]} if data and row["copy"] == "load" else {}
    return {**row, "status": status, **counted, "digest": hashlib.sha256(data).hexdigest()[:16]}


if __name__ == "__main__":
    for row in map(json.loads, Path(sys.argv[1]).read_text().splitlines()):
        print(json.dumps(outcome(row, *run(row))))
