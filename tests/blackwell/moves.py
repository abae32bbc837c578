"""Probes of the instructions that only move bits, each with what it should leave behind."""

import random

from card import COLUMNS, LANES, SHARED_BYTES, Image, Probe

#: By their code in a matrix descriptor: the span and the piece that moves as one, in bytes.
SWIZZLES = {0: (16, 16), 1: (128, 32), 2: (128, 16), 4: (64, 16), 6: (32, 16)}


def noise(seed):
    dice = random.Random(seed)
    return Image(
        [[dice.getrandbits(32) for _ in range(COLUMNS)] for _ in range(LANES)], list(dice.randbytes(SHARED_BYTES))
    )


def swizzled(address, span, piece):
    return address ^ (address // 128 * piece % span)


def descriptor(register, start, leading, stride, swizzle):
    """PTX that makes a matrix descriptor. `start` counts from `s`."""
    fixed = leading // 16 << 16 | stride // 16 << 32 | 1 << 46 | swizzle << 61
    return f"""add.u32 i, s, {start}; bfe.u32 i, i, 4, 14;
        cvt.u64.u32 {register}, i; or.b64 {register}, {register}, {fixed:#x};"""


def registers(count):
    return "{" + ", ".join(f"r{i}" for i in range(count)) + "}"


#: The registers of `.x2`, and the lane and column of thread t's register r.
SHAPES = {
    "32x32b": (2, lambda t, r: (t, r)),
    "16x64b": (2, lambda t, r: (t // 4 + 8 * (t % 2), 2 * r + t // 2 % 2)),
    "16x128b": (4, lambda t, r: (t // 4 + 8 * (r % 2), 4 * (r // 2) + t % 4)),
    "16x256b": (8, lambda t, r: (t // 4 + 8 * (r // 2 % 2), 8 * (r // 4) + 2 * (t % 4) + r % 2)),
    "16x32bx2": (2, lambda t, r: (t % 16, r)),
}


def register_move(shape, stores, packs):
    """The registers come from column 64, or go there, by the plain shape."""
    count, place = SHAPES[shape]
    first_lane, split = 0 if shape == "32x32b" else 16, 10 if shape == "16x32bx2" else 0
    before = noise(shape)
    after = before.copy()
    for thread in range(128):
        for r in range(count):
            lane, column = place(thread % 32, r)
            lane += thread // 32 * 32 + first_lane
            column = 3 + column * (1 + packs) + split * (thread % 32 // 16)
            if stores:
                value = before.cells[thread][64 + r]
                after.cells[lane][column : column + 1 + packs] = [value & 0xFFFF, value >> 16] if packs else [value]
            else:
                low, high = before.cells[lane][column : column + 2]
                after.cells[thread][64 + r] = low & 0xFFFF | high << 16 & 0xFFFF0000 if packs else low
    address = f"[mine+{first_lane << 16 | 3}]" + f", {split}" * bool(split)
    kind, plain, values = f"sync.aligned.{shape}.x2", f"sync.aligned.32x32b.x{count}.b32", registers(count)
    if stores:
        load, store = f"{plain} {values}, [mine+64]", f"{kind}{'.unpack::16b' * packs}.b32 {address}, {values}"
    else:
        load, store = f"{kind}{'.pack::16b' * packs}.b32 {values}, {address}", f"{plain} [mine+64], {values}"
    body = f"tcgen05.ld.{load}; tcgen05.wait::ld.sync.aligned; tcgen05.st.{store};"
    return Probe(f"{'st' if stores else 'ld'}.{shape}{', packed' * packs}", body, [before], [after])


def reducing_load():
    before = noise("red")
    after = before.copy()
    for lane in after.cells:
        lane[64] = max(lane[2:6])
    body = f"""tcgen05.ld.red.sync.aligned.32x32b.x4.max.u32 {registers(4)}, r9, [mine+2];
        tcgen05.wait::ld.sync.aligned; tcgen05.st.sync.aligned.32x32b.x1.b32 [mine+64], {{r9}};"""
    return Probe("ld.red", body, [before], [after], chips=(103, 110))


#: The rows, their bytes, and the lanes that row i goes to.
COPIES = {
    "128x256b": (128, 32, lambda i: [i]),
    "128x128b": (128, 16, lambda i: [i]),
    "4x256b": (4, 32, lambda i: [32 * i]),
    "64x128b.warpx2::02_13": (64, 16, lambda i: [i, i + 64]),
    "64x128b.warpx2::01_23": (64, 16, lambda i: [i // 32 * 64 + i % 32, i // 32 * 64 + i % 32 + 32]),
    "32x128b.warpx4": (32, 16, lambda i: [i, i + 32, i + 64, i + 96]),
}


def copy(shape, swizzle=0, bits=8, blocks=1):
    rows, row_bytes, lanes_of = COPIES[shape]
    span, piece = SWIZZLES[swizzle]
    before = [noise(f"{shape}{rank}") for rank in range(blocks)]
    after = [image.copy() for image in before]
    for image in after:
        for row in range(rows):
            for chunk in range(row_bytes // 16):
                at = swizzled(row // 8 * 1024 + row % 8 * span + chunk * (16 if swizzle else 256), span, piece)
                packed = int.from_bytes(bytes(image.shared[at : at + 16]), "little")
                spread = bytes((packed >> bits * i) % 2**bits << (2 if bits == 4 else 0) for i in range(16))
                for lane in lanes_of(row):
                    image.cells[lane][8 + 4 * chunk : 12 + 4 * chunk] = memoryview(spread).cast("I")
    name = shape + {8: "", 6: ".b8x16.b6x16_p32", 4: ".b8x16.b4x16_p64"}[bits]
    body = descriptor("a", 0, 256, 1024, swizzle) + f"@first tcgen05.cp.GROUP.{name} [base+8], a; DONE"
    return Probe(f"cp.{name}, swizzle {swizzle}{', pair' * (blocks - 1)}", body, before, after)


def shift_up(image, column):
    for lane in range(LANES):
        if lane % 32 != 31:
            image.cells[lane][column : column + 8] = image.cells[lane + 1][column : column + 8]


def shift():
    before = noise("shift")
    after = before.copy()
    shift_up(after, 8)
    return Probe("shift", "@first tcgen05.shift.GROUP.down [base+8]; DONE", [before], [after])


def byte_matrices():
    """Each warp loads two matrices of 16 by 16 bytes, and stores its four registers as matrices of 16 by 8."""
    before = noise("matrices")
    after = before.copy()
    for thread in range(128):
        warp, t = divmod(thread, 32)
        for r in range(4):
            held = [
                before.shared[512 * warp + 16 * (16 * (r // 2) + 4 * (t % 4) + b) + t // 4 + 8 * (r % 2)]
                for b in range(4)
            ]
            after.cells[thread][r] = int.from_bytes(bytes(held), "little")
            for b in range(4):
                after.shared[4096 + 512 * warp + 16 * (8 * r + 2 * (t % 4) + b % 2) + t // 4 + 8 * (b // 2)] = held[b]
    body = f"""mad.lo.u32 i, t, 16, s; ldmatrix.sync.aligned.m16n16.x2.trans.shared.b8 {registers(4)}, [i];
        stmatrix.sync.aligned.m16n8.x4.trans.shared.b8 [i+4096], {registers(4)};
        tcgen05.st.sync.aligned.32x32b.x4.b32 [mine], {registers(4)};"""
    return Probe("ldmatrix.m16n16 and stmatrix.m16n8", body, [before], [after])


#: By their code in `cuda.h`: the span and the piece.
MAP_SWIZZLES = {0: (16, 16), 3: (128, 16), 4: (128, 32), 5: (128, 32), 6: (128, 64)}
MAP_TYPES = {8: 0, 4: 14, 6: 15}


def tensor_copy(bits, swizzle, stores=False, blocks=1):
    """Eight rows of 128 elements, from column 128. In a pair the data go to both, and only the even block is told."""
    chunk, stride = 2 * bits, 32 * bits
    tensor = list(random.Random(bits).randbytes(8 * stride))
    stored = tensor[:]
    before = [noise(f"map{rank}") for rank in range(blocks)]
    after = [image.copy() for image in before]
    for row in range(8):
        for i in range(8):
            there, here = row * stride + (8 + i) * chunk, swizzled(128 * row + 16 * i, *MAP_SWIZZLES[swizzle])
            if stores:
                packed = sum(byte % 2**bits << bits * j for j, byte in enumerate(before[0].shared[here : here + 16]))
                stored[there : there + chunk] = packed.to_bytes(chunk, "little")
                continue
            data = tensor[there : there + chunk] + [None] * (16 - chunk)
            for image in after:
                image.shared[here : here + 16] = data[8:] + data[:8] if swizzle == 5 and row % 2 else data
    if stores:
        body = """@first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [map, {128, 0}], [s];
            cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    else:
        body = f"""@first mbarrier.arrive.expect_tx.shared.b64 _, [bar], {64 * chunk * blocks};
            @first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster.GROUP
                [s], [map, {{128, 0}}], [bar], mask;
            setp.ne.u32 p, rank, 0; @p bra told; WAIT told:"""
    name = f"tensor {'store' if stores else 'load'} of {bits} bits, swizzle {swizzle}{', pair' * (blocks - 1)}"
    arguments = (MAP_TYPES[bits], (256, 8), (stride,), (128, 8), swizzle)
    return Probe(name, body, before, after, arguments, bytes(tensor), bytes(stored))


def wide_load(first, offset, halo=0, pixels=20):
    """From row 1 of images that are 9 pixels wide and 2 high, with corners at -1 and 0. A pixel has 128 bytes."""
    is_fixed = pixels == 128
    tensor = random.Random("wide").randbytes(128 * 9 * 2 * 12)
    before = noise("wide")
    after = before.copy()
    w, n = first, 0
    for pixel in range(pixels + halo):
        start = 128 * (w + offset + 9 * (1 + 2 * n))
        data = tensor[start : start + 128] if 0 <= w + offset < 9 and n < 12 else bytes(128)
        for byte in range(128):
            after.shared[swizzled(128 * pixel + byte, 128, 16)] = data[byte]
        w, n = (w + 1, n) if w < 8 else (-1, n + 1)
    mode = ".im2col::w" + "::128" * is_fixed
    body = f"""@first mbarrier.arrive.expect_tx.shared.b64 _, [bar], {128 * (pixels + halo)};
        @first cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes{mode}
            [s], [map, {{0, {first}, 1, 0}}], [bar], {{{halo}, {offset}}}; WAIT"""
    arguments = (0, (128, 9, 2, 12), (128, 128 * 9, 128 * 18), (128, pixels), 3, (-1, 0, int(is_fixed)))
    return Probe(f"{mode} from {first}, offset {offset}, halo {halo}", body, [before], [after], arguments, tensor)


def probes():
    for shape in SHAPES:
        yield from (register_move(shape, stores, packs) for stores in (False, True) for packs in (False, True))
    yield reducing_load()
    yield from map(copy, COPIES)
    yield from (copy("128x256b", swizzle) for swizzle in (2, 4, 6))
    yield from (copy("128x128b", bits=4), copy("128x256b", bits=6), copy("32x128b.warpx4", blocks=2))
    yield from (shift(), byte_matrices())
    yield from (tensor_copy(8, swizzle) for swizzle in (4, 5, 6))
    yield from (tensor_copy(4, 3), tensor_copy(6, 0), tensor_copy(6, 4), tensor_copy(8, 3, blocks=2))
    yield from (tensor_copy(6, 3, stores=True), tensor_copy(8, 6, stores=True))
    yield from (wide_load(2, 0), wide_load(-3, 1), wide_load(2, 2, halo=2), wide_load(0, 1, pixels=128))
