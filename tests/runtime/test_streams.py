"""What the stand-in driver's queues promise beyond a GPU's. `queues.cu` compares the rest with a GPU."""

import signal
import sys
import unittest

from emulation import PRELOAD, PROGRAMS, RECORDED, EmulationTest
from test_emulate import CLIENT

KERNELS = r"""
import os, threading, time
def kernel_of(body):
    text = ptx[: ptx.index(b"  ld.global")] + b".reg .u32 v, i; .reg .pred q;" + body + b"}"
    function = c.c_void_p()
    assert cuda.cuModuleLoadData(c.byref(module), text) == 0
    assert cuda.cuModuleGetFunction(c.byref(function), module, b"square") == 0
    return lambda at, stream=None, blocks=1: cuda.cuLaunchKernel(
        function, blocks, 1, 1, 1, 1, 1, 0, stream, c.byref(c.pointer(at)), None)
def new_stream():
    stream = c.c_void_p()
    assert cuda.cuStreamCreate(c.byref(stream), 1) == 0
    return stream
wait = kernel_of(b"again: ld.volatile.global.u32 v, [a]; setp.eq.u32 q, v, 0; @q bra again;")
flag = c.pointer(c.c_uint32())
assert cuda.cuMemAllocHost_v2(c.byref(flag), c.c_size_t(8)) == 0 and cuda.cuMemsetD32_v2(address, 0, c.c_size_t(1)) == 0
flag[0] = 0
"""


class Streams(EmulationTest):
    def client(self, code, *options, **expectations):
        return self.emulate(sys.executable, "-c", CLIENT + KERNELS + code, options=options, **expectations)

    def test_a_wait_that_nobody_can_end_is_a_deadlock(self):
        idle_thread = "threading.Thread(target=threading.Event().wait, daemon=True).start();"
        for code in ["wait(address)", "wait(flag, blocks=4)", idle_thread + "wait(flag)"]:
            self.assertEqual(self.client(code + "; print(cuda.cuCtxSynchronize())", says="spins on memory"), "702\n")

    def test_graphs_own_objects_as_on_an_h100(self):
        printed = self.emulate(sys.executable, PROGRAMS / "user_objects.py")
        self.assertEqual(printed, (RECORDED / "user_objects.txt").read_text())

    def test_both_ends_of_a_graphs_edges_follow_its_changes(self):
        code = """
graph, clone, executable = c.c_void_p(), c.c_void_p(), c.c_void_p()
one, enabled = c.c_size_t(1), c.c_uint()
def add(*after):
    node = c.c_void_p()
    assert cuda.cuGraphAddEmptyNode(c.byref(node), graph, (c.c_void_p * 2)(*after), c.c_size_t(len(after))) == 0
    return node
def edges(*nodes):
    counts = []
    for node in nodes:
        for ask in cuda.cuGraphNodeGetDependencies, cuda.cuGraphNodeGetDependentNodes:
            assert ask(node, None, c.byref(count := c.c_size_t())) == 0
            counts.append(count.value)
    print(*counts)
cuda.cuGraphCreate(c.byref(graph), 0)
first = add(); second = add(first); third = add(first, second)
edges(first, second, third)
cuda.cuGraphClone(c.byref(clone), graph)
cuda.cuGraphNodeFindInClone(c.byref(copy := c.c_void_p()), second, clone)
print([change(graph, c.byref(first), c.byref(third), one) for change in
       (cuda.cuGraphAddDependencies, cuda.cuGraphRemoveDependencies, cuda.cuGraphRemoveDependencies)])
cuda.cuGraphDestroyNode(second)
edges(first, third, copy)
cuda.cuGraphInstantiateWithFlags(c.byref(executable), graph, c.c_uint64(0))
print([cuda.cuGraphNodeGetEnabled(executable, node, c.byref(enabled)) for node in (third, copy)])"""
        self.assertEqual(self.client(code), "0 2 1 1 2 0\n[1, 0, 1]\n0 0 0 0 1 1\n[0, 1]\n")

    def test_streams_that_all_wait_are_a_deadlock(self):
        code = "wait(address, new_stream()), wait(flag, new_stream(), blocks=3); print(cuda.cuCtxSynchronize())"
        for threads in "12":
            self.assertEqual(self.client(code, "--threads", threads, says="spins on memory"), "702\n")

    def test_streams_that_wait_in_turn_are_none(self):
        code = """
body = b'''mov.u32 i, 0; again: ld.volatile.global.u32 v, [a]; setp.ne.u32 q, v, %d; @q bra again;
  st.volatile.global.u32 [a], %d; add.u32 i, i, 1; setp.lt.u32 q, i, 20; @q bra again;'''
for turn in range(3):
    kernel_of(body % (turn, (turn + 1) % 3))(address, new_stream())
print(cuda.cuCtxSynchronize())"""
        for threads in "12":
            self.assertEqual(self.client(code, "--threads", threads), "0\n")

    def test_a_wait_that_a_sleeping_thread_will_end_is_none(self):
        code = """
def release():
    time.sleep(0.3)
    cuda.cuCtxSetCurrent(context), cuda.cuMemsetD32Async(address, 1, c.c_size_t(1), new_stream())
threading.Thread(target=release).start()
print(wait(address), cuda.cuCtxSynchronize())"""
        for threads in "12":
            self.assertEqual(self.client(code, "--threads", threads), "0 0\n")

    def test_a_kernel_that_still_waits_does_not_hold_up_the_exit(self):
        self.client("wait(flag)")

    def test_one_thread_runs_racing_streams_in_the_order_of_submission(self):
        code = """
slow = kernel_of(b'''mov.u32 i, 0; again: add.u32 i, i, 1; st.global.u32 [a], i;
  setp.lt.u32 q, i, 3000000; @q bra again;''')
double = kernel_of(b"ld.global.u32 v, [a]; add.u32 v, v, v; st.global.u32 [a], v;")
slow(address, new_stream()), double(address, last := new_stream())
cuda.cuMemcpyDtoHAsync_v2(c.byref(value), address, c.c_size_t(4), last)
print(value.value)"""
        self.assertEqual(self.client(code, "--threads", "1"), "6000000\n")

    def test_a_fault_counts_though_the_program_never_waits(self):
        code = "wait(c.c_uint64(64))"
        self.client(code, "--check", status=1, says="is in no allocation")

    def test_a_launch_that_a_process_leaves_queued_is_a_finding(self):
        self.client("launch(); wait(flag); os._exit(0)", "--check", status=1, says="and not 1 more")

    @unittest.skipIf(PRELOAD, "the sanitizer takes the signal")
    def test_the_host_cannot_read_device_memory(self):
        code = "c.c_uint32.from_address(address.value).value"
        self.client(code, status=-signal.SIGSEGV, says="the host touched device memory")

    def test_a_library_reaches_device_memory_in_the_order_of_its_stream(self):
        code = """
cuda.ptxact_host_view.restype, seen = c.POINTER(c.c_uint32), []
@c.CFUNCTYPE(None, c.c_void_p)
def run(_):
    seen.append((cuda.ptxact_host_view(address)[0], cuda.ptxact_extent(address)))
release = c.CFUNCTYPE(None, c.c_void_p)(lambda _: seen.append("released"))
cuda.cuMemsetD32_v2(address, 7, c.c_size_t(1)), cuda.ptxact_submit(None, run, None, release)
print(cuda.cuCtxSynchronize(), seen)"""
        self.assertEqual(self.client(code), "0 [(7, 4), 'released']\n")
