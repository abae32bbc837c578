"""Times Triton kernels on the executor, beside `ptxact.matmul` on the same products and beside Triton's interpreter.

It needs the ptxact wheel, PyTorch and Triton. Figures are the least CPU time of three runs. Use `taskset -c 0`.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import ptxact
import ptxact.triton
import torch
import triton
import triton.language as tl

FORM = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"


def matmul(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.constexpr) -> None:
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, size, 64):
        inner = start + tl.arange(0, 64)
        left = tl.load(a + rows[:, None] * size + inner[None, :])
        total = tl.dot(left, tl.load(b + inner[:, None] * size + columns[None, :]), total)
    tl.store(c + rows[:, None] * size + columns[None, :], total)


def attention(q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, length: tl.constexpr) -> None:
    tile = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    queries = tl.load(q + tl.program_id(0) * 4096 + tile)
    peak = tl.full((64,), -1e30, tl.float32)
    weight = tl.zeros((64,), tl.float32)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, length * 64, 4096):
        scores = tl.dot(queries, tl.trans(tl.load(k + start + tile))) * 0.18
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        shares, decay = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
        weight = weight * decay + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), tl.load(v + start + tile), total * decay[:, None])
        peak = new_peak
    tl.store(out + tl.program_id(0) * 4096 + tile, total / weight[:, None])


def softmax(x: tl.tensor, y: tl.tensor, width: tl.constexpr) -> None:
    row = tl.program_id(0) * width + tl.arange(0, width)
    logits = tl.load(x + row)
    shares = tl.exp(logits - tl.max(logits, 0))
    tl.store(y + row, shares / tl.sum(shares, 0))


def layernorm(x: tl.tensor, y: tl.tensor, width: tl.constexpr) -> None:
    row = tl.program_id(0) * width + tl.arange(0, width)
    values = tl.load(x + row)
    centred = values - tl.sum(values, 0) / width
    tl.store(y + row, centred * tl.rsqrt(tl.sum(centred * centred, 0) / width + 1e-5))


def seconds(run: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def show(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {work} | {ours * 1e3:.1f} | {peer} | {theirs * 1e3:.1f} | {ours / theirs:.2g} |", flush=True)


def row_times() -> list[float]:
    x, y = torch.randn(2, 256, 1024)
    return [seconds(partial(triton.jit(kernel)[(256,)], x, y, 1024)) for kernel in (softmax, layernorm)]


def main() -> None:
    print("| Work | Executor, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    a, b = torch.randn(2, 1024, 1024).half()
    c = torch.empty(1024, 1024)
    ours = seconds(partial(triton.jit(matmul)[8, 8], a, b, c, 1024, num_warps=8))
    show("f16 matmul, 1024 cubed", ours, "`ptxact.matmul`", seconds(partial(ptxact.matmul, FORM, a.numpy(), b.numpy())))

    q, k, v = torch.randn(3, 1024, 64).half()
    ours = seconds(partial(triton.jit(attention)[(16,)], q, k, v, c, 1024))
    pairs = [(q.numpy(), k.T.contiguous().numpy()), (a.numpy(), v.numpy())]
    show(
        "Attention, 1024 by 64",
        ours,
        "`ptxact.matmul`",
        seconds(lambda: [ptxact.matmul(FORM, *pair) for pair in pairs]),
    )

    # Triton chooses its interpreter when it is imported.
    interpreted = subprocess.check_output([sys.executable, __file__], env={**os.environ, "TRITON_INTERPRET": "1"})
    for name, ours, theirs in zip(("Softmax", "Layernorm"), row_times(), interpreted.split(), strict=True):
        show(f"{name}, 256 rows of 1024", ours, "Triton's interpreter", float(theirs))


if __name__ == "__main__":
    if "TRITON_INTERPRET" in os.environ:
        print(*row_times())
    else:
        main()
