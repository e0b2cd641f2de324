import pickle
from hashlib import sha256
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.pools import Failed, LoggedIn, Outcome, Redirect
from hashrig.pools.protocol import limits
from tests.pools.helpers import PASSWORD, SUBSCRIBED, Talk, line, notify, share_of
from tests.support import shared_json

D1 = 0xFFFF << 208


def with_job(**keys):
    talk = Talk(**keys).log_in()
    talk.call("mining.notify", notify())
    return talk


def grant(talk, mask="1fffe000"):
    talk.answer("mining.configure", {"version-rolling": True, "version-rolling.mask": mask})


def sha256d(data):
    return sha256(sha256(data).digest()).digest()


@pytest.mark.parametrize("index", range(5))
def test_real_exchanges_are_rebuilt(index):
    vector = shared_json("vectors/stratum.json")["vectors"][index]
    talk = Talk(name=vector["algorithm"])
    if vector["version_mask"]:
        grant(talk, vector["version_mask"])
    talk.log_in(vector["subscribe_result"]["result"])
    if vector["difficulty"]:
        talk.call("mining.set_difficulty", [vector["difficulty"]])
    talk.feed(line(vector["notify"]))
    (job,), sent = talk.jobs, vector["submit"]["params"]
    later = int(sent[3], 16) - int(vector["notify"]["params"][7], 16)
    roll = int(sent[2], 16) + (later << 4 * len(sent[2]))
    share = share_of(job, int(sent[4], 16), roll, int(sent[5], 16) >> 13 if sent[5:] else 0)
    assert (share.work.header + share.nonce.to_bytes(4, "little")).hex() == vector["header"]
    assert talk.submit(share) == sent
    if vector["difficulty"]:
        assert job.target == int(vector["target"], 16)


def test_the_example_from_the_original_description():
    talk = Talk().log_in()
    params = notify(
        prevhash="4d16b6f85af6e2198f44ae2a6de67f78487ae5611b77c6c0440b921e00000000",
        coinb1="0100000001" + "00" * 32 + "ffffffff20020862062f503253482f04b8864e5008",
        coinb2="072f736c7573682f000000000100f2052a010000001976a914"
        "d23fcdf86f7e756a64a7a9688ef9903327048ed988ac00000000",
        version="00000002",
        nbits="1c2ac4af",
        ntime="504e86ed",
    )
    talk.call("mining.notify", params)
    (job,) = talk.jobs
    digest = sha256d(job.work(1).header + (0xB2957C02).to_bytes(4, "little"))
    assert digest[::-1].hex() == "000000002076870fe65a2b6eeed84fa892c0db924f1482243a6247d931dcab32"
    assert job.target == D1
    assert pickle.loads(pickle.dumps(job)) == job


@pytest.mark.parametrize(
    ("keys", "multiplier", "once"),
    [
        ({"name": "groestl"}, 256, True),
        ({"name": "diamond"}, 256, False),
        ({"name": "neoscrypt"}, 65536, False),
        ({"name": "scrypt"}, 65536, False),
        ({"name": "myr-groestl"}, 1, False),
        ({"name": "groestl", "difficulty_multiplier": 4096, "coinbase_hash": "sha256d"}, 4096, False),
    ],
)
def test_multiplier_and_coinbase_hash(keys, multiplier, once):
    (job,) = with_job(**keys).jobs
    coinbase = bytes.fromhex("0131080000020000000002")
    assert job.target == D1 * multiplier
    assert job.work(0).header[36:68] == (sha256(coinbase).digest() if once else sha256d(coinbase))


@pytest.mark.parametrize(
    ("text", "target"),
    [("0.0002", D1 * 5000), ("1e-3", D1 * 1000), ('"512"', D1 // 512), ("1e-300", 2**256 - 1)],
)
def test_a_difficulty_binds_only_to_later_jobs(text, target):
    talk = with_job()
    talk.call("mining.set_difficulty", [1])
    assert talk.feed(b'{"method":"mining.set_difficulty","params":[%s]}\n' % text.encode()) == []
    talk.call("mining.notify", notify("2"))
    assert [job.target for job in talk.jobs] == [D1, target]


@pytest.mark.parametrize("text", ["0", "null", "-1", "NaN", "1e+300", '"1e999999999"', '"soon"'])
def test_a_senseless_difficulty_is_named_and_ignored(text):
    talk = Talk().log_in()
    talk.call("mining.set_difficulty", [4])
    talk.feed(b'{"method":"mining.set_difficulty","params":[%s]}\n' % text.encode())
    talk.call("mining.notify", notify())
    assert talk.notices[0].lower() == f"ignored the difficulty {text.strip(chr(34)).lower()}; it stays 4"
    assert talk.jobs[0].target == D1 // 4


@pytest.mark.parametrize(("difficulty", "targets"), [(8, [D1, D1 // 8]), (0.5, [D1])])
def test_a_first_difficulty_that_comes_late_applies_at_once_if_harder(difficulty, targets):
    talk = with_job()
    talk.call("mining.set_difficulty", [difficulty])
    talk.call("mining.set_difficulty", [64])
    assert [job.target for job in talk.jobs] == targets
    assert len({job.identity for job in talk.jobs}) == 1


def test_a_job_before_the_subscription_gets_its_extranonce():
    talk = Talk()
    assert talk.call("mining.notify", notify()) == []
    assert talk.log_in().jobs == with_job().jobs


def test_a_repeated_job_id_after_set_extranonce_is_new_work():
    talk = with_job()
    assert talk.call("mining.set_extranonce", ["beef", "3"]) == []
    assert talk.submit(share_of(talk.jobs[0], roll=5))[2] == "00000005"
    talk.call("mining.notify", notify(clean=False))
    talk.call("mining.notify", notify(clean=False))
    old, new, again = talk.jobs
    assert old.identity != new.identity == again.identity
    assert (new.clean, again.clean) == (True, False)
    assert talk.submit(share_of(new, roll=5))[2] == "000005"


@pytest.mark.parametrize("size", range(17))
def test_every_extranonce2_size(size):
    talk = Talk().log_in([[], "aa", size])
    talk.call("mining.notify", notify())
    (job,) = talk.jobs
    assert talk.submit(share_of(job))[2:4] == ["00" * size, "60000000"]
    last_time = 0x60000000 + (1200 if size < 3 else 0)
    assert talk.submit(share_of(job, roll=job.rolls - 1))[2:4] == ["ff" * size, f"{last_time:08x}"]
    assert len({job.work(roll) for roll in range(300)}) == 300


@given(mask=st.integers(0, 2**32 - 1), version=st.integers(0, 2**32 - 1), index=st.integers(0, 2**16))
def test_the_pool_rebuilds_the_rolled_version(mask, version, index):
    talk = Talk()
    grant(talk, f"{mask:08x}")
    talk.log_in().call("mining.notify", notify(version=f"{version:08x}"))
    (job,) = talk.jobs
    share = share_of(job, version=index % job.versions)
    rolled, bits = int.from_bytes(share.work.header[:4], "little"), int(talk.submit(share)[5], 16)
    assert rolled == (version & ~mask) | (bits & mask)
    assert (rolled ^ version) & ~0x1FFFE000 == 0
    assert len({job.work(0, v) for v in range(min(job.versions, 16))}) == min(job.versions, 16)


def test_a_new_version_mask_applies_at_once():
    talk = with_job()
    assert len(talk.submit(share_of(talk.jobs[0]))) == 5
    grant(talk)
    talk.call("mining.set_version_mask", ["00006000"])
    assert [job.versions for job in talk.jobs] == [1, 65536, 4]
    assert talk.submit(share_of(talk.jobs[1], version=3))[5] == "00006000"
    assert talk.submit(share_of(talk.jobs[1], version=4)).kind == "dropped"


def test_optional_requests_follow_the_config():
    def methods(talk):
        return [message["method"].removeprefix("mining.") for message in talk.log_in().sent]

    assert methods(Talk(version_rolling=False)) == methods(Talk(name="groestl")) == ["subscribe", "authorize"]
    talk = Talk(extranonce_subscribe=True, suggest_difficulty=8)
    assert methods(talk) == [
        "configure",
        "subscribe",
        "extranonce.subscribe",
        "authorize",
        "suggest_difficulty",
    ]
    assert talk.request("mining.suggest_difficulty")["params"] == [8]
    assert talk.request("mining.authorize")["params"] == ["worker", PASSWORD]


@pytest.mark.parametrize(
    ("members", "reason", "stale"),
    [
        ({"error": [21, "job not found"]}, "job not found (code 21)", True),
        ({"error": [23, "low difficulty", None]}, "low difficulty (code 23)", False),
        ({"result": False, "error": [21, "Invalid job id", None]}, "Invalid job id (code 21)", True),
        ({"result": False, "error": [21, "Duplicate share", None]}, "Duplicate share (code 21)", False),
        ({"error": {"code": -1, "message": "Stale share"}}, "Stale share (code -1)", True),
        ({"error": {"code": 21}}, "error code 21", True),
        ({"error": "go away"}, "go away", False),
        ({"result": False}, "no reason given", False),
        ({"result": "false"}, "no reason given", False),
        ({"result": False, "reject-reason": "Above target"}, "Above target", False),
        ({"id": None, "result": [], "error": True}, "no reason given", False),
    ],
)
def test_every_shape_of_rejection(members, reason, stale):
    talk = with_job()
    talk.submit(share_of(talk.jobs[0]))
    talk.answer("mining.submit", **members)
    assert talk.outcomes == [Outcome("rejected", reason, stale=stale)]


def test_replies_are_matched_by_id_and_never_mistaken_for_requests():
    talk = with_job()
    first, second = (talk.conversation.submit(share_of(talk.jobs[0], nonce)) for nonce in (1, 2))
    assert talk.call("client.get_stats", [], first) == []
    assert talk.sent[-1] == {"id": first, "result": None, "error": [20, "unknown method", None]}
    replies = [
        {"id": str(second), "result": True},
        {"id": first, "result": False},
        {"id": first, "result": True},
    ]
    verdicts = talk.feed(b"".join(map(line, replies)))
    assert [(v.ticket, v.outcome.kind) for v in verdicts] == [(second, "accepted"), (first, "rejected")]


def test_requests_from_the_pool():
    talk = with_job()
    talk.call("mining.ping", [], 0)
    talk.call("client.get_version", [], "v")
    talk.call("mining.unheard_of", [])
    assert [(m["id"], m["result"]) for m in talk.sent[-2:]] == [(0, "pong"), ("v", talk.context.agent)]
    talk.call("client.show_message", [f"\x1b[2Jhi\n{PASSWORD}"])
    assert talk.notices == ["the pool says: \\x1b[2Jhi\\n***"]


@pytest.mark.parametrize(
    ("params", "redirect"),
    [
        ([], Redirect()),
        (None, Redirect()),
        (["a.invalid", "4444", "2"], Redirect("a.invalid", 4444, 2)),
        (["", 4444, -5], Redirect(None, 4444)),
    ],
)
def test_reconnect(params, redirect):
    assert Talk().call("client.reconnect", params) == [redirect]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"prevhash": "zz" * 32}, "prevhash is not hex"),
        ({"coinb1": "abc"}, "coinb1 has an odd number"),
        ({"coinb2": "ab cd"}, "coinb2 is not hex"),
        ({"ntime": "6000"}, "ntime has 4 hex digits"),
        ({"branches": ["00" * 32] * 33}, "33 merkle branches are more than 32"),
        ({"branches": None}, "merkle branch is not a list"),
        ({"id": "j" * 257}, "job id"),
    ],
)
def test_a_bad_job_is_named_and_the_next_one_taken(changes, named):
    talk = Talk().log_in()
    talk.call("mining.notify", notify(**changes))
    talk.call("mining.notify", notify("good"))
    assert named in talk.notices[0]
    assert [job.id for job in talk.jobs] == ["good"]


@given(st.lists(st.integers(0, 600)))
def test_messages_may_be_split_or_joined_anywhere(cuts):
    data = (
        line({"id": 2, "result": SUBSCRIBED})
        + b"\r\n\n  \n"
        + '{"id":3,"result":true,"note":"é"}\r\n'.encode()
        + line({"method": "mining.notify", "params": notify()})
    )
    talk, edges = Talk(), [0, *sorted(cuts), len(data) + 600]
    for start, end in pairwise(edges):
        talk.feed(data[start:end])
    assert talk.events == with_job().events
    assert LoggedIn() in talk.events


def test_limits_end_the_connection():
    assert Talk().feed(b" " * limits.LINE_BYTES) == []
    too_long = Failed("dialect", "the pool sent a line longer than 256 KiB")
    assert Talk().feed(b"[" * (limits.LINE_BYTES + 1)) == [too_long]
    assert "20 lines that are not JSON" in Talk().feed((b"[" * 50_000 + b"\n") * 20)[-1].reason
    assert "from 0 to 16" in Talk().answer("mining.subscribe", [[], "00", 17])[-1].reason


@pytest.mark.parametrize(
    ("password", "echo", "shown"),
    [
        ("pa\"ss'\\wörd", ["pa\"ss'\\wörd"], "['***']"),
        ('pa"ssé', 'got {"p": "pa\\"ss\\u00e9"}', 'got {"p": "***"}'),
        ("Secret", "." * 295 + "SECRET", "." * 295 + "***"),
        ("ab", "table ab", "table ***"),
        ("x", "0 x 1", "0 x 1"),
    ],
)
def test_an_echoed_password_is_hidden(password, echo, shown):
    context = Talk(password=password).context
    assert context.clean(echo) == shown
