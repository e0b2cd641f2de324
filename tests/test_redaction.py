import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config import config_from_values
from hashrig.pools import Context
from hashrig.redaction import Secrets
from tests.config.conftest import REGISTRY

MESSAGES = [
    "cannot connect to 127.0.0.1:3333: Connection refused",
    "the pool refused the login: wrong password for this worker",
    "job 1 of 10 has difficulty 0.1, and a test of the latest miner took 1234 ms",
    'mining.subscribe was answered with: {"id": "1", "password": null, "error": [21, "Job not found"]}',
    "unknown key; did you mean timeout?",
    "1",
    "this pool mines groestl; bypass is not working on 5123456",
]
COMMON = ["1", "0", "10", "21", "1234", "3333", "a", "X", ".", " ", "password", "Password", "pass", "test"]
COMMON += ["miner", "worker", "pool", "the", "groestl"]


def cleaners(password):
    """The pools' and the monitor's."""
    pool = {"url": "127.0.0.1:3333", "algorithm": "groestl", "user": "ann.rig", "password": password}
    config, secrets = config_from_values({"pools": [pool]}, REGISTRY), Secrets()
    secrets.learn(config)
    return Context(config.pools[0], REGISTRY.algorithm("groestl")).clean, secrets.clean


@pytest.mark.parametrize("password", [*COMMON, "king", "123456"])
def test_a_common_password_garbles_no_message(password):
    for clean in cleaners(password):
        assert list(map(clean, MESSAGES)) == MESSAGES


@pytest.mark.parametrize(
    "password", [*(word for word in COMMON if word.isalnum()), "king", "123456", "hunter2"]
)
def test_any_password_is_hidden_where_it_stands_as_one(password):
    echoes = ["bad password {}", "password: {}.", "pwd={}&x", 'sent {{"pass": "{}"}}', "got '{}'", "u:{}@h"]
    in_pools, in_monitor = cleaners(password)
    for echo in echoes:
        assert in_pools(echo.format(password)) == in_monitor(echo.format(password)) == echo.format("***")
    for echo in ['["ann.rig","{}"]', "ann.rig:{} is unknown", "no ann.rig / {}"]:
        assert in_pools(echo.format(password)) == echo.format("***")


@given(
    st.from_regex(r"[a-z]{3}[0-9!%+/]{2}[!-~]{0,9}", fullmatch=True), st.text(max_size=5), st.text(max_size=5)
)
def test_an_uncommon_password_is_hidden_wherever_it_stands(password, before, after):
    for clean in cleaners(password):
        assert password not in clean(before + password + after)
