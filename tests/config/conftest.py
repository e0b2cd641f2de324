from textwrap import dedent

import pytest

from hashrig.algorithm.registry import Registry
from hashrig.config import ConfigError, load_config

POOL = "pools:\n  - url: pool.invalid:3333\n    algorithm: groestl\n    user: ann\n"
"""Four lines, which a test may continue."""
REGISTRY = Registry()


@pytest.fixture
def load(tmp_path):
    def load(text):
        file = tmp_path / "rig.yaml"
        file.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return load_config(file, REGISTRY)

    return load


@pytest.fixture
def refusal(load, tmp_path):
    """The message for a bad file, without the folder's name."""

    def refusal(text):
        with pytest.raises(ConfigError) as caught:
            load(text)
        return str(caught.value).replace(str(tmp_path / "rig.yaml"), "rig.yaml")

    return refusal


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes files by name into the working folder."""
    monkeypatch.chdir(tmp_path)

    def files(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())

    return files


def refused(file):
    with pytest.raises(ConfigError) as caught:
        load_config(file, REGISTRY)
    return str(caught.value)
