"""Warps that access memory in known patterns, for comparing `ptxact emulate --profile` with Nsight Compute.

    python3 access_patterns.py             launches them on whatever libcuda.so.1 there is
    python3 access_patterns.py --record    does that under `ncu`, and prints ../recorded/nsight.tsv

There is a kernel for each instruction, and each launch is one warp that runs it once. The launch's pattern decides
which copy of the instruction runs, and so on which source line it is counted.
"""

import csv
import ctypes
import random
import subprocess
import sys
from typing import NamedTuple

LANES = range(32)
IDLE = -1


def drawn(seed, elements, share=1.0):
    dice = random.Random(seed)
    return [int(dice.random() * elements) if dice.random() < share or lane == 0 else IDLE for lane in LANES]


def each(element, is_active=lambda lane: True):
    return [element(lane) if is_active(lane) else IDLE for lane in LANES]


# The element that each lane accesses.
PATTERNS = {
    **{f"stride {n}": each(lambda i, n=n: i * n) for n in (1, 2, 3, 4, 5, 8, 16, 17, 32, 33, 64)},
    **{f"stride 1, from element {n}": each(lambda i, n=n: i + n) for n in (1, 3, 8)},
    "reversed": each(lambda i: 31 - i),
    "neighbours swapped": each(lambda i: i ^ 1),
    "one element for all": each(lambda i: 5),
    **{f"each {n} neighbours share one": each(lambda i, n=n: i // n) for n in (2, 4, 8, 16)},
    **{f"repeats every {n} lanes": each(lambda i, n=n: i % n) for n in (2, 4, 8, 16)},
    "lanes 2 apart share one": each(lambda i: i // 4 * 2 + i % 2),
    "lanes 4 apart share one": each(lambda i: i // 8 * 4 + i % 4),
    "lanes 3 apart share one": each(lambda i: i // 4 * 2 + (i ^ i >> 1) % 2),
    "neighbours share, then lanes 2 apart": each(lambda i: i // 2 if i < 16 else i // 4 * 2 + i % 2),
    "neighbours share in half the warp": each(lambda i: i // 2 if i < 16 else i),
    "neighbours share, at stride 2": each(lambda i: i // 2 * 2),
    "neighbours share, at stride 32": each(lambda i: i // 2 * 32),
    "quads share, at stride 32": each(lambda i: i // 4 * 32),
    "two rows of 16": each(lambda i: i // 16 * 32 + i % 16),
    "four rows of 8": each(lambda i: i // 8 * 32 + i % 8),
    "eight rows of 4": each(lambda i: i // 4 * 32 + i % 4),
    "eight rows of 4, padded": each(lambda i: i // 4 * 36 + i % 4),
    "4 by 8, transposed": each(lambda i: i % 8 * 4 + i // 8),
    "column, swizzled": each(lambda i: i * 32 + (i ^ 5)),
    "one lane": each(lambda i: i, lambda i: i == 19),
    "first and last lane": each(lambda i: i, lambda i: i in (0, 31)),
    **{f"first {n} lanes": each(lambda i: i, lambda i, n=n: i < n) for n in (4, 8, 16, 24)},
    "last 16 lanes": each(lambda i: i, lambda i: i >= 16),
    "first 8 lanes, at stride 32": each(lambda i: i * 32, lambda i: i < 8),
    "first 16 lanes, at stride 2": each(lambda i: i * 2, lambda i: i < 16),
    "first and third 8 lanes": each(lambda i: i, lambda i: i // 8 % 2 == 0),
    "even lanes": each(lambda i: i // 2, lambda i: i % 2 == 0),
    "even lanes, at stride 2": each(lambda i: i, lambda i: i % 2 == 0),
    "every fourth lane": each(lambda i: i // 4, lambda i: i % 4 == 0),
    **{f"random among {n}": drawn(n, n) for n in (4, 32, 256, 2048)},
    **{f"random among {n}, in random lanes": drawn(n + 1, n, 0.3) for n in (4, 32, 256, 2048)},
}


class Instruction(NamedTuple):
    name: str
    space: str
    width: int
    text: str
    metric: str
    whole_warp: bool = False

    def label(self):
        return f"{self.name} {self.width}"


def instructions():
    sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum".format
    wavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum".format
    shapes = {1: ("u8", "%v0"), 2: ("u16", "%v0"), 4: ("u32", "%v0"), 8: ("v2.u32", "{%v0, %v1}")}
    shapes[16] = ("v4.u32", "{%v0, %v1, %v2, %v3}")
    for space, metric in (("global", sectors), ("shared", wavefronts)):
        for width, (shape, values) in shapes.items():
            yield Instruction(f"ld.{space}.{shape}", space, width, f"{values}, [%{space}]", metric("ld"))
            yield Instruction(f"st.{space}.{shape}", space, width, f"[%{space}], {values}", metric("st"))
    yield Instruction("red.global.add.f32", "global", 4, "[%global], %v0", sectors("red"))
    yield Instruction("atom.global.exch.b32", "global", 4, "%v0, [%global], %v1", sectors("atom"))
    yield Instruction("atom.shared.exch.b32", "shared", 4, "%v0, [%shared], %v1", wavefronts("atom"))
    for count in (1, 2, 4):
        values = "{" + ", ".join(f"%v{i}" for i in range(count)) + "}"
        suffix = f"matrix.sync.aligned.m8n8.x{count}.shared.b16"
        yield Instruction("ld" + suffix, "shared", 16, f"{values}, [%shared]", wavefronts("ld"), True)
        yield Instruction("st" + suffix, "shared", 16, f"[%shared], {values}", wavefronts("st"), True)
    for width in (4, 16):
        copy = f"[%own], [%global], {width}; cp.async.wait_all"
        yield Instruction("cp.async.ca.shared.global", "global", width, copy, sectors("ld"))
    copied = "sm__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ldgsts.sum"
    yield Instruction("cp.async.cg.shared.global", "shared", 16, "[%shared], [%memory], 16; cp.async.wait_all", copied)
    # ptxas joins neighbouring accesses of shared memory where it knows that they are aligned.
    for op, form in (("ld", "%v{0}, [%shared + {1}]"), ("st", "[%shared + {1}], %v{0}")):
        four = f"; {op}.shared.u32 ".join(form.format(i, 4 * i) for i in range(4))
        yield Instruction(f"{op}.shared.u32", "shared", 16, four, wavefronts(op))


INSTRUCTIONS = list(instructions())
ROOM = 16 * 2048


def kernel(number, instruction):
    text = f"""
.visible .entry access{number}(.param .u64 memory, .param .u32 pattern) {{
  .reg .pred %p; .reg .b32 %lane, %pattern, %element, %shared, %own, %v<4>; .reg .b64 %global, %memory, %entry;
  .loc 1 1000 0
  ld.param.u32 %pattern, [pattern]; mov.u32 %lane, %tid.x; mad.lo.u32 %element, %pattern, 32, %lane;
  mov.u64 %entry, elements; mad.wide.u32 %entry, %element, 4, %entry; ld.const.u32 %element, [%entry];
  ld.param.u64 %memory, [memory]; cvta.to.global.u64 %memory, %memory;
  mad.wide.u32 %global, %element, {instruction.width}, %memory;
  mad.wide.u32 %memory, %lane, {instruction.width}, %memory;
  mov.u32 %own, room; mad.lo.u32 %shared, %element, {instruction.width}, %own;
  mad.lo.u32 %own, %lane, {instruction.width}, %own;
  mov.u32 %v0, %lane; add.u32 %v1, %lane, 1; add.u32 %v2, %lane, 2; add.u32 %v3, %lane, 3;
  setp.eq.s32 %p, %element, {IDLE}; @%p ret;
"""
    for i in range(len(PATTERNS)):
        text += f"  setp.ne.u32 %p, %pattern, {i}; @%p bra.uni after{i};\n  .loc 1 {i + 1} 0\n"
        text += f"  {instruction.name} {instruction.text};\n  .loc 1 1000 0\n  bra.uni done;\nafter{i}:\n"
    # No launch has this pattern, but the assembler cannot know that the loaded values are unused.
    return (
        text
        + """done:
  mad.lo.u32 %v0, %v0, %v1, %v2; xor.b32 %v0, %v0, %v3; xor.b32 %v0, %v0, 0x5bd1e995; setp.eq.u32 %p, %v0, %pattern;
  @%p trap;
}"""
    )


def launches():
    for number, instruction in enumerate(INSTRUCTIONS):
        for line, (name, elements) in enumerate(PATTERNS.items(), 1):
            if not (instruction.whole_warp and IDLE in elements):
                yield number, line, name


def launch_all():
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        if status := getattr(cuda, name)(*arguments):
            sys.exit(f"{name} failed with {status}")

    def made(name, *arguments):
        handle = ctypes.c_void_p()
        call(name, ctypes.byref(handle), *arguments)
        return handle

    elements = ", ".join(str(element) for pattern in PATTERNS.values() for element in pattern)
    module = '.version 8.0\n.target sm_90\n.address_size 64\n.file 1 "patterns"\n'
    module += f".extern .shared .align 128 .b8 room[];\n.const .s32 elements[] = {{{elements}}};\n"
    module += "".join(kernel(number, instruction) for number, instruction in enumerate(INSTRUCTIONS))
    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
    loaded = made("cuModuleLoadData", module.encode())
    memory = made("cuMemAlloc_v2", ctypes.c_size_t(ROOM))
    call("cuMemsetD8_v2", memory, 0, ctypes.c_size_t(ROOM))
    for number, line, _ in launches():
        pattern = ctypes.c_uint32(line - 1)
        arguments = (ctypes.c_void_p * 2)(ctypes.addressof(memory), ctypes.addressof(pattern))
        function = made("cuModuleGetFunction", loaded, f"access{number}".encode())
        call("cuLaunchKernel", function, 1, 1, 1, 32, 1, 1, ROOM, None, arguments, None)
    call("cuCtxSynchronize")


def record():
    """One counter at a time needs no replay of each launch, and so is several times as fast."""
    counts = {}
    for metric in sorted({instruction.metric for instruction in INSTRUCTIONS}):
        wanted = [(number, name) for number, _, name in launches() if INSTRUCTIONS[number].metric == metric]
        kernels = "|".join(sorted({f"^access{number}$" for number, _ in wanted}))
        command = ["ncu", "--csv", "--page", "raw", "--clock-control", "none", "--cache-control", "none"]
        command += ["--kernel-name", "regex:" + kernels, "--metrics", metric, sys.executable, __file__]
        output = subprocess.check_output(command, text=True)
        rows = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[1:]
        counts |= {(name, number): row[metric] for (number, name), row in zip(wanted, rows, strict=True)}
    print("pattern", *(instruction.label() for instruction in INSTRUCTIONS), sep="\t")
    for name in PATTERNS:
        print(name, *(counts.get((name, number), "") for number in range(len(INSTRUCTIONS))), sep="\t")


if __name__ == "__main__":
    record() if sys.argv[1:] == ["--record"] else launch_all()
