"""A fleet folder, and rigs on this machine that ansible-playbook really manages."""

import grp
import http.client
import json
import os
import pwd
import re
import shlex
import subprocess
import sys
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

import yaml

from tests.deploy import service
from tests.deploy.helpers import BORROWED_LIBRARIES, DEPLOY, wait_for
from tests.support import ROOT, lacking

PASSWORD = """pw "q' $HOME `id` \\ {{ 7*7 }} %h é"""
WRITTEN_OUT = "written-out-password"


def write(file, values):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump(values, sort_keys=False))


def entry_points(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    groups = {"console_scripts": project["scripts"], **project["entry-points"]}
    return "".join(
        f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
        for group, entries in groups.items()
    )


def make_wheel(folder, version, broken=None, root=ROOT):
    """A checkout under another version number. It borrows its libraries, so a rig downloads none."""
    wheel, info = folder / f"hashrig-{version}-py3-none-any.whl", f"hashrig-{version}.dist-info"
    with zipfile.ZipFile(wheel, "w") as archive:
        for source, package in (("core", "hashrig"), ("plugins", "hashrig_plugins")):
            for path in (root / source).rglob("*"):
                name = f"{package}/{path.relative_to(root / source)}"
                if path.is_file() and "__pycache__" not in path.parts:
                    archive.writestr(
                        name, "raise SystemExit('planted')" if name == broken else path.read_bytes()
                    )
        archive.writestr("borrowed.pth", BORROWED_LIBRARIES)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: hashrig\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/entry_points.txt", entry_points(root))
        archive.writestr(f"{info}/RECORD", "")
    return wheel


class LocalRig:
    def __init__(self, name, folder, host, port):
        self.name, self.folder, self.host, self.port = name, folder, host, port
        self.root, self.token = folder / "opt", f"token-of-{name}"
        folder.mkdir()

    def ask(self, method, what):
        with closing(http.client.HTTPConnection(self.host, self.port, timeout=120)) as link:
            link.request(method, f"/api/v1/{what}", headers={"Authorization": f"Bearer {self.token}"})
            return json.load(link.getresponse())

    def status(self):
        """A busy rig answers with an error."""
        return wait_for(lambda: "error" not in (answer := self.ask("GET", "status")) and answer)

    def pid(self):
        return (self.folder / "pid").read_text()

    def deployed(self):
        """The files that the service starts from, and the version that it runs."""
        files = [*(self.root / "current").rglob("*"), self.folder / "hashrig.service"]
        found = {str(file): file.read_bytes() for file in files if file.is_file()}
        return found | {"venv": (self.root / "current" / "venv").resolve()}

    def fingerprint(self):
        """Changes with any restart, and with any write but the miner's own."""
        paths = [*self.root.glob("*"), *self.root.glob("*/*"), *self.folder.glob("[hp]*")]
        return {path: path.lstat().st_mtime_ns for path in paths}, self.deployed()


class Farm:
    def __init__(self, folder, pool, port, names, first_address=2):
        self.folder, self.fleet = folder, folder / "fleet"
        self.rigs = [
            LocalRig(name, folder / name, f"127.0.0.{number}", port)
            for number, name in enumerate(names, first_address)
        ]
        self.secrets = {"POOL_PASSWORD": PASSWORD, "UNUSED": "unused-secret"}
        self.hosts = {rig.name: {"home": str(rig.folder), "ansible_connection": "local"} for rig in self.rigs}
        self.canaries, self.resting, self.wheel = [], False, make_wheel(folder, "1.0")
        self.write_base(pool)
        (self.fleet / "secrets").mkdir()
        for rig in self.rigs:
            (self.fleet / "secrets" / rig.name).write_text(rig.token + "\n")
            self.write_rig(rig)

    def write_base(self, pool, password="${POOL_PASSWORD}", **more):
        first = {"url": pool.url, "algorithm": "sha256d", "user": "wallet.${rig}", "password": password}
        write(self.fleet / "base.yaml", {"pools": [first], "api": {"token": "${file:secrets/${rig}}"}} | more)

    def write_rig(self, rig, **more):
        own = {"extends": "../base.yaml", "rig": rig.name, "api": {"listen": f"{rig.host}:{rig.port}"}}
        write(self.fleet / "rigs" / f"{rig.name}.yaml", own | more)

    def start(self, *options, **variables):
        playbook = Path(sys.executable).with_name("ansible-playbook")
        if not playbook.exists():
            lacking("ansible-core")
        manager = shlex.join([sys.executable, service.__file__])
        settings = {
            "ansible_python_interpreter": sys.executable,
            "hashrig_become": False,
            "hashrig_wheel": str(self.wheel),
            "hashrig_pip_args": ["--no-index", "--no-compile"],
            "hashrig_root": "{{ home }}/opt",
            "hashrig_python": sys.executable,
            "hashrig_create_user": False,
            "hashrig_user": pwd.getpwuid(os.getuid()).pw_name,
            "hashrig_group": grp.getgrgid(os.getgid()).gr_name,
            "hashrig_unit_file": "{{ home }}/hashrig.service",
            "hashrig_restart_command": manager + " restart {{ home }}",
            "hashrig_stop_command": manager + " stop {{ home }}",
            "hashrig_log_command": "tail {{ home }}/log",
            "hashrig_timeout": 240,
            "hashrig_batch": 2,
            "hashrig_poll": 4,
        }
        write(self.folder / "settings.yaml", settings | variables)
        groups = {"rigs": {"hosts": self.hosts}, "canaries": {"hosts": dict.fromkeys(self.canaries)}}
        write(self.fleet / "inventory.yaml", groups)
        own = {f"ANSIBLE_{name}": str(self.folder / name) for name in ("HOME", "REMOTE_TEMP", "ASYNC_DIR")}
        own |= {"ANSIBLE_CONFIG": "ansible.cfg", "LC_ALL": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": ""}
        inputs = ["-i", self.fleet / "inventory.yaml", "-e", f"@{self.folder}/settings.yaml"]
        return subprocess.Popen(
            [playbook, "rollout.yml", *inputs, *options],
            cwd=DEPLOY / "ansible",
            env=os.environ | own | self.secrets,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def roll_out(self, *options, fails=False, **variables):
        """The output, as one line. However verbose, it holds no secret."""
        process = self.start("-vvv", *options, **variables)
        output = ""
        with process:
            for line in process.stdout:
                output += line
                self._rest(line)
        (self.folder / "output").write_text(output)
        assert bool(process.returncode) == fails, output[-8000:]
        for secret in ("token-of-", "unused-secret", "7*7", WRITTEN_OUT):
            assert secret not in output
        return re.sub(r"\s+", " ", output)

    def _rest(self, line):
        """A rig that has given its proof is paused, which leaves the processors to the others."""
        for rig in self.rigs:
            if self.resting and f"{rig.name} is mining, with" in line:
                rig.ask("POST", "pause")

    def fingerprints(self, rigs=None):
        return [rig.fingerprint() for rig in rigs or self.rigs]

    def close(self):
        for rig in self.rigs:
            service.stop(rig.folder)
