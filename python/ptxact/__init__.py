"""The exact bits of NVIDIA PTX arithmetic, on any CPU."""

from ._catalogue import Form, Register, form, forms
from ._eval import eval
from ._launch import Kernel, KernelError, Module, load
from ._matmul import matmul, tensor_forms
from ._native import InputError
from ._native import version as __version__
from ._vectors import CheckReport, Mismatch, Vectors, check, gen, gen_files

__all__ = [
    "CheckReport",
    "Form",
    "InputError",
    "Kernel",
    "KernelError",
    "Mismatch",
    "Module",
    "Register",
    "Vectors",
    "__version__",
    "check",
    "eval",
    "form",
    "forms",
    "gen",
    "gen_files",
    "load",
    "matmul",
    "tensor_forms",
]
