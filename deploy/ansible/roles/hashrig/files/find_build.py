"""Runs on the control machine. Finds the archive or wheel that every rig gets. One from git is built once."""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from hashrig.storage import cache_dir


def run(what: str, *command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{what}: {re.sub('://[^/ ]*@', '://', done.stderr)[-1500:]}")
    return done.stdout


def commit_of(url: str, ref: str) -> str:
    if re.fullmatch("[0-9a-f]{40}", ref):
        return ref
    listing = run("cannot read hashrig_git_url", "git", "ls-remote", "--", url, ref, f"{ref}^{{}}")
    commits = {name: commit for commit, name in map(str.split, listing.splitlines())}
    for name in (f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}", f"{ref}^{{}}", ref):
        if name in commits:
            return commits[name]
    sys.exit(f"hashrig_git_url has no tag or branch {ref!r}; a commit needs all 40 digits")


def built(url: str, ref: str) -> Path:
    commit = commit_of(url, ref)
    folder = cache_dir("wheels") / commit
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            source, wheels = Path(scratch, "source"), Path(scratch, "wheels")
            run("cannot clone hashrig_git_url", "git", "clone", "--quiet", "--", url, source)
            run(f"cannot check out {ref!r}", "git", "-C", source, "checkout", "--quiet", commit)
            pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", str(wheels)]
            run(f"cannot build {ref!r}", *pip, source)
            wheels.rename(folder)
    return next(folder.glob("*.whl"))


def describe_wheel(wheel: Path) -> dict[str, str]:
    """A build is named by its files, so a rebuilt wheel is no change, and a patched one is."""
    if not (named := re.fullmatch(r"hashrig-([\w.+!]+)-.+\.whl", wheel.name)):
        sys.exit(f"{wheel} is not a wheel of hashrig, which is named hashrig-VERSION-py3-none-any.whl")
    digest = hashlib.sha256()
    try:
        with zipfile.ZipFile(wheel) as archive:
            for name in sorted(archive.namelist()):
                if not name.endswith((".dist-info/RECORD", ".dist-info/WHEEL")):
                    digest.update(name.encode() + hashlib.sha256(archive.read(name)).digest())
    except (OSError, zipfile.BadZipFile) as error:
        sys.exit(f"cannot read {wheel}: {error}")
    return {"path": str(wheel), "version": named[1], "digest": digest.hexdigest()}


def describe_archive(archive: Path) -> dict[str, str]:
    if not (named := re.fullmatch(r"hashrig-([\w.+!]+)-linux-x86_64\.tar\.gz", archive.name)):
        sys.exit(
            f"{archive} is not hashrig's Linux archive, which is named hashrig-VERSION-linux-x86_64.tar.gz"
        )
    try:
        with archive.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        checksum = archive.with_name(f"{archive.name}.sha256")
        if checksum.exists() and digest.encode() not in checksum.read_bytes().lower():
            sys.exit(f"{archive} does not match {checksum.name}; download it again")
    except OSError as error:
        sys.exit(f"cannot read {archive}: {error}")
    return {"path": str(archive), "version": named[1], "digest": digest}


def main() -> None:
    request = json.load(sys.stdin)
    archive, wheel = request["archive"], request["wheel"]
    url, ref = request["url"].removeprefix("git+"), request["ref"]
    if sum(map(bool, (archive, wheel, url))) != 1 or bool(url) != bool(ref):
        sys.exit("give either hashrig_wheel, hashrig_archive, or hashrig_git_url and hashrig_git_ref")
    if archive:
        build = describe_archive(Path(archive).expanduser().absolute())
    else:
        build = describe_wheel(Path(wheel).expanduser().absolute() if wheel else built(url, ref))
    print(json.dumps(build | {"source": request}))


if __name__ == "__main__":
    main()
