"""conda-forge's Triton looks for a second ptxas for Blackwell, and comes without one. Its first knows those chips."""

from __future__ import annotations

import os
import sys
from types import ModuleType


def adapt(module: ModuleType) -> None:
    own_tools = os.path.join(module.__path__[0], "backends/nvidia/bin")
    ptxas = os.path.join(sys.base_prefix, "bin/ptxas")
    if not os.path.exists(os.path.join(own_tools, "ptxas-blackwell")) and os.path.exists(ptxas):
        os.environ.setdefault("TRITON_PTXAS_BLACKWELL_PATH", ptxas)
