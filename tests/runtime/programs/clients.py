"""Computes x * x - 1 on the GPU, with the library that the argument names, and prints the results' bits."""

import sys

import numpy as np


def cuda_core(x):
    from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

    device = Device()
    device.set_current()
    stream = device.create_stream()
    source = 'extern "C" __global__ void square(float* x) { x += threadIdx.x; *x = *x * *x - 1; }'
    options = ProgramOptions(arch=f"sm_{device.arch}")
    kernel = Program(source, "c++", options).compile("cubin").get_kernel("square")
    pinned, on_device = LegacyPinnedMemoryResource().allocate(x.nbytes), device.allocate(x.nbytes, stream=stream)
    view = np.from_dlpack(pinned).view(np.float32)
    view[:] = x
    pinned.copy_to(on_device, stream=stream)
    launch(stream, LaunchConfig(grid=1, block=x.size), kernel, on_device)
    on_device.copy_to(pinned, stream=stream)
    stream.sync()
    return view.copy()


def numba_cuda(x):
    from numba import cuda

    @cuda.jit
    def square(values):
        i = cuda.grid(1)
        # Without the barrier, the second block would read what the first has written.
        other = values[values.size - 1 - i]
        cuda.cg.this_grid().sync()
        values[i] = values[i] * other - np.float32(1)

    on_device = cuda.to_device(x)
    square[2, x.size // 2](on_device)
    return on_device.copy_to_host()


def cupy(x):
    import cupy

    values = cupy.asarray(x)
    assert values.sum() == x.sum() and values @ cupy.ones_like(values) == x.sum()
    return cupy.ElementwiseKernel("float32 x", "float32 y", "y = x * x - 1")(values).get()


def tinygrad(x):
    from tinygrad import Tensor

    values = Tensor(x, device="CUDA")
    return (values * values - 1).numpy()


result = globals()[sys.argv[1]](np.full(64, 1 + 2**-12, np.float32))
print("{" + ", ".join(map(hex, np.unique(result.view(np.uint32)))) + "}")
