"""One tensor copy into shared memory through each kind of descriptor that only Gluon has."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor, TensorDescriptorIm2Col


@gluon.jit
def load_kernel(source, target, place, offset: gl.constexpr):
    rows: gl.constexpr = source.block_shape[0]
    columns: gl.constexpr = source.block_shape[1]
    tile = gl.allocate_shared_memory(source.dtype, [rows, columns], source.layout)
    barrier = mbarrier.allocate_mbarrier()
    mbarrier.init(barrier, count=1)
    mbarrier.expect(barrier, source.block_type.nbytes)
    if offset is None:
        tma.async_load(source, place, barrier, tile)
    else:
        tma.async_load_im2col(source, place, [0, offset], barrier, tile)
    mbarrier.wait(barrier, phase=0)
    layout: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    row, column = gl.arange(0, rows, gl.SliceLayout(1, layout)), gl.arange(0, columns, gl.SliceLayout(0, layout))
    gl.store(target + row[:, None] * columns + column[None, :], tile.load(layout))


def im2col(images, lower, upper, offset):
    """16 pixels of 32 channels, with a step of 2 along the width."""
    source = TensorDescriptorIm2Col.from_tensor(
        images,
        [16, 32],
        gl.NVMMASharedLayout(swizzle_byte_width=128, element_bitwidth=32, rank=2),
        element_strides=[1, 1, 2, 1],
        pixel_box_lower_corner=lower,
        pixel_box_upper_corner=upper,
    )
    target = torch.zeros(16, 32)
    load_kernel[(1,)](source, target, (0, *lower, 0), offset)
    return target


def padded_fp4(pairs, column):
    """8 rows of 128 elements."""
    layout = gl.NVMMASharedLayout(swizzle_byte_width=128, element_bitwidth=8, rank=2, fp4_padded=True)
    target = torch.zeros(8, 64, dtype=torch.uint8)
    load_kernel[(1,)](TensorDescriptor.from_tensor(pairs, [8, 64], layout), target, (0, column), None)
    return target
