"""Prints when the driver destroys objects that graphs own, and what it counts of a graph's memory."""

import ctypes as c
import threading

cuda = c.CDLL("libcuda.so.1")
Callback = c.CFUNCTYPE(None, c.c_void_p)
MOVE = NO_DESTRUCTOR_SYNC = 1
destroyed, may_end = threading.Event(), threading.Event()
destructor, slow_step = Callback(lambda _: destroyed.set()), Callback(lambda _: may_end.wait())


def made(call, *arguments):
    handle = c.c_void_p()
    assert call(c.byref(handle), *arguments) == 0
    return handle


def show(step, result, expected=False):
    print(f"{step}: {result}, {'destroyed' if destroyed.wait(30 if expected else 0.05) else 'alive'}")
    destroyed.clear()


def owning_graph():
    graph = made(cuda.cuGraphCreate, 0)
    made(cuda.cuGraphAddHostNode, graph, None, c.c_size_t(0), (c.c_void_p * 2)(c.cast(slow_step, c.c_void_p)))
    assert cuda.cuGraphRetainUserObject(graph, made(cuda.cuUserObjectCreate, None, destructor, 1, 1), 1, MOVE) == 0
    return graph


assert cuda.cuInit(0) == 0
made(cuda.cuCtxCreate_v2, 0, 0)
stream = made(cuda.cuStreamCreate, 1)
print("no flag:", cuda.cuUserObjectCreate(c.byref(c.c_void_p()), None, destructor, 1, 0))
thing, graph = made(cuda.cuUserObjectCreate, None, destructor, 2, NO_DESTRUCTOR_SYNC), made(cuda.cuGraphCreate, 0)
show("retain", cuda.cuUserObjectRetain(thing, 1))
show("retain in a graph", cuda.cuGraphRetainUserObject(graph, thing, 2, 0))
show("release", cuda.cuUserObjectRelease(thing, 3))
show("release one of the graph's", cuda.cuGraphReleaseUserObject(graph, thing, 1))
show("release the other", cuda.cuGraphReleaseUserObject(graph, thing, 1), True)

graph, parent = owning_graph(), made(cuda.cuGraphCreate, 0)
clone = made(cuda.cuGraphClone, graph)
show("destroy the original", cuda.cuGraphDestroy(graph))
made(cuda.cuGraphAddChildGraphNode, parent, None, c.c_size_t(0), clone)
show("destroy the clone", cuda.cuGraphDestroy(clone))
executable = made(cuda.cuGraphInstantiateWithFlags, parent, c.c_uint64(0))
show("destroy the parent", cuda.cuGraphDestroy(parent))
assert cuda.cuGraphLaunch(executable, stream) == 0
show("destroy the running executable", cuda.cuGraphExecDestroy(executable))
may_end.set()
show("wait", cuda.cuStreamSynchronize(stream), True)


def graph_memory():
    values = [c.c_uint64() for _ in range(4)]
    return [cuda.cuDeviceGetGraphMemAttribute(0, i, c.byref(each)) or each.value > 0 for i, each in enumerate(values)]


print("graph memory at first:", graph_memory())
assert cuda.cuStreamBeginCapture_v2(stream, 0) == 0
made(cuda.cuMemAllocAsync, c.c_size_t(1000), stream)
assert cuda.cuStreamEndCapture(stream, c.byref(graph)) == 0
assert cuda.cuGraphLaunch(made(cuda.cuGraphInstantiateWithFlags, graph, c.c_uint64(0)), stream) == 0
print("after a launch:", cuda.cuStreamSynchronize(stream), graph_memory())
