"""The stand-ins for cuBLAS and NVML, the compilers' wrappers, and that each wins over NVIDIA's own."""

import shutil
import sys
from pathlib import Path

from emulation import NVCC, PRELOAD, PROGRAMS, EmulationTest, needs_nvcc
from test_emulate import CLIENT

DEVICE_COUNT = """
extern "C" int cudaGetDeviceCount(int*);
int main() { int count = 0; return cudaGetDeviceCount(&count) != 0 || count != 1; }
"""

COMPILE_AND_LOAD = """
import ctypes, sys
cuda, nvrtc = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(sys.argv[1])
program, context, module, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void k(int* x) { *x = 1; }", None, 0, None, None)
nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=sm_90"))
nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
nvrtc.nvrtcGetCUBIN(program, cubin := ctypes.create_string_buffer(size.value))
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), cuda.cuCtxSetCurrent(context)
print(cubin.raw[:4], cuda.cuModuleLoadData(ctypes.byref(module), cubin))
"""

MAP_OFF_ITS_LINE = """
room = c.create_string_buffer(256)
place = c.c_void_p(c.addressof(room) + 64 - c.addressof(room) % 64 + 16)
size, box, step = (c.byref(c.c_uint64(each)) for each in (1024, 128, 1))
print(cuda.cuTensorMapEncodeTiled(place, 7, 1, address, size, size, box, step, 0, 0, 0, 0))
print(cuda.cuTensorMapReplaceAddress(place, address))
"""

ASK_NVML = """
import ctypes
nvml, device, name = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p(), ctypes.create_string_buffer(96)
print(nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(1, ctypes.byref(device)), end=" ")
nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))
print(nvml.nvmlDeviceGetName(device, name, 4), nvml.nvmlDeviceGetName(device, name, 96), name.value.decode())
"""


def toolkit_file(test, name):
    found = list(Path(NVCC).resolve().parents[1].glob(f"lib*/{name}"))
    if not found:
        test.skipTest(f"this toolkit has no {name}")
    return found[0]


class Card(EmulationTest):
    def test_nvidia_smi(self):
        on_ampere = {"options": ["--chip", "sm_80"]}
        self.assertRegex(
            self.emulate("nvidia-smi", "-L", **on_ampere), r"^GPU 0: ptxact sm_80 \(UUID: GPU-[-0-9a-f]{36}\)\n$"
        )
        query = ["-i", "0", "--query-gpu=compute_cap,clocks.max.sm,fan.speed", "--format=csv,noheader,nounits"]
        self.assertEqual(self.emulate("nvidia-smi", *query, **on_ampere), "8.0, 1980, [N/A]\n")
        self.emulate("nvidia-smi", "-pm", "1", status=2, says="takes -L")

    def test_a_tensor_map_need_not_be_aligned_as_on_an_h100(self):
        self.assertEqual(self.emulate(sys.executable, "-c", CLIENT + MAP_OFF_ITS_LINE), "0\n0\n")

    def test_nvml(self):
        self.assertEqual(self.emulate(sys.executable, "-c", ASK_NVML), "0 2 7 0 ptxact sm_90\n")


class Python(EmulationTest):
    def test_the_hooks_survive_a_new_pythonpath_and_keep_its_sitecustomize(self):
        (self.folder / "sitecustomize.py").write_text("print('own')")
        show = "import sys; print('_ptxact_hooks' in sys.modules)"
        self.assertEqual(self.emulate("env", f"PYTHONPATH={self.folder}", sys.executable, "-c", show), "own\nTrue\n")

    def test_an_unknown_cupy_is_refused_even_if_that_is_caught(self):
        (self.folder / "cupy").mkdir()
        (self.folder / "cupy/_version.py").write_text("__version__ = '99.0'")
        program = "try: import cupy._version\nexcept RuntimeError: pass"
        self.emulate(sys.executable, "-c", program, status=3, says="CuPy 99.0 is not a release that ptxact knows")
        (self.folder / "cupy/_version.py").write_text("__version__ = '14.2.0'")
        self.emulate(sys.executable, "-B", "-c", program, status=3, says="Install 14.3 or later")


@needs_nvcc
class Loader(EmulationTest):
    def setUp(self):
        super().setUp()
        (self.folder / "count.cpp").write_text(DEVICE_COUNT)

    def test_an_rpath_loses(self):
        runtime = toolkit_file(self, "libcudart.so")
        self.outside("c++", "count.cpp", runtime, f"-Wl,--disable-new-dtags,-rpath,{runtime.parent}")
        self.emulate("./a.out")

    def test_the_static_runtime_loses_however_it_is_named(self):
        archive = toolkit_file(self, "libcudart_static.a")
        (self.folder / "libraries").write_text(f'-lm "{archive}"')
        folder = f"-L{archive.parent}"
        spellings = [[archive], [folder, "-lcudart_static"], ["@libraries"], [folder, "-l:libcudart_static.a"]]
        for words in (
            *spellings,
            [folder, "-Wl,-l,cudart_static"],
            [f"-Wl,--library-path={archive.parent},--library=cudart_static"],
        ):
            self.build("c++", "count.cpp", *words, *(["-fsanitize=address,undefined"] if PRELOAD else []))
            self.emulate("./a.out")

    def test_clang_is_asked_for_ptx_when_it_compiles_cuda(self):
        shutil.copy("/bin/echo", self.folder / "clang++-19")
        self.assertEqual(
            self.emulate("./clang++-19", "--offload-arch=sm_90"), "--cuda-include-ptx=all --offload-arch=sm_90\n"
        )
        self.assertEqual(self.emulate("./clang++-19", "--offload-arch=gfx90a"), "--offload-arch=gfx90a\n")

    def test_nvrtc_keeps_its_ptx(self):
        nvrtc = toolkit_file(self, "libnvrtc.so")
        self.assertEqual(self.emulate(sys.executable, "-c", COMPILE_AND_LOAD, nvrtc), "b'\\x7fELF' 0\n")


class ThreadStorage(EmulationTest):
    def test_a_library_that_needs_much_still_loads(self):
        storage = (
            'thread_local char __attribute__((tls_model("initial-exec"))) big[100000]; int get() { return big[9]; }'
        )
        (self.folder / "big.cpp").write_text(storage)
        (self.folder / "main.cpp").write_text("int get(); int main(int count, char**) { return get() + count; }")
        self.outside("c++", "-shared", "-fPIC", "big.cpp", "-o", "big.so")
        self.outside("c++", "main.cpp", self.folder / "big.so")
        self.emulate("./a.out", "one", "two", status=3)


@needs_nvcc
class Cublas(EmulationTest):
    def test_routines_and_refusals(self):
        toolkit_file(self, "libcublas.so")
        self.build("nvcc", "-std=c++17", "-w", PROGRAMS / "cublas.cpp", "-lcublas", "-lcublasLt")
        for chip in "sm_61", "sm_90", "sm_100", "sm_120":
            self.assertEqual(self.emulate("./a.out", options=["--chip", chip], says="calls of cuBLAS"), "")
        self.emulate("./a.out", "unemulated", status=3, says="cublasSsyr_v2: this routine is not emulated")
        self.emulate("./a.out", "overrun", status=3, says="cublasSscal_v2: an operand takes 20 bytes")
