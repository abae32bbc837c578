"""The C++ libraries that the wheel is built with: whether they are here, a private copy if not, and their licences."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple


class Library(NamedTuple):
    package: str
    """Debian's and Ubuntu's name."""
    stem: str
    """What the names of all its packages have in common."""
    header: str


LIBRARIES = [
    Library("libboost-dev", "boost", "boost/version.hpp"),
    Library("libcli11-dev", "cli11", "CLI/CLI.hpp"),
    Library("libdw-dev", "dw", "elfutils/libdw.h"),
    Library("libedit-dev", "edit", "histedit.h"),
    Library("libfmt-dev", "fmt", "fmt/format.h"),
    Library("libhwy-dev", "hwy", "hwy/highway.h"),
    Library("liblz4-dev", "lz4", "lz4.h"),
    Library("nlohmann-json3-dev", "nlohmann", "nlohmann/json.hpp"),
    Library("libpugixml-dev", "pugixml", "pugixml.hpp"),
    Library("librapidcheck-dev", "rapidcheck", "rapidcheck.h"),
    Library("libssl-dev", "ssl", "openssl/evp.h"),
    Library("libtbb-dev", "tbb", "oneapi/tbb.h"),
    Library("libxxhash-dev", "xxhash", "xxhash.h"),
    Library("libzstd-dev", "zstd", "zstd.h"),
]
# What libdw and libedit need in turn, each with a package that has its licence.
INDIRECT = {
    "elf": "libelf-dev",
    "lzma": "liblzma5",
    "bz2": "libbz2-1.0",
    "tinfo": "libtinfo6",
    "bsd": "libbsd0",
    "md": "libmd0",
}

_ELFUTILS_NOTICE = """\
libdw and libelf, of elfutils, are in this wheel under the GNU Lesser General Public License, version 3.
They are shared libraries of the system that built the wheel, in the folder ptxact.libs, where you may replace them.
Only the debugger loads them. Their source is that system's package `elfutils`, from https://sourceware.org/elfutils/.
"""

# With lists of its own and without the system's hooks, apt needs no privilege and changes nothing outside the folder.
_APT_SETTINGS = """
#clear APT::Update;
APT::Sandbox::User "root";
Dir::State::Lists "{root}/lists";
Dir::State::Status "/dev/null";
Dir::Cache "{root}";
Dir::Cache::pkgcache "pkgcache.bin";
"""


def say(message: str) -> None:
    print(f"ptxact: {message}", file=sys.stderr, flush=True)


def _output(*command: str | Path, text: str = "", folder: Path | None = None) -> str:
    return subprocess.run(command, input=text, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def _missing() -> list[str]:
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    if not shutil.which(compiler[0]) or not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise SystemExit(
            f"ptxact: building needs g++ 12 or later as `{compiler[0]}`, and Python's headers. "
            "On Debian or Ubuntu: apt-get install g++ python3-dev"
        )
    probe = "".join(f'#if !__has_include(<{header}>)\n"{package}"\n#endif\n' for package, _, header in LIBRARIES)
    flags = shlex.split(os.environ.get("CXXFLAGS", ""))
    return _output(*compiler, *flags, "-E", "-P", "-xc++", "-", text=probe).replace('"', "").split()


def _unpack(root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    (root / "lists/partial").mkdir(parents=True)
    (root / "apt.conf").write_text(_APT_SETTINGS.format(root=root))
    own = ("-qq", "-c", root / "apt.conf")
    _output("apt-get", *own, "update")
    needed = _output("apt-cache", *own, "depends", "--recurse", "--important", *(each.package for each in LIBRARIES))
    stems = "|".join([*(each.stem for each in LIBRARIES), *INDIRECT])
    _output("apt-get", *own, "download", *re.findall(rf"^(?:lib)?(?:{stems})[^\s:]*$", needed, re.M), folder=root)
    for archive in root.glob("*.deb"):
        _output("dpkg-deb", "--extract", archive, root)


def provide(root: Path) -> Path:
    """Makes the libraries known to the tools that this process starts, and returns their prefix."""
    missing = _missing()
    if not missing:
        return Path("/usr")
    lack = f"this machine lacks {' '.join(missing)}"
    advice = "Install those packages, or your system's equivalents, and run pip again."
    if not shutil.which("apt-get"):
        raise SystemExit(f"ptxact: {lack}. {advice}")
    say(f"{lack}, so the libraries are unpacked into {root} for this build")
    try:
        _unpack(root)
    except subprocess.CalledProcessError:
        raise SystemExit(f"ptxact: {lack}, and apt could not fetch them. {advice}") from None
    prefix, triplet = root / "usr", f"{platform.machine()}-linux-gnu"
    for name, folder in [
        ("CMAKE_PREFIX_PATH", prefix),
        ("LD_LIBRARY_PATH", prefix / "lib" / triplet),
        ("CPLUS_INCLUDE_PATH", prefix / "include" / triplet),
    ]:
        os.environ[name] = os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
    return prefix


def copy_licences(prefix: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    texts = {each.stem: prefix / "share/doc" / each.package / "copyright" for each in LIBRARIES}
    texts |= {stem: prefix / "share/doc" / package / "copyright" for stem, package in INDIRECT.items()}
    # Debian's notices for Highway, oneTBB, OpenSSL and elfutils refer to these texts.
    texts |= {name: Path("/usr/share/common-licenses", name) for name in ("Apache-2.0", "LGPL-3", "GPL-3")}
    (folder / "elfutils-notice.txt").write_text(_ELFUTILS_NOTICE)
    for name, text in texts.items():
        if text.exists():
            shutil.copyfile(text, folder / f"{name}.txt")
        else:
            say(f"warning: there is no {text}. Add that licence to the wheel before you pass it on")
