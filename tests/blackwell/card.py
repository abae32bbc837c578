"""Runs a probe through whichever `libcuda.so.1` is found: a Blackwell card's, or the stand-in of `ptxact emulate`."""

import ctypes
import struct
from dataclasses import dataclass

LANES, COLUMNS, SHARED_BYTES = 128, 128, 32768


@dataclass
class Image:
    """One block's tensor memory, by lane and column, and its shared memory. None stands for any value."""

    cells: list
    shared: list

    def packed(self):
        return struct.pack(f"{LANES * COLUMNS}I", *(cell for lane in self.cells for cell in lane)) + bytes(self.shared)

    @staticmethod
    def unpacked(data):
        cells = struct.unpack_from(f"{LANES * COLUMNS}I", data)
        return Image([list(cells[i : i + COLUMNS]) for i in range(0, len(cells), COLUMNS)], list(data[-SHARED_BYTES:]))

    def copy(self):
        return Image([lane[:] for lane in self.cells], self.shared[:])


@dataclass
class Probe:
    """`body` runs in 128 threads of each block, between a load of `before` and a dump that should equal `after`."""

    name: str
    body: str
    before: list
    after: list
    #: The arguments of a tensor map: type, sizes, strides, box and swizzle, and for `.im2col::w` its corners and mode.
    map: tuple | None = None
    tensor_before: bytes = bytes(16)
    tensor_after: bytes | None = None
    chips: tuple = (100, 103, 110)
    #: The version of PTX, if it needs a later one than the chip does.
    version: str | None = None


def kernel(probe, chip):
    """The body has `base` and `mine` (the warp's lanes) in tensor memory, `s` and `bar` in shared memory, `t`, `rank`,
    `map`, and `first` in one thread of the cluster. A body with a `cp` or an `mma` must end with DONE."""
    blocks = len(probe.before)
    group = f"cta_group::{blocks}"
    everyone = """tcgen05.wait::ld.sync.aligned; tcgen05.wait::st.sync.aligned; fence.proxy.async;
        tcgen05.fence::before_thread_sync; barrier.cluster.arrive; barrier.cluster.wait;
        tcgen05.fence::after_thread_sync;"""
    done = f"""@first tcgen05.commit.{group}.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64
        [bar], mask; WAIT"""
    load = "tcgen05.ld.sync.aligned.32x32b.x1.b32 {r0}, [j]; tcgen05.wait::ld.sync.aligned;"
    wait = "{ again: mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @!p bra again; }"

    def loop(count, step):
        return f"{{ mov.u32 i, 0; next: {step} add.u32 i, i, 1; setp.lt.u32 p, i, {count}; @p bra next; }}"

    cell = f"mad.lo.u32 j, t, {COLUMNS}, i; mad.wide.u32 at, j, 4, image; add.u32 j, mine, i;"
    word = "mad.lo.u32 j, i, 128, t; mad.wide.u32 at, j, 4, image; mad.lo.u32 j, j, 4, s;"
    behind = 4 * LANES * COLUMNS
    body = probe.body.replace("DONE", done).replace("WAIT", wait).replace("GROUP", group)
    return f""".version {probe.version or ("9.0" if chip == 110 else "8.8")}
.target sm_{chip}a
.address_size 64
.visible .entry probe(.param .u64 images, .param .u64 maps) .reqnctapercluster {blocks} {{
.reg .b32 t, rank, i, j, s, bar, base, mine, r<32>; .reg .b64 image, at, map, a, b; .reg .b16 mask;
.reg .pred p, first, allocates;
.shared .align 16 .b64 words[2];
.shared .align 16 .b8 room[{SHARED_BYTES + 1024}];
mov.u32 t, %tid.x; mov.u32 rank, %cluster_ctarank; mov.b16 mask, {2**blocks - 1};
or.b32 i, t, rank; setp.eq.u32 first, i, 0; setp.lt.u32 allocates, t, 32;
mov.u32 bar, words; mov.u32 s, room; add.u32 s, s, 1023; and.b32 s, s, -1024;
ld.param.u64 map, [maps]; ld.param.u64 image, [images]; mad.wide.u32 image, rank, {behind + SHARED_BYTES}, image;
setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [bar], 1;
@allocates tcgen05.alloc.{group}.sync.aligned.shared::cta.b32 [bar+8], {COLUMNS};
{everyone}
ld.shared.u32 base, [bar+8]; and.b32 i, t, 96; mad.lo.u32 mine, i, 65536, base;
{loop(COLUMNS, cell + "ld.global.b32 r0, [at]; tcgen05.st.sync.aligned.32x32b.x1.b32 [j], {r0};")}
{loop(SHARED_BYTES // 512, word + f"ld.global.b32 r0, [at+{behind}]; st.shared.b32 [j], r0;")}
{everyone}
{body}
{everyone}
{loop(COLUMNS, cell + load + "st.global.b32 [at], r0;")}
{loop(SHARED_BYTES // 512, word + f"ld.shared.b32 r0, [j]; st.global.b32 [at+{behind}], r0;")}
{everyone}
@allocates tcgen05.dealloc.{group}.sync.aligned.b32 base, {COLUMNS};
ret;
}}"""


class Card:
    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, name = ctypes.c_void_p(), ctypes.create_string_buffer(256)
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuDeviceGetName", name, len(name), 0)
        self.name = name.value.decode()
        major, minor = ctypes.c_int(), ctypes.c_int()
        self.call("cuDeviceGetAttribute", ctypes.byref(major), 75, 0)
        self.call("cuDeviceGetAttribute", ctypes.byref(minor), 76, 0)
        self.chip = 10 * major.value + minor.value

    def call(self, function, *arguments):
        if status := getattr(self.driver, function)(*arguments):
            raise RuntimeError(f"{function} returned {status}")

    def upload(self, data):
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(len(data)))
        self.call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))
        return address

    def download(self, address, size):
        data = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", data, address, ctypes.c_size_t(size))
        self.call("cuMemFree_v2", address)
        return data.raw

    def encode(self, address, kind, sizes, strides, box, swizzle, wide=None):
        room = ctypes.create_string_buffer(192)
        place = -ctypes.addressof(room) % 64
        rank = len(sizes)
        shape = struct.pack(f"{rank}Q", *sizes), struct.pack(f"{rank - 1}Q", *strides)
        tensor, steps = (ctypes.byref(room, place), kind, rank, address, *shape), struct.pack("I", 1) * rank
        if wide:
            self.call("cuTensorMapEncodeIm2colWide", *tensor, *wide[:2], *box, steps, 0, wide[2], swizzle, 0, 0)
        else:
            self.call("cuTensorMapEncodeTiled", *tensor, struct.pack(f"{rank}I", *box), steps, 0, swizzle, 0, 0)
        return room.raw[place : place + 128]

    def run(self, probe):
        """The bytes of the images, of the tensor and of its map."""
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), kernel(probe, self.chip).encode())
        self.call("cuModuleGetFunction", ctypes.byref(function), module, b"probe")
        packed = b"".join(image.packed() for image in probe.before)
        images, tensor = self.upload(packed), self.upload(probe.tensor_before)
        maps = self.upload(self.encode(tensor, *probe.map) if probe.map else bytes(128))
        arguments = (ctypes.c_void_p * 2)(ctypes.addressof(images), ctypes.addressof(maps))
        self.call("cuLaunchKernel", function, len(probe.before), 1, 1, 128, 1, 1, 0, None, arguments, None)
        self.call("cuCtxSynchronize")
        self.call("cuModuleUnload", module)
        return (
            self.download(images, len(packed)),
            self.download(tensor, len(probe.tensor_before)),
            self.download(maps, 128),
        )
