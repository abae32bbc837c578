"""`torch.compile` takes each kernel's first configuration, so that the CPU's times do not choose the bits."""

from __future__ import annotations

from types import ModuleType


def adapt(module: ModuleType) -> None:
    module.CachingAutotuner.bench = lambda *_arguments, **_keywords: 1.0
