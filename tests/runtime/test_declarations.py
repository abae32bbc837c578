"""The stand-ins declare CUDA's interfaces themselves. This compares them with the headers of the first nvcc on PATH."""

import ctypes
import os
import re
import subprocess
import unittest
from pathlib import Path

from emulation import NVCC, PRELOAD, EmulationTest, needs_nvcc, nvcc_major
from harness import BUILD, SOURCE

RUNTIME = SOURCE / "runtime"
STAND_INS = BUILD / "lib/ptxact"
SOURCES = [*sorted(RUNTIME.glob("driver/*.cpp")), *sorted(RUNTIME.glob("cudart/*.cpp"))]
TEXT = "".join(path.read_text() for path in [*RUNTIME.glob("*.hpp"), *SOURCES])

PRELUDE = """
#include <type_traits>
namespace our = ptxact::runtime;
template <class T> constexpr bool is_word = std::is_pointer_v<T> || std::is_integral_v<T> || std::is_enum_v<T>;
// The same size and kind of register, and the same size behind a pointer where both sides say what is there.
template <class A, class B> constexpr bool same_value() {
  using PointeeA = std::remove_pointer_t<A>;
  using PointeeB = std::remove_pointer_t<B>;
  if constexpr (std::is_void_v<A> || std::is_void_v<B>) return std::is_same_v<A, B>;
  else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
    if constexpr (requires { sizeof(PointeeA[1]) + sizeof(PointeeB[1]); }) return same_value<PointeeA, PointeeB>();
    else return true;
  } else return sizeof(A) == sizeof(B) && is_word<A> == is_word<B> && std::is_class_v<A> == std::is_class_v<B>;
}
template <class R, class... A, class S, class... B> constexpr bool same_call(R (*)(A...), S (*)(B...)) {
  if constexpr (sizeof...(A) != sizeof...(B)) return false;
  else return same_value<R, S>() && (same_value<A, B>() && ...);
}
static_assert(!same_call((int (*)(int*)) nullptr, (int (*)(long*)) nullptr));
"""


def exported(library):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return set(re.findall(r" T ((?:__)?cu\w+)", symbols))


def unemulated(library):
    return set((RUNTIME / library / "calls.txt").read_text().partition("\nunemulated:")[2].split())


def layout_checks():
    for name, body in re.findall(r"^struct ((?:CU|cuda|dim)\w+) \{\n(.*?)^\};", TEXT, re.MULTILINE | re.DOTALL):
        yield f"sizeof(our::{name}) == sizeof({name})"
        for field in re.findall(r"(\w+)(?:\[[^]]*\])?[,;]", body):
            if not field.startswith("unused"):
                same = f"offsetof(Ours, {field}) == offsetof(Theirs, {field})"
                same += f" && sizeof(Ours::{field}) == sizeof(Theirs::{field})"
                generic = f"if constexpr (requires {{ &Ours::{field}; }}) return {same}; else return true;"
                yield f"[]<class Ours, class Theirs>(Ours*, Theirs*) {{ {generic} }}((our::{name}*)0, (::{name}*)0)"
    for name, prefix, body in re.findall(r"enum class (\w+) : int \{  // (CU\w+)\n(.*?)\};", TEXT, re.DOTALL):
        for value in re.findall(r"(\w+) = ", body):
            if nvcc_major() >= 13 or value != "host_memory_pools_supported":  # CUDA 12 lacks it.
                yield f"int(our::{name}::{value}) == {prefix}{value.upper().rstrip('_')}"
    for name, driver, runtime in re.findall(r'X\((\w+), \d+, "(\w*)", "(\w+)"', TEXT):
        yield f"int(our::Result::{name}) == cudaError{runtime}"
        if driver:
            yield f"int(our::Result::{name}) == CUDA_ERROR_{driver}"


@needs_nvcc
@unittest.skipIf(PRELOAD, "it runs little of our code")
class Declarations(EmulationTest):
    def setUp(self):
        super().setUp()
        plan = subprocess.run([NVCC, "--dryrun", "-c", "none.cu"], capture_output=True, text=True).stderr
        self.headers = Path(re.search(r'INCLUDES="-I([^"]+)"', plan)[1])
        self.cudart = STAND_INS / f"libcudart.so.{nvcc_major()}"

    def revisions(self):
        """Each call that the toolkit lists for cuGetProcAddress, with the symbol that we give for it."""
        driver = ctypes.CDLL(str(STAND_INS / "libcuda.so.1"))
        ours = exported(STAND_INS / "libcuda.so.1") - unemulated("driver")
        names = {ctypes.cast(driver[name], ctypes.c_void_p).value: name for name in sorted(ours, key=len, reverse=True)}
        listed = set(re.findall(r"\*PFN_(cu\w+)_v(\d+)\)", (self.headers / "cudaTypedefs.h").read_text()))
        for name, release in listed:
            # A call from before CUDA 11.3, which brought cuGetProcAddress, is only asked for in its last form.
            if not any(name == other and int(release) < int(later) <= 11030 for other, later in listed):
                call = ctypes.c_void_p()
                driver.cuGetProcAddress_v2(name.encode(), ctypes.byref(call), int(release), ctypes.c_uint64(0), None)
                if call.value in names:
                    yield f"PFN_{name}_v{release}", names[call.value]

    def test_calls_structures_and_constants_agree(self):
        compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-w", "-isystem", self.headers]
        theirs = "#include <cudaTypedefs.h>\n#include <cuda_runtime_api.h>\n"
        (self.folder / "theirs.cpp").write_text(theirs)
        header = subprocess.check_output([*compiler, "-E", "-P", self.folder / "theirs.cpp"], text=True)
        ours = (
            (exported(STAND_INS / "libcuda.so.1") | exported(self.cudart)) - unemulated("driver") - unemulated("cudart")
        )
        calls = ours & set(re.findall(r"\b(cu\w+) ?\(", header))
        checks = [f"same_call(our::{name}, ::{name})" for name in sorted(calls)]
        checks += [f"same_call(our::{name}, {kind}())" for kind, name in self.revisions() if f"{kind})" in header]
        checks += layout_checks()
        self.assertGreater(len(checks), 1000)

        # Our functions, as C++ ones in our namespace, and then the toolkit's.
        lines = ["#define PTXACT_API", *(f'#include "{path}"' for path in SOURCES)]
        lines += [
            theirs,
            PRELUDE,
            *(f"#undef {name}" for name in ours),
            *(f"static_assert({check});" for check in checks),
        ]
        (self.folder / "check.cpp").write_text("\n".join(lines))
        folders = [
            RUNTIME,
            RUNTIME / "include",
            BUILD / "runtime",
            SOURCE / "emulator/include",
            SOURCE / "executor/include",
        ]
        flags = [f"-DPTXACT_CUDART_MAJOR={nvcc_major()}", *(f"-I{folder}" for folder in folders)]
        self.outside(*compiler, *flags, "-fsyntax-only", "check.cpp")

    def test_errors_have_the_runtimes_texts(self):
        ours, theirs = ctypes.CDLL(str(self.cudart)), ctypes.CDLL(str(self.headers.parent / "lib/libcudart.so"))
        ours.cudaGetErrorString.restype = theirs.cudaGetErrorString.restype = ctypes.c_char_p
        for code in [0, 12345, *map(int, re.findall(r"X\(\w+, (\d+),", TEXT))]:
            self.assertEqual(ours.cudaGetErrorString(code), theirs.cudaGetErrorString(code))

    def test_no_documented_call_is_missing(self):
        text = "".join((self.headers / name).read_text() for name in ["cuda.h", "cuda_runtime_api.h"])
        documented = set(re.findall(r"^(?:extern|CUresult|__CUDA_DEP).* CUDA(?:RT)?API (cu\w+)\(", text, re.MULTILINE))
        ours = {re.sub(r"_v\d$", "", name) for name in exported(STAND_INS / "libcuda.so.1") | exported(self.cudart)}
        self.assertGreater(len(documented), 600)
        self.assertEqual({re.sub(r"_v\d$", "", name) for name in documented} - ours, set())
