"""Prints the time of an f16 `ptxact_matmul` over that of OpenBLAS's sgemm, on one core.

Usage: beside_sgemm.py LIBRARY, with the folder of matmul.py on PYTHONPATH.
"""

import ctypes
import sys
from functools import partial
from importlib import import_module

from timing import least_seconds

SIZE = 768


def main() -> None:
    matmul = import_module("matmul")  # It sets OpenBLAS's threads and instruction set before NumPy loads.
    floats = matmul.RANDOM.standard_normal((2, SIZE, SIZE), "float32")
    product = matmul.Product(ctypes.CDLL(sys.argv[1]), matmul.F16, SIZE)
    ours, theirs = least_seconds(product.run, partial(matmul.np.matmul, *floats))
    print(f"{ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
