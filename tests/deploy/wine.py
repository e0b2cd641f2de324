"""Windows 10 under Wine, with Intel's OpenCL runtime for the CPU, set up once in an ignored folder."""

import contextlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import psutil

from tests.support import ROOT, program

PREFIX = ROOT / ".tools" / "wine"
DRIVER = PREFIX / "drive_c" / "opencl"
WHEELS = ["intel-opencl-rt", "intel-cmplr-lib-rt", "tbb"]
ENVIRONMENT = {
    "WINEPREFIX": str(PREFIX),
    "WINEPATH": r"C:\opencl",
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "ucrtbase,opencl=n,b;mscoree,mshtml,winemenubuilder.exe=",
    "HOME": str(PREFIX),
    "LC_ALL": "C.UTF-8",
    "PATH": "/usr/bin:/bin",
    "CL_CONFIG_CPU_TBB_NUM_WORKERS": "2",
}


def wine(*arguments, **options):
    process = start(*arguments, **options)
    text = process.communicate("", 500)[0]
    assert process.returncode == 0, text[-4000:]
    return text


def start(*arguments, **options):
    """Under Wine, Python takes pipes as its standard streams, but no files."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [program("wine"), *map(str, arguments)]
    return subprocess.Popen(command, env=ENVIRONMENT, errors="replace", **streams, **options)


def processes(word):
    """Those of this Wine whose command line has the word."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if word in " ".join(process.cmdline()) and process.environ().get("WINEPREFIX") == str(PREFIX):
                found.append(process)
    return found


@contextlib.contextmanager
def windows():
    PREFIX.mkdir(parents=True, exist_ok=True)
    try:
        # Started by a later command, Wine's services would hold its pipes open.
        for command in ([program("wineserver"), "-p"], [program("wine"), "wineboot"]):
            subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if not (PREFIX / "complete").exists():
            _set_up()
        yield
    finally:
        subprocess.run([program("wineserver"), "-k"], env=ENVIRONMENT)


def _set_up():
    compiler = program("x86_64-w64-mingw32-gcc")
    wine("winecfg", "-v", "win10")
    DRIVER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--platform=win_amd64"]
        subprocess.run([*pip, "--dest", folder, *WHEELS], check=True)
        for wheel in Path(folder).iterdir():
            with zipfile.ZipFile(wheel) as archive:
                for name in (name for name in archive.namelist() if "/Library/bin/" in name):
                    (DRIVER / Path(name).name).write_bytes(archive.read(name))
    vendors = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"
    wine("reg", "add", vendors, "/v", r"C:\opencl\intelocl64.dll", "/t", "REG_DWORD", "/d", "0", "/f")
    library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        source = Path(__file__).with_name("process_prng.c")
        subprocess.run([compiler, "-shared", "-o", library, source, "-ladvapi32"], check=True)
    (PREFIX / "complete").touch()
