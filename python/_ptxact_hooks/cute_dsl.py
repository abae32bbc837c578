"""CuTe DSL's runtime library holds NVIDIA's static runtime. The package also has it as an archive, without that
runtime, which is linked here with the stand-in."""

from __future__ import annotations

import atexit
import os
import shutil
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path
from types import ModuleType

from . import driver


def adapt(module: ModuleType) -> None:
    package = metadata.distribution("nvidia-cutlass-dsl")
    driver.require_release("CuTe DSL", package.version, 4)
    flavour = "cu13" if ".cu13." in module._cutlass_ir.__file__ else "cu12"
    archive = Path(str(package.locate_file(f"nvidia_cutlass_dsl/{flavour}/lib/libcuda_dialect_runtime_static.a")))
    if not archive.exists():
        driver.refuse(f"CuTe DSL {package.version} has no {archive.name} where 4.9 has it. Install 4.9")
    folder, owner = tempfile.mkdtemp(prefix="ptxact-"), os.getpid()
    # A forked child must leave it for its parent.
    atexit.register(lambda: shutil.rmtree(folder, ignore_errors=True) if os.getpid() == owner else None)
    library = f"{folder}/libcute_dsl_runtime.so"
    command = ["cc", "-shared", "-o", library, "-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive"]
    try:
        subprocess.run([*command, f"-l:libcudart.so.{flavour[2:]}"], check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        driver.refuse(f"CuTe DSL needs a C compiler, `cc`, to link its runtime: {getattr(error, 'stderr', error)}")
    os.environ["CUTE_DSL_LIBS"] = library
    os.environ["CUTE_DSL_LINEINFO"] = "1"  # This keeps the PTX inside the machine code.
