"""Prints a digest of each of PyTorch's products that is one call of cuBLAS, to compare a GPU with the stand-in.

cublas_sums.py [MOST] leaves out those of more than MOST multiplications. No kernel of PyTorch's own runs.
"""

import hashlib
import sys

import numpy as np
import torch
from torch.nn.functional import linear

SHAPES = [(128, 128, 128), (64, 384, 128), (256, 256, 512), (512, 512, 512), (1024, 768, 768), (256, 3072, 768)]
SHAPES += [(128, 768, 3072), (64, 64, 4096), (16, 256, 1024), (1, 768, 768), (100, 72, 200), (33, 17, 51)]
TYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "tf32": torch.float32,
    "f32": torch.float32,
    "f64": torch.float64,
}


def products(kind, m, n, k):
    random = np.random.default_rng([m, n, k])

    def drawn(*shape, dtype=None):
        # Releases of PyTorch differ in whether they round float64 to 16 bits by way of float32.
        values = random.standard_normal(shape).astype("f8" if kind == "f64" else "f4")
        return torch.from_numpy(values).to(dtype or TYPES[kind]).cuda()

    if kind == "e4m3":
        if (m | n | k) % 16 == 0:
            a, b = drawn(m, k, dtype=torch.float8_e4m3fn), drawn(n, k, dtype=torch.float8_e4m3fn).t()
            scales = drawn(1, dtype=torch.float32), drawn(1, dtype=torch.float32)
            for fast in (False, True):
                yield (
                    "fast" if fast else "scaled",
                    torch._scaled_mm(a, b, *scales, out_dtype=torch.float32, use_fast_accum=fast),
                )
        return
    torch.backends.cuda.matmul.allow_tf32 = kind == "tf32"
    yield "mm", drawn(m, k) @ drawn(k, n)
    yield "linear", linear(drawn(m, k), drawn(n, k), drawn(n))
    yield "addmm", drawn(m, n).addmm_(drawn(k, m).t(), drawn(k, n), alpha=0.7, beta=1.3)
    yield "bmm", torch.bmm(drawn(2, m, k), drawn(2, k, n))


def results(most):
    for m, n, k in SHAPES:
        for kind in [*TYPES, "e4m3"] if m * n * k <= most else []:
            for call, result in products(kind, m, n, k):
                yield f"{kind} {call} {m}x{n}x{k}", result.cpu()


if __name__ == "__main__":
    for name, result in results(float(sys.argv[1]) if sys.argv[1:] else np.inf):
        print(name, hashlib.sha256(result.view(torch.uint8).numpy().tobytes()).hexdigest()[:16])
