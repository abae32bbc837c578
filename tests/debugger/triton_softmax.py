"""With an argument, it runs one of PyTorch's own kernels too."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def shifted(x):
    return x - tl.max(x, axis=0)  # SHIFT


@triton.jit
def softmax(source, result, N: tl.constexpr):
    offsets = tl.program_id(0) * N + tl.arange(0, N)
    x = tl.load(source + offsets)
    powers = tl.exp(shifted(x))  # POWERS
    tl.store(result + offsets, powers / tl.sum(powers, axis=0))


x = torch.arange(4 * 128, dtype=torch.float32).reshape(4, 128).cuda()
y = torch.empty_like(x)
softmax[(4,)](x, y, 128)
print("sum", (y + y if sys.argv[1:] else y).cpu().sum().round().item())
