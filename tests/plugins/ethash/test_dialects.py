import pytest

from hashrig.pools import Failed, LoggedIn, Nonces, Outcome, Redirect
from hashrig.testing.pool import LocalPool
from hashrig_plugins.common import ethproxy
from tests.pools.helpers import HEADER, PASSWORD, SEED, Talk, algorithm, line, running, share_of, until
from tests.support import shared_json

D1 = 0xFFFF << 208
MIX = bytes(range(32)).hex()


def version_1(extranonce="a2eea0", **keys):
    return Talk("ethstratum1", **keys).log_in([["mining.notify", "s", "EthereumStratum/1.0.0"], extranonce])


def version_2():
    talk = Talk("ethstratum2")
    talk.answer("mining.hello", {"proto": "EthereumStratum/2.0.0", "encoding": "plain", "timeout": "b4"})
    talk.answer("mining.subscribe", "s-1")
    assert talk.answer("mining.authorize", "w-1") == [LoggedIn()]
    return talk


def test_the_real_exchange_is_rebuilt():
    vector = shared_json("vectors/stratum.json")["vectors"][5]
    talk = Talk("ethstratum1", small=False).log_in(vector["subscribe_result"]["result"])
    talk.feed(line(vector["notify"]))
    (job,) = talk.jobs
    assert (job.work(0).header.hex(), job.epoch) == (vector["header_hash"], vector["epoch"])
    assert job.target == int(vector["target"], 16)
    assert talk.submit(share_of(job, vector["nonce"] - job.nonces.start)) == vector["submit"]["params"]


@pytest.mark.parametrize(("name", "epoch"), [("ethash", 50), ("etchash", 25)])
def test_the_algorithm_decides_a_seeds_epoch(name, epoch):
    talk = version_1(name=name, small=False)
    seed = "abad8f99f3918bf903c6a909d9bbc0fdfa5a2f4b9cb1196175ec825c6610126c"
    talk.call("mining.notify", ["j", seed, HEADER, True])
    talk.call("mining.notify", ["k", "12" * 32, HEADER, True])
    assert [job.epoch for job in talk.jobs] == [epoch]
    assert "seed" in talk.notices[0]


def test_an_odd_extranonce_and_a_difficulty_bind_to_the_next_job():
    talk = version_1("abc")
    talk.call("mining.notify", ["j", SEED, HEADER, False])
    talk.call("mining.set_extranonce", ["0f"])
    talk.call("mining.set_difficulty", [0.5])
    assert talk.submit(share_of(talk.jobs[0], 7)) == ["worker", "j", "0000000000007"]
    talk.call("mining.notify", ["j", SEED, HEADER, False])
    old, new = talk.jobs
    assert (old.nonces, old.target) == (Nonces(0xABC << 52, 1 << 52), D1)
    assert (new.nonces, new.target, new.clean) == (Nonces(0x0F << 56, 1 << 56), 2 * D1, True)
    assert old.identity != new.identity
    assert talk.submit(share_of(new, 7))[2] == "00000000000007"


def test_a_job_before_the_subscription_gets_its_extranonce():
    talk = Talk("ethstratum1", dialect="ethstratum1")
    talk.call("mining.notify", ["j", SEED, HEADER, True])
    assert talk.log_in([None, "ff"]).jobs[0].nonces == Nonces(0xFF << 56, 1 << 56)


def test_eth_proxy():
    talk = Talk("ethproxy", user="0xAB.rig1/ann@mail.invalid")
    login = {"id": 1, "jsonrpc": "2.0", "method": "eth_submitLogin", "worker": "rig1"}
    assert talk.sent == [{**login, "params": ["0xAB/ann@mail.invalid", PASSWORD]}]
    talk.answer("eth_submitLogin", True)
    package = ["0x" + HEADER.upper(), "0x" + SEED, "0x112e0be826d", "0x10"]
    talk.answer("eth_getWork", package)
    talk.feed(line({"id": 0, "result": package}))
    (job,) = talk.jobs
    assert (job.target, job.height) == (0x112E0BE826D, 16)
    assert sum(job.nonces) <= 2**64
    assert talk.submit(share_of(job)) == [f"0x{job.nonces.start:016x}", "0x" + HEADER, "0x" + MIX]
    talk.answer("eth_submitWork", ["0x" + "cd" * 32, *package[1:]])
    talk.answer("eth_submitWork", True)
    assert (len(talk.jobs), talk.outcomes) == (2, [Outcome("accepted")])


@pytest.mark.parametrize(
    "user",
    [
        *("ann@mail.invalid", "acct.12.rig1/x", "0xAB", "0xAB.", "0xAB/rig/name@mail.example", "0xAB+1.5"),
        *(
            "0xAB.name@mail.example",
            "0xAB/rig.1",
            "0xAB:ann@mail.example",
            "0xAB.rig+5000",
            "0xann@mail.example",
        ),
    ],
)
def test_eth_proxy_leaves_other_logins_whole(user):
    (login,) = Talk("ethproxy", user=user).sent
    assert login["params"][0] == user
    assert "worker" not in login


@pytest.mark.parametrize(
    ("user", "parts"),
    [("xel:ab.rig.1", ("xel:ab", "rig.1")), *((u, (u, "")) for u in ("ab", "ab/rig.1", "a.b@mail.example"))],
)
def test_the_split_that_other_dialects_get(user, parts):
    assert Talk(user=user).context.wallet_and_worker == parts


@pytest.mark.parametrize("by_id", [True, False])
def test_eth_proxy_polls_until_the_pool_has_pushed_and_again_when_it_stops(by_id):
    talk, intervals = Talk("ethproxy"), []
    talk.answer("eth_submitLogin", True)
    for number, asked in enumerate([True, True, False, True]):
        if asked:
            talk.conversation.probe(0)
            talk.feed(b"")
        package = [f"{number:064x}", SEED, "0xffff"]
        talk.feed(line({"id": talk.sent[-1]["id"] if asked and by_id else 0, "result": package}))
        intervals.append(talk.conversation.poll_interval)
    assert (intervals, len(talk.jobs)) == ([2, 2, None, 2], 4)


async def test_work_that_is_never_pushed_arrives_all_the_same(monkeypatch):
    monkeypatch.setattr(ethproxy, "POLL_SECONDS", 0.05)
    pool = LocalPool(algorithm("ethash"), judge=lambda *_: None)
    pool.faults.no_pushes = True
    async with pool, running(pool.url, "ethash", dialect="ethproxy", timeout=3600) as client:
        for count in (1, 2, 3):
            await until(lambda count=count: client.jobs >= count)
            pool.new_job()


def test_plain_stratum_and_its_random_start():
    talks = [Talk("ethstratum0").log_in(True) for _ in range(2)]
    for talk in talks:
        talk.call("mining.notify", ["j", "0x" + HEADER, "0x" + SEED, "0xffff"])
    job, other = (talk.jobs[0] for talk in talks)
    assert job.nonces != other.nonces
    sent = ["worker", "j", f"0x{job.nonces.start:016x}", "0x" + HEADER, "0x" + MIX]
    assert (job.target, talks[0].submit(share_of(job))) == (0xFFFF, sent)


def test_version_2():
    talk = version_2()
    assert talk.conversation.keepalive == 180
    talk.call("mining.set", {"epoch": "a", "target": "0112e0", "algo": "etchash", "extranonce": "af4"})
    talk.call("mining.notify", ["j", "493e0", HEADER, "0"])
    talk.call("mining.set", {"target": "ff"})
    talk.call("mining.notify", ["k", "493e1", HEADER, "0"])
    talk.call("mining.notify", ["l", "493e2", HEADER, "1"])
    seen = [(job.epoch, job.height, job.target, job.clean) for job in talk.jobs[1:]]
    assert seen == [(10, 300001, 0xFF, False), (10, 300002, 0xFF, True)]
    assert talk.notices == ["the pool says that it mines etchash, not ethash"]
    assert talk.submit(share_of(talk.jobs[0], 9)) == ["j", "0000000000009", "w-1"]
    assert talk.call("mining.reconnect", {"host": "b", "port": "d80", "resume": "1"}) == [Redirect("b", 3456)]
    assert talk.call("mining.bye", None) == [Failed("connect", "the pool said goodbye")]


@pytest.mark.parametrize(
    ("error", "kind", "stale"),
    [
        (None, "accepted", False),
        ({"code": 202, "message": "Stale"}, "accepted", True),
        ({"code": 406, "message": "Bad nonce"}, "rejected", False),
        ({"code": 404, "message": "Job not found"}, "rejected", True),
    ],
)
def test_version_2_verdicts(error, kind, stale):
    talk = version_2()
    talk.call("mining.notify", ["j", "1", HEADER, "1"])
    talk.submit(share_of(talk.jobs[0]))
    talk.answer("mining.submit", error=error)
    assert [(outcome.kind, outcome.stale) for outcome in talk.outcomes] == [(kind, stale)]


def test_version_2_hangs_up_on_gzip():
    hello = {"proto": "EthereumStratum/2.0.0", "encoding": "gzip"}
    assert "gzip" in Talk("ethstratum2").answer("mining.hello", hello)[0].reason
