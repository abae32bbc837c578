"""Probes of `tcgen05.mma`. The values are small, so that every sum is exact and only the layouts can differ. The last
two are the opposite: they have one sum, on which two published models disagree."""

import random
import struct
from dataclasses import dataclass

from card import Probe
from moves import SWIZZLES, descriptor, noise, shift_up, swizzled

#: The code in an instruction descriptor, and the bits of the exponent and of the fraction.
TYPES = {
    "f16": (0, 5, 10), "bf16": (1, 8, 7), "tf32": (2, 8, 23), "e4m3": (0, 4, 3), "e5m2": (1, 5, 2), "e2m3": (3, 2, 3),
    "e3m2": (4, 3, 2), "e2m1": (5, 2, 1), "u8": (0, 0, 7), "s8": (1, 0, 7), "f32": (1, 8, 23), "s32": (2, 0, 31),
}  # fmt: skip
A_COLUMN, METADATA_COLUMN, SCALE_A_COLUMN, SCALE_B_COLUMN, B_START = 80, 96, 104, 112, 16384


def width(kind):
    return 1 + sum(TYPES[kind][1:])


def encode(kind, value):
    """For a value that the type holds, and that is zero or normal."""
    _, exponent_bits, fraction_bits = TYPES[kind]
    if exponent_bits == 0 or value == 0:
        return int(value) % 2 ** width(kind)
    single = struct.unpack("I", struct.pack("f", abs(value)))[0]
    magnitude = (single - (128 - 2 ** (exponent_bits - 1) << 23)) >> (23 - fraction_bits)
    return magnitude | (value < 0) << width(kind) - 1


def put(words, word_bits, bit, count, value):
    """Sets `count` bits of a little-endian run of words."""
    for i in range(bit, bit + count):
        words[i // word_bits] &= ~(1 << i % word_bits)
        words[i // word_bits] |= (value >> i - bit & 1) << i % word_bits


@dataclass
class Product:
    kind: str = "f16"
    a: str = "f16"
    b: str = "f16"
    d: str = "f32"
    m: int = 128
    n: int = 16
    blocks: int = 1
    sparse: bool = False
    stationary: bool = False
    #: The scales of a row, their type and their first byte.
    scales: int = 0
    scale: str = "ue8m0"
    scale_byte: int = 0
    swizzle: int = 0
    transposed: bool = False
    a_by_lane: bool = False
    first_lane: int = 0
    selector: int = 0
    negates: bool = False
    accumulates: bool = True
    disabled: int = 0
    halvings: int = 0
    shifts_a: bool = False
    #: For `.ws`: B moves by two columns, and of each seven the first three are zeros.
    masks: bool = False

    def __post_init__(self):
        self.nibbles = self.kind.startswith("mxf4")
        self.stored = 64 if self.nibbles else 256 // max(width(self.a), 8)
        self.k = self.stored * (1 + self.sparse)
        self.rows = self.m // self.blocks
        self.banks = 128 // self.rows if self.stationary or (self.blocks == 2 and not self.sparse) else 1

    def lane_of(self, row, bank):
        half = self.rows * self.banks == 64
        return row // 16 * 32 + row % 16 + self.first_lane if half else row + self.rows * bank

    def place_in_shared(self, image, start, kind, lines, codes):
        """`codes[line][k]`. Gives the descriptor's leading offset and stride."""
        span, piece = SWIZZLES[self.swizzle]
        per_chunk = 32 if self.nibbles else 128 // max(width(kind), 8)
        across = lines if self.transposed else len(codes[0])
        spans, group = -(-across // per_chunk * 16 // span), 4 if self.swizzle == 1 else 8
        for line in range(lines):
            for k, code in enumerate(codes[line]):
                outer, inner = (k, line) if self.transposed else (line, k)
                byte = inner // per_chunk * 16
                at = start + (outer // group * spans + byte // span) * group * span + outer % group * span + byte % span
                put(image.shared, 8, 8 * swizzled(at, span, piece) + inner % per_chunk * width(kind), width(kind), code)
        offsets = (group * span, spans * group * span)
        return offsets[::-1] if self.transposed and self.swizzle == 0 else offsets

    def place_by_lane(self, image, lane, codes):
        for k, code in enumerate(codes):
            bits = 256 // self.stored
            put(image.cells[lane], 32, 32 * A_COLUMN + k * bits, bits, code << 2 * (self.a == "e2m1" and bits == 8))

    def place_metadata(self, image, lane, nibbles):
        for j, nibble in enumerate(nibbles):
            if len(nibbles) == 8:
                place = (lane // 16 * 16 + lane % 8 + 8 * (j // 4), self.selector, 4 * (lane % 16 // 8) + j % 4)
            else:
                place = (lane, j // 8, j % 8)
            put(image.cells[place[0]], 32, 32 * (METADATA_COLUMN + place[1]) + 4 * place[2], 4, nibble)

    def place_scales(self, image, lane, column, codes):
        for j, code in enumerate(codes):
            put(image.cells[lane], 32, 32 * column + 8 * (self.scale_byte + j), 8, code)

    def partners(self, nibbles):
        """The k of each stored element."""
        if not self.sparse:
            return range(self.k)
        quarters = [4 * j + (nibble >> shift & 3) for j, nibble in enumerate(nibbles) for shift in (0, 2)]
        if self.a == "tf32":
            return [quarter // 2 for quarter in quarters[::2]]
        return [2 * quarter + i for quarter in quarters for i in (0, 1)] if self.nibbles else quarters

    def instruction(self):
        def code(kind):
            return 1 if self.nibbles else TYPES[kind][0]

        bits = self.sparse << 2 | code(self.a) << 7 | code(self.b) << 10 | self.negates << 13 | self.n // 8 << 17
        bits |= (self.transposed and not self.a_by_lane) << 15 | self.transposed << 16 | self.m // 16 << 24
        if self.scales:
            bits |= self.scale_byte << 4 | (self.scale == "ue8m0") << 23 | self.scale_byte << 29
        else:
            bits |= self.selector | TYPES[self.d][0] << 4 | self.masks << 30
        lane = self.first_lane << 16
        operands = [f"[base+{lane}]", f"[base+{lane + A_COLUMN}]" if self.a_by_lane else "a", "b"]
        operands += [f"[base+{lane + METADATA_COLUMN}]"] * self.sparse + ["r0"]
        operands += [f"[base+{SCALE_A_COLUMN}]", f"[base+{SCALE_B_COLUMN}]"] * bool(self.scales)
        operands += ["{" + ", ".join(["r1"] + ["r2"] * (4 * self.blocks - 2) + ["r1"]) + "}"] * bool(self.disabled)
        operands += ["p"] + [str(self.halvings)] * bool(self.halvings) + ["at"] * self.masks
        opcode = f"tcgen05.mma{'.ws' * self.stationary}{'.sp' * self.sparse}.GROUP.kind::{self.kind}"
        opcode += f".block_scale.block{16 if self.scales == 4 else 32}" * bool(self.scales) + ".ashift" * self.shifts_a
        return f"""mov.b32 r0, {bits}; mov.b32 r1, {self.disabled}; mov.b32 r2, 0;
            setp.ge.u32 p, t, {1 - self.accumulates}; mov.b64 at, {2 << 56 | 3 << 48 | 2 << 40 | 1 << 39 | 15 << 32};
            @first {opcode} {", ".join(operands)}; DONE"""

    def probe(self):
        name = ", ".join(f"{key} {value}" for key, value in vars(self).items() if getattr(Product, key, value) != value)
        dice = random.Random(name)

        def matrix(rows, columns, choices):
            return [[dice.choice(choices) for _ in range(columns)] for _ in range(rows)]

        def codes(kind, rows):
            return [[encode(kind, value) for value in row] for row in rows]

        def scale_codes(exponents):
            return [127 + e if self.scale == "ue8m0" else 7 + e << 3 for e in exponents]

        shift, columns, share = 2 * self.masks, self.n // self.banks, self.n // self.blocks
        a = matrix(self.m, self.stored, range(0 if self.a == "u8" else -3, 4))
        b = matrix(self.n + shift, self.k, range(0 if self.b == "u8" else -3, 4))
        c = matrix(self.m, self.n, range(-64, 64))
        metadata = matrix(
            self.m, 8 if self.stored <= 16 else 16, (4, 14) if self.a == "tf32" else (4, 8, 9, 12, 13, 14)
        )
        of_a, of_b = matrix(self.m, self.scales, range(-2, 3)), matrix(self.n, self.scales, range(-2, 3))

        def result(row, n):
            total = 0
            for i, k in enumerate(self.partners(metadata[row])):
                block = i * self.scales // self.stored
                scale = 2 ** (of_a[row][block] + of_b[n][block]) if self.scales else 1
                total += a[row][i] * b[n + shift][k] * scale
            total *= (-1 if self.negates else 1) * (not self.masks or n % columns % 7 >= 3)
            return total + c[row][n] * self.accumulates / 2**self.halvings

        before, after = [noise(rank) for rank in range(self.blocks)], []
        for rank, image in enumerate(before):
            rows = range(rank * self.rows, (rank + 1) * self.rows)
            a_offsets = self.place_in_shared(image, 0, self.a, self.rows, codes(self.a, a[rows.start : rows.stop]))
            b_offsets = self.place_in_shared(image, B_START, self.b, share + shift, codes(self.b, b[rank * share :]))
            places = [(row, bank, self.lane_of(row % self.rows, bank)) for row in rows for bank in range(self.banks)]
            for row, bank, lane in places:
                image.cells[lane][:columns] = codes(self.d, [c[row][bank * columns :][:columns]])[0]
                self.place_by_lane(image, lane, codes(self.a, [a[row]])[0])
                self.place_metadata(image, lane, metadata[row])
                self.place_scales(image, lane, SCALE_A_COLUMN + row % self.rows // 32, scale_codes(of_a[row]))
                for n in range(lane % 32, columns, 32):
                    self.place_scales(image, lane, SCALE_B_COLUMN + n // 32, scale_codes(of_b[bank * columns + n]))
            after.append(image.copy())
            for row, bank, lane in places:
                if not (rank * 4 + lane // 32 in (0, 4 * self.blocks - 1) and self.disabled >> lane % 32 & 1):
                    after[-1].cells[lane][:columns] = [
                        encode(self.d, result(row, bank * columns + n)) for n in range(columns)
                    ]
            if self.shifts_a:
                shift_up(after[-1], A_COLUMN)
        body = descriptor("a", 0, *a_offsets, self.swizzle) + descriptor("b", B_START, *b_offsets, self.swizzle)
        chips = (100, 110) if self.kind == "i8" else (100, 103, 110)
        return Probe(f"mma {name or 'plain'}", body + self.instruction(), before, after, chips=chips)


NVFP4 = {"kind": "mxf4nvf4", "a": "e2m1", "b": "e2m1", "scales": 4, "scale": "ue4m3"}


def disputed(name, a, b, scales_of_a, scales_of_b, c, ours):
    """Every row and column is the same. The other model gives 0."""
    product, image = Product(**NVFP4, n=8), noise(name)
    offsets = [
        product.place_in_shared(image, *place) for place in ((0, "e2m1", 128, [a] * 128), (B_START, "e2m1", 8, [b] * 8))
    ]
    for lane in range(128):
        image.cells[lane][:8] = [encode("f32", c)] * 8
        product.place_scales(image, lane, SCALE_A_COLUMN + lane // 32, scales_of_a)
        product.place_scales(image, lane, SCALE_B_COLUMN, scales_of_b)
    after = image.copy()
    for lane in after.cells:
        lane[:8] = [encode("f32", ours)] * 8
    body = descriptor("a", 0, *offsets[0], 0) + descriptor("b", B_START, *offsets[1], 0) + product.instruction()
    return Probe(f"disputed: {name}", body, [image], [after])


def probes():
    tf32, fp8 = {"kind": "tf32", "a": "tf32", "b": "tf32"}, {"kind": "f8f6f4", "a": "e4m3", "b": "e5m2"}
    narrow, i8 = {"kind": "f8f6f4", "a": "e2m1", "b": "e3m2"}, {"kind": "i8", "a": "s8", "b": "u8", "d": "s32"}
    mxfp8 = {"kind": "mxf8f6f4", "a": "e2m1", "b": "e4m3", "scales": 1, "scale_byte": 3}
    mxfp4 = {"kind": "mxf4", "a": "e2m1", "b": "e2m1", "scales": 2, "scale_byte": 2}
    layouts = [{}, {"m": 64}, {"m": 64, "first_lane": 16}, {"blocks": 2}, {"blocks": 2, "m": 256}]
    layouts += [{"stationary": True, "m": m, "n": 64} for m in (32, 64, 128)]
    cases = layouts + [layout | {"a_by_lane": True, "sparse": True} for layout in layouts]
    cases += [layout | {"masks": True} for layout in layouts[5:]] + [{"blocks": 2, "a_by_lane": True}]
    cases += [{"swizzle": swizzle, "transposed": across} for swizzle in (0, 2, 4, 6) for across in (False, True)][1:]
    cases += [tf32, tf32 | {"swizzle": 1, "transposed": True}, tf32 | {"sparse": True, "selector": 1}]
    cases += [{"a": "bf16", "b": "bf16", "negates": True}, {"d": "f16"}, {"accumulates": False}, {"halvings": 3}]
    cases += [{"disabled": 0x80000106, "blocks": 2, "m": 256}, {"a_by_lane": True, "shifts_a": True}]
    for types in (fp8, narrow, i8, mxfp8):
        cases += [types | more for more in ({"transposed": True}, {"a_by_lane": True}, {"sparse": True})]
    cases += [narrow | {"negates": True}, mxfp8 | {"blocks": 2, "n": 128}, mxfp8 | {"blocks": 2, "m": 256, "n": 48}]
    for types in (mxfp4, NVFP4):
        cases += [types | more for more in ({"n": 40}, {"a_by_lane": True, "negates": True}, {"sparse": True})]
    yield from (Product(**case).probe() for case in cases)

    half, one, minus_one, zeros = 1, 2, 10, [0] * 16
    yield disputed("a zero scale takes no part in the shared exponent",
                   [one] * 16 + zeros * 3, [one] * 64, [0] * 4, [0x7E] * 4, c=2**-40, ours=2**-40)  # fmt: skip
    yield disputed("sixteen products are added before they are cut",
                   [one, minus_one] * 8 + [half, 0, 0, 0] * 4 + zeros * 2, [half] * 64,
                   [0x78, 1, 0, 0], [0x78, 1, 0, 0], c=0, ours=2**-18)  # fmt: skip
