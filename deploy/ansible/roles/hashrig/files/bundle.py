"""Runs on the control machine. Makes the files of one rig's release.

The layers are merged here, so the rig gets only the values and secrets that apply to it, and a change to a
comment or to an overridden value restarts nothing.
"""

import base64
import hashlib
import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hashrig.algorithm.registry import Registry
from hashrig.config.document import ConfigError, Fault, KeyPath, Node, is_set, place
from hashrig.config.flattening import flatten
from hashrig.config.fleet import nameless
from hashrig.config.layers import Layers
from hashrig.config.loading import examine
from hashrig.config.reading import local_path
from hashrig.config.references import REFERENCE, RIG, Filler
from hashrig.config.values import FILE_PLACES
from hashrig.config.writing import to_yaml
from hashrig.errors import HashrigError
from hashrig.text import printable

RIGS_OWN_FILES = {("pools", "cookie_file"), ("profit", "history_file"), ("log",), ("log", "file")}
MAX_FILE_BYTES = 1 << 20
# On the control machine these describe the control machine.
MACHINE_VARIABLES = ("HOME", "HOSTNAME", "LOGNAME", "PATH", "PWD", "USER")


class Packer:
    """Gathers the variables and files that a rig's values use. An absolute file name means the rig's own."""

    def __init__(self, root: Node, environment: Mapping[str, str], rig: str) -> None:
        self._root, self._environment, self._rig = root, environment, rig
        self.variables: dict[str, str] = {}
        self.files: dict[str, bytes] = {}
        self.faults: list[Fault] = []
        self.values = self._pack(root, ())

    def _pack(self, node: Node, path: KeyPath) -> Any:
        if isinstance(node.value, list):
            return [self._pack(child, (*path, index)) for index, child in enumerate(node.value)]
        if isinstance(node.value, dict):
            return {
                key: self._pack(child, (*path, key))
                for key, child in node.value.items()
                if is_set(key, child.value)
            }
        text = str(node.value)
        if place(path) in FILE_PLACES:
            return self._file(text, node, path, place(path) not in RIGS_OWN_FILES)
        return self._references(text, node, path)

    def _references(self, text: str, node: Node, path: KeyPath) -> str:
        def packed(found: re.Match[str]) -> str:
            if found["file"]:
                return f"${{file:{self._file(found['file'], node, path)}}}"
            if (name := found["name"]) and name != RIG:
                if name not in self._environment:
                    self._refuse(path, f"the variable {name} is not in hashrig_secrets or the environment")
                elif not self._environment[name].strip() and path[-1] != "password":
                    self._refuse(path, f"the variable {name} is empty")
                else:
                    self.variables[name] = self._environment[name]
            return found[0]

        return REFERENCE.sub(packed, text)

    def _file(self, written: str, node: Node, path: KeyPath, may_send: bool = True) -> str:
        """The name by which the rig finds the file."""
        filler = Filler(Node({RIG: Node(self._rig), "file": Node(written, node.origin)}), self._environment)
        name = filler.root.text("file")
        if filler.faults or name.startswith(("/", "~")):
            return self._references(written, node, path)
        if not may_send:
            self._refuse(path, "must be an absolute path, since the rig's config folder is read-only")
            return written
        source = local_path(node.origin.file.parent if node.origin else Path(), name)
        try:
            with source.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            self._refuse(path, f"cannot read {printable(source)}: {error.strerror}")
            return written
        if len(data) > MAX_FILE_BYTES:
            self._refuse(path, "is over 1 MiB; put it on the rig, and give its absolute path")
        sent = "files/" + re.sub(r"[^\w.-]", "_", source.name, flags=re.ASCII)
        while self.files.setdefault(sent, data) != data:
            sent += "_"
        return sent

    def _refuse(self, path: KeyPath, message: str) -> None:
        self.faults.append(self._root.fault(path, message))


def pack(file: Path, secrets: Mapping[str, object]) -> Packer:
    environment = {name: value for name, value in os.environ.items() if name not in MACHINE_VARIABLES}
    for name, value in secrets.items():
        if not isinstance(value, str):
            raise HashrigError(f"hashrig_secrets: put the value of {printable(name)} in quotes")
        environment[name] = value
    merged = Layers().merged(file)
    filler = Filler(merged.root, environment)
    config, faults = examine(merged, filler, Registry())
    if faults := [*nameless(merged), *(fault for fault in faults if not fault.absent)]:
        raise ConfigError.of(faults)
    packer = Packer(merged.root, environment, filler.root.text(RIG))
    if "api" not in packer.values or (config and config.api and not config.api.listen.port):
        raise HashrigError(f"{file}: needs an api section with a fixed port, where accepted shares are seen")
    if packer.faults:
        raise ConfigError.of(packer.faults)
    return packer


def environment_file(variables: Mapping[str, str]) -> str:
    """systemd and sh read this quoting alike."""
    quoted = {name: re.sub(r'["\\$`]', r"\\\g<0>", value) for name, value in sorted(variables.items())}
    return "".join(f'{name}="{value}"\n' for name, value in quoted.items())


def unit(current: str, user: str, group: str) -> str:
    text = Path(__file__).with_name("hashrig.service").read_text()
    text = re.sub("/opt/hashrig(?=/venv)|/etc/hashrig", current, text)
    return text.replace("User=hashrig\n", f"User={user}\nGroup={group}\n")


def bundle(request: Mapping[str, Any]) -> dict[str, Any]:
    root, build = request["root"].rstrip("/"), request["build"]
    if not re.fullmatch(r"(/[\w.@+-]+)+", root):
        raise HashrigError("hashrig_root must be an absolute path of letters, digits and . _ @ + -")
    if not isinstance(request["pip_args"], list) or not isinstance(request["secrets"], dict):
        raise HashrigError("hashrig_pip_args must be a list, and hashrig_secrets a mapping")
    if request["source"] != build["source"]:
        raise HashrigError("one run installs one version; roll each out by itself, with --limit")
    config = Path(request["config"]).expanduser()
    packer, current = pack(config, request["secrets"]), f"{root}/current"
    digest = hashlib.sha256(json.dumps([build["digest"], request["pip_args"]]).encode()).hexdigest()
    version, service = f"{build['version']}-{digest[:10]}", unit(current, request["user"], request["group"])
    summary = f"# hashrig {version}\n{to_yaml(flatten(config).safe_values)}"
    texts = {
        "rig.yaml": to_yaml(packer.values),
        "secrets.env": environment_file(packer.variables),
        "hashrig.service": service,
        "run": (
            f"#!/bin/sh\nset -a\n. {current}/secrets.env\n"
            f'exec {current}/venv/bin/hashrig run {current}/rig.yaml "$@"\n'
        ),
        "summary.yaml": f"# BEGIN\n{summary}# END\n",
    }
    files = {name: text.encode() for name, text in texts.items()} | packer.files
    return {key: request[key] for key in ("group", "unit_file", "pip_args")} | {
        "root": root,
        "version": version,
        "package": Path(build["path"]).name,
        "summary": summary,
        "files": {name: base64.b64encode(data).decode() for name, data in files.items()},
    }


if __name__ == "__main__":
    try:
        print(json.dumps(bundle(json.load(sys.stdin))))
    except HashrigError as error:
        sys.exit(str(error))
