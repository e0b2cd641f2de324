"""Build hashrig-VERSION.tar.gz, a HiveOS custom miner that brings its own Python and libraries."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
PYTHON = "3.11"
# HiveOS's oldest image is Ubuntu 18.04, with glibc 2.27.
PLATFORMS = ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 28))]


def run(*command: object) -> str:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: {' '.join(map(str, command[:4]))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def add_runtime(runtime: Path, given: Path | None) -> None:
    if given:
        if not (given / "bin" / "python3").exists():
            sys.exit(f"error: {given} holds no bin/python3")
        shutil.copytree(given, runtime, symlinks=True)
        return
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if tool is None:
        sys.exit("error: Python is fetched with micromamba, mamba or conda; install one, or give --python")
    channel = ["--override-channels", "--channel", "conda-forge"]
    run(tool, "create", "--yes", "--quiet", "--prefix", runtime, *channel, f"python={PYTHON}")
    for unused in ("conda-meta", "include", "share", "man"):
        shutil.rmtree(runtime / unused, ignore_errors=True)


def add_libraries(package: Path, source: Path) -> None:
    """hashrig is built from a copy, since a build leaves files beside its source."""
    ask = "import sys; print(*sys.version_info[:2], sep='.')"
    python = run(package / "runtime" / "bin" / "python3", "-c", ask).strip()
    for name in ("core", "plugins"):
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, source)
    wheels = ["--only-binary=:all:", f"--python-version={python}", *(f"--platform={p}" for p in PLATFORMS)]
    run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", package / "lib", *wheels, source)
    shutil.copy(HERE / "flight_sheet.py", package / "lib")


def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry


def build(output: Path, python: Path | None) -> Path:
    # HiveOS takes what follows the last hyphen for the version.
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"].replace("-", "_")
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(shutil.copytree(HERE / "package", Path(scratch, "hashrig")))
        shutil.copy(PROJECT / "LICENSE", package)
        manifest = package / "h-manifest.conf"
        manifest.write_text(manifest.read_text().replace("@VERSION@", version))
        for script in (*package.glob("*.sh"), package / "python"):
            script.chmod(0o755)
        add_runtime(package / "runtime", python)
        add_libraries(package, Path(scratch, "source"))
        archive = Path(scratch, f"hashrig-{version}.tar.gz")
        with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
            tar.add(package, "hashrig", filter=owned_by_root)
        output.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(archive, output / archive.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("dist"), metavar="FOLDER", help="default: dist")
    parser.add_argument(
        "--python",
        type=Path,
        metavar="FOLDER",
        help="a relocatable Python 3.11 or later to pack, in place of conda-forge's",
    )
    arguments = parser.parse_args()
    if sys.platform != "linux":
        sys.exit("error: build the package on x86-64 Linux")
    print(build(arguments.output, arguments.python))


if __name__ == "__main__":
    main()
