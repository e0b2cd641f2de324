"""Makes a folder that holds conda-forge's Python, hashrig and its libraries, for Linux or for Windows."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PYTHON = "3.11"
# HiveOS's oldest image is Ubuntu 18.04, with glibc 2.27.
_LINUX_WHEELS = ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 28))]
# pip decides a dependency's conditions for the system that it runs on, so it would miss these.
_ONLY_ON_WINDOWS = ["colorama", "tzdata"]
_UNUSED_PACKAGES = re.compile(
    "ld_impl.*|libpython|ncurses|packaging|pip|readline|setuptools|tk|tzdata|wheel|zstd"
)
_UNUSED = ["conda-meta", "compiler_compat", "etc", "include", "libs", "man", "Scripts", "share", "Tools"]
_UNUSED_ANYWHERE = ["__pycache__", "*.a", "*.pdb", "libpython3*.so*"]
_UNUSED_MODULES = ["config-3*", "ensurepip", "idlelib", "lib2to3", "test", "tkinter", "turtledemo"]
_UNUSED_IN_LIBRARIES = ["bin", "Crypto/SelfTest", "numba/**/tests", "numpy/**/tests", "*/direct_url.json"]


def run(*command: object) -> str:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: {' '.join(map(str, command[:4]))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def make_linux(runtime: Path, given_python: Path | None = None) -> Path:
    """Returns the folder of its libraries."""
    if given_python is None:
        _fetch_python(runtime, "linux-64")
        _remove(runtime / "lib" / f"python{PYTHON}", _UNUSED_MODULES)
    elif (given_python / "bin" / "python3").exists():
        shutil.copytree(given_python, runtime, symlinks=True)
    else:
        sys.exit(f"error: {given_python} holds no bin/python3")
    python = runtime / "bin" / "python3"
    libraries = Path(run(python, "-BIc", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    _install(python, libraries, _LINUX_WHEELS, [] if given_python else ["pip"])
    _remove(runtime, ["**/__pycache__"])
    return libraries


def make_windows(runtime: Path, linux_runtime: Path) -> Path:
    """pip runs on `linux_runtime`, so that it chooses libraries for the same version of Python."""
    _fetch_python(runtime, "win-64")
    # An extension finds its DLLs beside itself, with no conda environment to put them on the path.
    for library in (runtime / "Library" / "bin").glob("*.dll"):
        if not (runtime / library.name).exists():
            library.rename(runtime / "DLLs" / library.name)
    _remove(runtime, ["Library", "bin", "lib"])
    _remove(runtime / "Lib", _UNUSED_MODULES)
    libraries = runtime / "Lib" / "site-packages"
    _install(linux_runtime / "bin" / "python3", libraries, ["win_amd64"], ["pip", *_ONLY_ON_WINDOWS])
    _remove(linux_runtime, ["**/__pycache__"])
    return libraries


def _fetch_python(runtime: Path, platform: str) -> None:
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if tool is None:
        sys.exit("error: Python is fetched with micromamba, mamba or conda; install one")
    source = ["--override-channels", "--channel", "conda-forge", "--platform", platform, f"python={PYTHON}"]
    # OpenSSL reads settings under the prefix that is written into it, and anyone could make one in /tmp.
    prefix = [] if Path(tool).name == "conda" else ["--relocate-prefix", "/opt/hashrig/runtime", "--no-pyc"]
    run(tool, "create", "--yes", "--quiet", "--prefix", runtime, *prefix, *source)
    for record in (runtime / "conda-meta").glob("*.json"):
        package = json.loads(record.read_bytes())
        if _UNUSED_PACKAGES.fullmatch(package["name"]):
            for name in package["files"]:
                (runtime / name).unlink(missing_ok=True)
        elif (licences := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
            shutil.copytree(licences, runtime / "licenses" / package["name"])
    _remove(runtime, [*_UNUSED, *(f"**/{pattern}" for pattern in _UNUSED_ANYWHERE)])
    for path in sorted(runtime.rglob("*"), reverse=True):
        if path.is_symlink() and not path.exists():
            path.unlink()
        elif not path.is_symlink() and path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def _install(python: Path, libraries: Path, platforms: list[str], more: list[str]) -> None:
    """hashrig is built from a copy, which does not ask for PoCL: that is 160 MB, and only mines on a CPU."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        for name in ("core", "plugins"):
            shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("README.md", "LICENSE"):
            shutil.copy(PROJECT / name, source)
        project = (PROJECT / "pyproject.toml").read_text()
        (source / "pyproject.toml").write_text(re.sub(r'(?m)^ *"pocl-binary-distribution.*\n', "", project))
        wheels = ["--only-binary=:all:", *(f"--platform={platform}" for platform in platforms)]
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
        run(*pip, "--target", libraries, *wheels, source, *more)
    _remove(libraries, _UNUSED_IN_LIBRARIES)


def _remove(folder: Path, patterns: Iterable[str]) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
