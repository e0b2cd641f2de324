"""The plugin tutorials run, and the reference is whole."""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest

import hashrig.algorithm as contract
from hashrig.devices.runtime.planning import PRELUDE
from hashrig_plugins import common
from tests.support import ROOT, hashrig
from tests.testing.conformance.packages import succeeds

REFERENCE = (ROOT / "docs" / "plugin-reference.md").read_text()

SHOW_SETTING = """
import hashlib
from pathlib import Path
from hashrig.algorithm.registry import Registry
from hashrig.config import load_config
from hashrig.testing.conformance import LoadedKernel

settings = load_config(Path("rig.yaml"), Registry()).algorithms["mycoin"]
with LoadedKernel(Registry().algorithm("mycoin", settings)) as kernel:
    data = kernel.work.header + bytes(4)
    for _ in range(3):
        data = hashlib.sha3_256(data).digest()
    assert kernel.search(kernel.work, 0, 1, int.from_bytes(data, "little")) == [0]
    assert kernel.digest(kernel.work, 0).value == int.from_bytes(data, "little")
"""


def follow(page, name, generated, tmp_path, monkeypatch):
    """Write a tutorial's files and run its commands, and return their output."""
    monkeypatch.chdir(tmp_path)
    manual, output = (ROOT / "docs" / page).read_text(), ""
    for file, text in re.findall(r"(?:^`(\S+)`:\n\n)?^```\w+\n(.*?)^```", manual, re.MULTILINE | re.DOTALL):
        if file:
            (tmp_path / file).write_text(text)
        for program, *arguments in map(shlex.split, [] if file else text.splitlines()):
            if program == "hashrig":
                result = succeeds(*arguments)
                output += result.stdout + result.stderr
            else:  # An editable install, kept out of this environment: pip's metadata beside the source.
                assert (program, *arguments) == ("pip", "install", "-e", f"./{name}")
                [built] = (generated / "site").glob("*.dist-info")
                metadata = shutil.copytree(built, tmp_path / name / built.name.replace("mycoin", name))
                for part in metadata / "METADATA", metadata / "entry_points.txt":
                    part.write_text(part.read_text().replace("mycoin", name))
                monkeypatch.setenv("PYTHONPATH", str(tmp_path / name))
    return output


def test_the_tutorial_with_a_dialect(generated, tmp_path, monkeypatch):
    output = follow("plugin-dialect.md", "matcoin", generated, tmp_path, monkeypatch)
    assert " passed, 0 failed" in output
    assert "the demo worked" in output


def test_the_tutorial(generated, tmp_path, monkeypatch):
    output = follow("plugins.md", "mycoin", generated, tmp_path, monkeypatch)
    assert output.count(" passed, 0 failed") == 2
    assert "the demo worked" in output

    subprocess.run([sys.executable, "-c", SHOW_SETTING], check=True)
    rig = tmp_path / "rig.yaml"
    good = rig.read_text()
    for wrong, complaint in ("passes: 9", r"passes.*\b8\b"), ("pases: 3", "pases"):
        rig.write_text(good.replace("passes: 3", wrong))
        result = hashrig("config", "check", rig)
        assert result.returncode
        assert re.search(complaint, result.stdout + result.stderr)


RECORDS = [record for record in vars(contract).values() if hasattr(record, "__dataclass_fields__")]


@pytest.mark.parametrize(
    "names",
    [
        contract.__all__,
        [field.name for record in RECORDS for field in fields(record)],
        common.__all__,
        [file.name for file in (ROOT / "plugins" / "common").glob("*.cl")],
        re.findall(r"^(?:#define|INLINE \w+) ([a-zA-Z]\w+)", PRELUDE, re.MULTILINE),
    ],
    ids=["contract", "fields", "common", "includes", "prelude"],
)
def test_the_reference_names_everything(names):
    code = " ".join(re.findall(r"`([^`]+)`", REFERENCE))
    assert names
    assert [name for name in names if not re.search(rf"\b{name}\b", code)] == []
