"""Triton's matmuls for sm_100 beside `ptxact.matmul`, which does their sums alone. The bits must be equal.

Run it as `ptxact emulate --chip sm_100 --threads 1 python blackwell.py`.
"""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import ptxact
import torch
import triton
import triton.language as tl
from timing import least_seconds, show

SIZE = 1024
TILE_M, TILE_N = 128, 256


def product(
    a: tl.tensor, b: tl.tensor, of_a: tl.tensor, of_b: tl.tensor, d: tl.tensor,
    SIZE: tl.constexpr, M: tl.constexpr, N: tl.constexpr,
) -> None:  # fmt: skip
    """B is transposed. With scales, a byte of A or B has two elements."""
    rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    columns = tl.program_id(1) * N + tl.arange(0, N)
    total = tl.zeros((M, N), tl.float32)
    if of_a is None:
        for k in range(0, SIZE, 64):
            along = k + tl.arange(0, 64)
            total = tl.dot(tl.load(a + rows * SIZE + along), tl.load(b + columns * SIZE + along[:, None]), total)
    else:
        for k in range(0, SIZE // 2, 128):
            along, blocks = k + tl.arange(0, 128), k // 8 + tl.arange(0, 16)
            left = tl.load(a + rows * (SIZE // 2) + along)
            right = tl.load(b + columns * (SIZE // 2) + along[:, None])
            left_scales = tl.load(of_a + rows * (SIZE // 16) + blocks)
            right_scales = tl.load(of_b + columns[:, None] * (SIZE // 16) + blocks)
            total = tl.dot_scaled(left, left_scales, "e2m1", right, right_scales, "e2m1", total)
    tl.store(d + rows * SIZE + columns, total)


def compare(name: str, operands: list[Any], alone: Callable[[], Any]) -> None:
    kernel, d = triton.jit(product), torch.empty(SIZE, SIZE, device="cuda")

    def launch() -> None:
        kernel[SIZE // TILE_M, SIZE // TILE_N](*operands, d, SIZE, TILE_M, TILE_N, num_stages=3)
        torch.cuda.synchronize()

    launch()
    np.testing.assert_array_equal(d.cpu().numpy().view(np.uint32), alone().view(np.uint32))
    ours, theirs = least_seconds(launch, alone, rounds=3)
    show(name, ours, "`matmul`", theirs)


def main() -> None:
    dice = np.random.default_rng(1)
    halves = dice.normal(size=(2, SIZE, SIZE)).astype(np.float16)
    compare(
        "f16",
        [*(torch.from_numpy(x).cuda() for x in halves), None, None],
        lambda: ptxact.matmul("tcgen05.mma.kind::f16.f32.f16.f16", halves[0], halves[1].T, threads=1),
    )
    codes = dice.integers(0, 16, (2, SIZE, SIZE), np.uint8)
    scale_codes = dice.integers(0, 127, (2, SIZE, SIZE // 16), np.uint8)
    (a, b), (of_a, of_b) = codes.view(ml_dtypes.float4_e2m1fn), scale_codes.view(ml_dtypes.float8_e4m3fn)
    form = "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3"
    compare(
        "NVFP4",
        [torch.from_numpy(x[:, ::2] | x[:, 1::2] << 4).cuda() for x in codes]
        + [torch.from_numpy(x).view(torch.float8_e4m3fn).cuda() for x in scale_codes],
        lambda: ptxact.matmul(form, a, b.T, scale_a=of_a, scale_b=of_b.T, threads=1),
    )


if __name__ == "__main__":
    main()
