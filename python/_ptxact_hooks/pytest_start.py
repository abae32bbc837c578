"""Has pytest load the plugin where the wheel, and so its entry point, is not installed."""

from __future__ import annotations

import os
from types import ModuleType

_PLUGIN = f"{__package__}.pytest_plugin"


def adapt(_module: ModuleType) -> None:
    named = [name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name not in ("", _PLUGIN)]
    os.environ["PYTEST_PLUGINS"] = ",".join([*named, _PLUGIN])
