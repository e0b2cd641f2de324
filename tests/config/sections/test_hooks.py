import shutil

import pytest

from tests.config.conftest import POOL


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("echo 'a b' c#d", ("a b", "c#d")),
        ("[echo, a | b, 010]", ("a | b", "010")),
        ("echo -c 'x > y; $HASHRIG_POOL' ';'", ("-c", "x > y; $HASHRIG_POOL", ";")),
    ],
)
def test_a_command_is_a_line_or_a_list(load, command, arguments):
    assert load(f"{POOL}hooks:\n  switch: {command}\n").hooks.switch == (shutil.which("echo"), *arguments)


def test_a_relative_program_is_beside_the_config(load, tmp_path):
    (tmp_path / "reboot.sh").touch(0o755)
    for name in ("./reboot.sh", "reboot.sh"):
        assert load(f"{POOL}hooks: {{stuck: {name} now}}").hooks.stuck == (str(tmp_path / "reboot.sh"), "now")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("stuck: sync && reboot", "hooks.stuck: no shell runs this"),
        ("stuck: echo x>file", "hooks.stuck: no shell runs this"),
        ("stuck: echo 'x", "no closing quotation"),
        ("stuck: []", "names no program"),
        ("parked: no-such-program-here", "hooks.parked: cannot run no-such-program-here"),
        ("parked: ./rig.yaml", "is not executable"),
        ("swich: echo", "did you mean 'switch'"),
    ],
)
def test_mistakes_are_named(refusal, line, message):
    assert message in refusal(f"{POOL}hooks:\n  {line}\n")
