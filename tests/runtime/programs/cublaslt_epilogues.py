"""Prints a digest of all that cuBLASLt writes, for each epilogue and type. An argument names a file for the arrays."""

import ctypes as c
import hashlib
import sys

import cupy
import ml_dtypes
import numpy as np
from cuda.pathfinder import load_nvidia_dynamic_lib

load_nvidia_dynamic_lib("cublasLt")
lt = c.CDLL("libcublasLt.so.13")
TYPES = {"f32": (np.float32, 0), "f16": (np.float16, 2), "bf16": (ml_dtypes.bfloat16, 14)}
EPILOGUES = {"none": 1, "bias": 4, "relu": 2, "relu_bias": 6, "relu_aux": 130, "relu_aux_bias": 134, "drelu": 136}
EPILOGUES |= {"drelu_bgrad": 152, "gelu": 32, "gelu_bias": 36, "gelu_aux": 160, "gelu_aux_bias": 164, "dgelu": 192}
EPILOGUES |= {"dgelu_bgrad": 208, "bgrada": 256, "bgradb": 512}
M, N, K = 128, 32, 32


def drawn(seed, *shape):
    words = np.arange(1, np.prod(shape) + 1, dtype=np.uint64) + np.uint64(seed << 20)
    for _ in range(2):
        words = (words ^ words >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return ((words >> np.uint64(40)) / 2**23 - 1).reshape(shape)


def made(call, *arguments):
    handle = c.c_void_p()
    assert call(c.byref(handle), *arguments) == 0
    return handle


def multiply(kind, epilogue, alpha, beta, special):
    """Arrays are by columns, so their shapes are reversed."""
    dtype, code = TYPES[kind]
    a, b, addend, bias = drawn(1, K, M), drawn(2, K, N), drawn(3, N, M), drawn(4, M)
    argument = drawn(5, N, M) * 5
    if special:
        b[:, 0] = addend[0] = 0
        bias[:8] = addend[1, 8:16] = argument[2, 16:24] = [0, -0.0, np.nan, np.inf, -np.inf, 1e-40, -20, 20]
        a[0, 24:27] = np.nan, np.inf, -np.inf
    given = [each.astype(dtype) for each in (a, b, addend, np.zeros((N, M)), bias, argument)]
    on_device = [cupy.asarray(each.view(np.uint8)) for each in given]
    a, b, addend, d, bias, auxiliary = (c.c_void_p(each.data.ptr) for each in on_device)

    product = made(lt.cublasLtMatmulDescCreate, 68, 0)
    for attribute, value in (4, c.c_int(1)), (7, c.c_int(epilogue)), (8, bias), (11, auxiliary), (12, c.c_int64(M)):
        assert lt.cublasLtMatmulDescSetAttribute(product, attribute, c.byref(value), c.c_size_t(c.sizeof(value))) == 0
    of_a, of_b, of_d = (
        made(lt.cublasLtMatrixLayoutCreate, code, *map(c.c_int64, (rows, columns, rows)))
        for rows, columns in ((M, K), (N, K), (M, N))
    )
    alpha, beta = c.byref(c.c_float(alpha)), c.byref(c.c_float(beta))
    operands = alpha, a, of_a, b, of_b, beta, addend, of_d, d, of_d
    status = lt.cublasLtMatmul(
        library, product, *operands, None, c.c_void_p(workspace.data.ptr), c.c_size_t(workspace.size), None
    )
    return status, [each.get() for each in on_device[3:]]


workspace = cupy.zeros(32 << 20, np.uint8)
library = made(lt.cublasLtCreate)
arrays = {}
for kind in TYPES:
    for name, epilogue in EPILOGUES.items():
        for case, factors in {"plain": (1, 0, False), "scaled": (1.3, 0.7, False), "special": (1, 1, True)}.items():
            status, results = multiply(kind, epilogue, *factors)
            for part, result in zip(("d", "bias", "auxiliary"), results, strict=True):
                arrays[f"{kind} {name} {case} {part}"] = result
            print(kind, name, case, status, *(hashlib.sha256(each).hexdigest()[:8] for each in results))
if sys.argv[1:]:
    np.savez_compressed(sys.argv[1], **arrays)
