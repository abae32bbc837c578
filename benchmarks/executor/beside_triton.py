"""Times Triton kernels on the executor, beside `ptxact.matmul` on the same products and beside Triton's interpreter.

It needs the ptxact package, PyTorch and Triton. With the argument `mma`, it stops after the first line.
"""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import ptxact
import ptxact.triton
import torch
import triton
from timing import least_seconds, show
from triton_kernels import attention, layernorm, matmul, softmax

FORM = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"


def row_times(rounds: int) -> list[float]:
    x, y = torch.randn(2, 256, 1024)
    return least_seconds(*(partial(triton.jit(row)[(256,)], x, y, 1024) for row in (softmax, layernorm)), rounds=rounds)


def products(*pairs: tuple[torch.Tensor, torch.Tensor], chip: str = "sm_90") -> list[object]:
    return [ptxact.matmul(FORM, left.numpy(), right.numpy(), chip=chip, threads=1) for left, right in pairs]


def main() -> None:
    a, b = torch.randn(2, 1024, 1024).half()
    c = torch.empty(1024, 1024)
    for chip, instruction in ("sm_80", "mma"), ("sm_90", "wgmma"):
        ptxact.triton.use_chip(chip)
        ours, theirs = least_seconds(
            partial(triton.jit(matmul)[8, 8], a, b, c, 1024, num_warps=8),
            partial(products, (a, b), chip=chip),
            rounds=7,
        )
        if not np.array_equal(c.numpy(), np.asarray(products((a, b), chip=chip)[0])):
            sys.exit("matmul: the results differ")
        show(f"Triton f16 matmul, 1024 cubed, by {chip}'s `{instruction}`", ours, "`ptxact.matmul`", theirs)
        if sys.argv[1:] == [instruction]:
            return

    q, k, v = torch.randn(3, 1024, 64).half()
    ours, theirs = least_seconds(
        partial(triton.jit(attention)[(16,)], q, k, v, c, 1024),
        partial(products, (q, k.T.contiguous()), (a, v)),
        rounds=15,
    )
    show("Triton flash attention, 1024 by 64", ours, "`ptxact.matmul`", theirs)

    before = row_times(50)
    # Triton chooses its interpreter when it is imported.
    interpreted = subprocess.check_output([sys.executable, __file__], env={**os.environ, "TRITON_INTERPRET": "1"})
    for name, ours, other in zip(
        ("softmax", "layernorm"), map(min, before, row_times(50)), interpreted.split(), strict=True
    ):
        show(f"Triton {name}, 256 rows of 1024", ours, "Triton's interpreter", float(other))


if __name__ == "__main__":
    if "TRITON_INTERPRET" in os.environ:
        print(*row_times(3))
    else:
        main()
