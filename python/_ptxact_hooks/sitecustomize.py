"""This is installed beside its package, in the folder that `ptxact emulate` puts first on PYTHONPATH."""

import os
import sys

import _ptxact_hooks.checking

_ptxact_hooks.install()
_ptxact_hooks.checking.choose_allocator()

# Now the environment's own module of this name. If it has none, `site` expects this very ImportError.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != os.path.dirname(os.path.abspath(__file__))]
del sys.modules[__name__]
__import__(__name__)
