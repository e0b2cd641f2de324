"""Build hashrig's archives, each with its own Python and a checksum. It needs x86-64 Linux and micromamba."""

import argparse
import hashlib
import shutil
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

import runtimes
from runtimes import PROJECT

HERE = Path(__file__).resolve().parent
HIVEOS = HERE.parent / "hiveos"
KINDS = ("linux", "windows", "hiveos")
VERSION: str = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]


def build(kinds: Collection[str], output: Path, given_python: Path | None = None) -> Iterator[Path]:
    if sys.platform != "linux":
        sys.exit("error: build the archives on x86-64 Linux")
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output, prefix=".building-") as name:
        scratch = Path(name).resolve()
        linux = _with_manual(scratch / "linux")
        shutil.copytree(HERE / "linux", linux, dirs_exist_ok=True)
        libraries = runtimes.make_linux(linux / "runtime", given_python)
        if "linux" in kinds:
            yield _publish(_tar(linux, f"hashrig-{VERSION}", f"hashrig-{VERSION}-linux-x86_64"), output)
        if "windows" in kinds:
            yield _publish(_windows(scratch / f"hashrig-{VERSION}", linux / "runtime"), output)
        if "hiveos" in kinds:
            yield _publish(_hiveos(linux, libraries), output)


def _with_manual(folder: Path) -> Path:
    shutil.copytree(PROJECT / "docs", folder / "docs")
    for name in ("README.md", "LICENSE", "config.example.yaml"):
        shutil.copy(PROJECT / name, folder)
    return folder


def _windows(folder: Path, linux_runtime: Path) -> Path:
    libraries = runtimes.make_windows(_with_manual(folder) / "runtime", linux_runtime)
    (folder / "start.bat").write_text((HERE / "windows" / "start.bat").read_text(), newline="\r\n")
    # pip's own launcher, followed by the Python to start and a zip file for it to run.
    launcher = (libraries / "pip" / "_vendor" / "distlib" / "t64.exe").read_bytes()
    script = folder.parent / "script.zip"
    with zipfile.ZipFile(script, "w") as archive:
        archive.write(HERE / "windows" / "launch.py", "__main__.py")
    python = b"#!<launcher_dir>\\runtime\\python.exe -I -X utf8\r\n"
    (folder / "hashrig.exe").write_bytes(launcher + python + script.read_bytes())
    return Path(shutil.make_archive(f"{folder}-windows-x86_64", "zip", folder.parent, folder.name))


def _hiveos(linux: Path, libraries: Path) -> Path:
    """The Linux folder becomes a custom miner. HiveOS takes what follows the last hyphen for the version."""
    version, manifest = VERSION.replace("-", "_"), linux / "h-manifest.conf"
    shutil.copytree(HIVEOS / "package", linux, dirs_exist_ok=True)
    shutil.copy(HIVEOS / "flight_sheet.py", libraries)
    manifest.write_text(manifest.read_text().replace("@VERSION@", version))
    (linux / "start.sh").unlink()
    return _tar(linux, "hashrig", f"hashrig-{version}")


def _tar(folder: Path, folder_name: str, name: str) -> Path:
    def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
        entry.mode = 0o755 if entry.mode & 0o100 or entry.name.endswith(".sh") else 0o644
        return entry

    with tarfile.open(archive := folder.parent / f"{name}.tar.gz", "w:gz", compresslevel=6) as tar:
        tar.add(folder, folder_name, filter=owned_by_root)
    return archive


def _publish(archive: Path, output: Path) -> Path:
    """The checksum is in the form that `sha256sum --check` reads."""
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    (output / f"{archive.name}.sha256").write_text(f"{digest}  {archive.name}\n")
    return archive.replace(output / archive.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=KINDS, action="append", help="may be repeated; default: all")
    parser.add_argument("--output", type=Path, default=Path("dist"), metavar="FOLDER", help="default: dist")
    arguments = parser.parse_args()
    for archive in build(arguments.only or KINDS, arguments.output):
        print(archive, flush=True)


if __name__ == "__main__":
    main()
