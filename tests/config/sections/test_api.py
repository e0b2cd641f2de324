import pytest

from hashrig.config import Endpoint
from tests.config.conftest import POOL


def test_nothing_listens_unless_asked_and_then_on_loopback(load):
    assert load(POOL).api is None
    api = load(POOL + "api: {}").api
    assert (api.listen, api.cgminer, api.claymore) == (Endpoint("127.0.0.1", 4067), None, None)
    api = load(POOL + "api: {cgminer: true, claymore: off}").api
    assert (str(api.cgminer), api.claymore) == ("127.0.0.1:4028", None)


@pytest.mark.parametrize(
    ("text", "listen", "loopback", "asked"),
    [
        ("80", "127.0.0.1:80", True, "127.0.0.1:80"),
        (":0", "127.0.0.1:0", True, "127.0.0.1:0"),
        ("LocalHost:80", "localhost:80", True, "localhost:80"),
        ('"[::1]:80"', "[::1]:80", True, "[::1]:80"),
        ("0.0.0.0", "0.0.0.0:4067", False, "shed:4067"),
        ('"[::]:80"', "[::]:80", False, "shed:80"),
        ("0.0.0.0:80\n  address: a.example", "0.0.0.0:80", False, "a.example:80"),
    ],
)
def test_addresses(load, text, listen, loopback, asked):
    api = load(f"{POOL}api:\n  token: 0123\n  listen: {text}").api
    assert (str(api.listen), api.listen.loopback, str(api.reached_at("Shed"))) == (listen, loopback, asked)
    assert api.token.get_secret_value() == "0123"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("listen: 0.0.0.0:1", "api.listen: other machines can reach this address, so api needs a token"),
        ("listen: localhost.example:1", "needs a token"),
        ("listen: http://localhost:1", "api.listen: expected a port or host:port"),
        ("listen: 70000", "api.listen: the port must be at most 65535"),
        ("listen: 127.0.0.1.4067", "api.listen: the host is not an IP address"),
        ("cgminer: 4067", "api.cgminer: has the same port as listen"),
        ("address: 0.0.0.0", "api.address: must be the rig's own name"),
        ("token: two words", "api.token: must be ASCII"),
        ('token: ""', "api.token: must be ASCII"),
    ],
)
def test_mistakes_are_named(refusal, text, expected):
    assert expected in refusal(f"{POOL}api:\n  {text}")
