"""Triton kernels, run on either device. `python triton_kernels.py` on a GPU prints what test_triton.py expects."""

import hashlib
import json

import numpy as np
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice
from triton.tools.tensor_descriptor import TensorDescriptor


def numbers(device, *shape, dtype=torch.float32, seed=1):
    """From -2 to 2, by integer steps alone, so that every machine has the same."""
    mixed = (np.arange(np.prod(shape), dtype=np.uint64) + np.uint64(seed << 20)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return torch.from_numpy((mixed >> np.uint64(40)).astype(np.float32) / 2**22 - 2).reshape(shape).to(dtype).to(device)


@triton.jit
def softmax_kernel(x, y, columns, scale, BLOCK: tl.constexpr):
    at = tl.program_id(0) * columns + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < columns
    row = tl.load(x + at, inside, -float("inf")) * scale
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), inside)


def softmax(device):
    x = numbers(device, 5, 300)
    y = torch.empty_like(x)
    softmax_kernel[(5,)](x, y, 300, 1.3, BLOCK=512)
    return y


@triton.jit
def dot_kernel(a, b, c, K: tl.constexpr, M: tl.constexpr, N: tl.constexpr):
    rows, columns, steps = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, N), tl.arange(0, 32)
    total = tl.zeros((M, N), tl.float32)
    for k in range(0, K, 32):
        left = tl.load(a + rows[:, None] * K + (k + steps)[None, :])
        right = tl.load(b + columns[None, :] * K + (k + steps)[:, None])
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * N + columns[None, :], total)


def dot(dtype, rows):
    def run(device):
        c = torch.empty(128, 64, device=device)
        a, b = numbers(device, 128, 128, dtype=dtype), numbers(device, 64, 128, dtype=dtype, seed=2)
        dot_kernel[(128 // rows,)](a, b, c, K=128, M=rows, N=64)
        return c

    return run


@triton.jit
def library_kernel(x, y):
    at = tl.arange(0, 256)
    value = tl.load(x + at)
    tl.store(y + at, libdevice.erf(value) + libdevice.pow(tl.abs(value), value) * libdevice.sin(value * 100))
    asm: tl.constexpr = "tanh.approx.f32 $0, $1;"
    tl.store(y + 256 + at, tl.inline_asm_elementwise(asm, "=r,r", [value], tl.float32, True, 1))


def library_and_asm(device):
    y = torch.empty(512, device=device)
    library_kernel[(1,)](numbers(device, 256), y)
    return y


@triton.jit
def square_kernel(x, y):
    at = tl.arange(0, 256)
    value = tl.load(x + at)
    tl.store(y + at, value * value + value)


def square(fuses):
    def run(device):
        y = torch.empty(256, dtype=torch.float16, device=device)
        square_kernel[(1,)](numbers(device, 256, dtype=torch.float16), y, enable_fp_fusion=fuses)
        return y

    return run


@triton.jit
def described_kernel(a, c):
    row = tl.program_id(0) * 64
    tile = a.load([row, 0])
    out = tl.make_tensor_descriptor(c, [100, 64], [64, 1], [64, 64])
    out.store([row, 0], tl.dot(tile, tile.T))


def descriptors(device):
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device=device))
    a, c = numbers(device, 100, 64, dtype=torch.bfloat16), torch.zeros(100, 64, device=device)
    described_kernel[(2,)](TensorDescriptor.from_tensor(a, [64, 64]), c)
    return c


CASES = {
    "softmax": softmax,
    "f16 wgmma": dot(torch.float16, 64),
    "bf16 mma": dot(torch.bfloat16, 32),
    "tf32 wgmma": dot(torch.float32, 64),
    "e4m3 wgmma": dot(torch.float8_e4m3fn, 64),
    "libdevice and inline asm": library_and_asm,
    "fused": square(True),
    "not fused": square(False),
    "tensor descriptors": descriptors,
}


def digest(name, device):
    return hashlib.sha256(CASES[name](device).cpu().numpy().tobytes()).hexdigest()[:16]


if __name__ == "__main__":
    digests = {name: digest(name, "cuda") for name in CASES}
    print(json.dumps({"gpu": torch.cuda.get_device_name(), "triton": triton.__version__, **digests}, indent=2))
