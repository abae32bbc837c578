"""Triton's autotuner takes the first configuration that fits the chip, since a CPU's times say nothing of a GPU's."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

_PINS = "PTXACT_TRITON_CONFIGS"
_FITS, _PASSED_OVER = [1.0] * 3, [math.inf] * 3


def _pinned(kernel: str, configs: list[Any]) -> list[Any]:
    """The variable is like `matmul:BLOCK_M=128,num_warps=8;softmax:num_stages=2`."""
    for pin in filter(None, "".join(os.environ.get(_PINS, "").split()).split(";")):
        name, _, settings = pin.partition(":")
        wanted = set(settings.split(","))
        if not all("=" in setting for setting in wanted):
            raise ValueError(f"{_PINS} has '{pin}', where it needs KERNEL:NAME=VALUE,NAME=VALUE")
        if name == kernel:
            configs = [
                each for each in configs if wanted <= {f"{key}={value}" for key, value in each.all_kwargs().items()}
            ]
            if not configs:
                raise ValueError(f"{_PINS} asks for {settings}, and {kernel} has no such configuration")
    return configs


def adapt(module: ModuleType) -> None:
    from triton.compiler.errors import CompileTimeAssertionFailure

    tuner = module.Autotuner
    if hasattr(tuner, "_fitted_for"):  # `ptxact.triton` has been here too.
        return
    prune = tuner.prune_configs

    def prune_configs(self: Any, keywords: dict[str, Any]) -> list[Any]:
        return _pinned(self.base_fn.__name__, prune(self, keywords))

    def try_to_fit(self: Any, *arguments: Any, config: Any, **keywords: Any) -> list[float]:
        if self._fitted_for is self.nargs:  # Each call of the kernel has new `nargs`.
            return _PASSED_OVER
        keywords.update(config.all_kwargs())
        if config.pre_hook is not None:
            config.pre_hook({**self.nargs, **keywords})
        try:
            self.fn.run(*arguments, **{**keywords, "warmup": True})._init_handles()
        except (module.OutOfResources, module.PTXASError, CompileTimeAssertionFailure):
            return _PASSED_OVER
        self._fitted_for = self.nargs
        return _FITS

    def without_disk_cache(_self: Any, _key: Any, _configs: Any, choose: Callable[[], None]) -> bool:
        """A GPU that shares the cache must not take this choice for a measured one."""
        choose()
        return False

    tuner._fitted_for = None
    tuner.prune_configs, tuner._bench, tuner.check_disk_cache = prune_configs, try_to_fit, without_disk_cache
