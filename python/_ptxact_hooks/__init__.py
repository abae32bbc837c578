"""What Python's packages need to run under `ptxact emulate`, done to each as it is imported.

The hooks use the standard library and the stand-in driver alone, so that they work in an environment without ptxact.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# After the module on the left has run, `adapt(module)` of the hook on the right does.
_HOOKS = {
    "_pytest": "pytest_start",
    "cuda.bindings.cyruntime": "cuda_bindings",
    "cupy._version": "cupy",
    "cupy.cuda.thrust": "cupy_sorting",
    "cupy.random._generator_api": "cupy_random",
    "cupy_backends.cuda.libs.curand": "cupy_random",
    "cutlass._mlir._mlir_libs": "cute_dsl",
    "torch": "pytorch",
    "torch._inductor.compile_fx": "checking",
    "torch._inductor.runtime.triton_heuristics": "inductor",
    "triton": "triton_tools",
    "triton.compiler.compiler": "triton_lines",
    "triton.runtime.autotuner": "autotuning",
    "triton.runtime.jit": "checking",
}


class _Finder:
    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in _HOOKS or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.remove(name)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # Some loaders serve many modules.
                importlib.import_module(f"{__name__}.{_HOOKS[name]}").adapt(module)

        spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
