"""Each side of Pearl's dialect, against messages written out by hand."""

import base64
import gzip
from dataclasses import replace

import pytest

from hashrig.algorithm import Work
from hashrig.pools import Failed, LoggedIn
from hashrig.testing.pool import LocalPool
from hashrig_plugins.pearlhash.checker import check
from hashrig_plugins.pearlhash.tile import TILE
from tests.plugins.dialect_checks import assert_survives_damage
from tests.pools.dialects.test_fuzz import COMMON, call
from tests.pools.helpers import DIALECTS, PASSWORD, Talk, share_of
from tests.testing.pool.wire import connect

HEADER = (
    "00000020421b386159fae1f0501897dff9f5a1f3f13005dc87203842937f6ea351cd08c3"
    "e32fd0bd6b78c5077c69a45afa546d64d11f0a383a0b569653aa23454166ba311a09b86a88910018"
)
JOB = {
    "job_id": "00000000_2097152",
    "header": HEADER,
    "target": "00000000000007fff8".ljust(64, "0"),
    "height": 119365,
    "cert_version": 3,
}
SESSION = [{"id": 1, "error": None, "result": True, "type": "v2"}, call("mining.notify", JOB), *COMMON]


def start(**keys):
    return Talk("pearl-stratum", "pearlhash", **keys)


def logged_in(**members):
    talk = start(user="prl1abc.rig", password="x")
    assert talk.answer("mining.authorize", True, **members) == [LoggedIn()]
    return talk


def test_the_login_comes_first_and_a_job_is_used_as_sent():
    talk = logged_in()
    login = {"wallet": "prl1abc", "worker": "rig", "agent": talk.context.agent, "type": "v2"}
    assert talk.sent == [{"id": 1, "method": "mining.authorize", "params": login}]
    talk.call("mining.notify", JOB | {"diff": 1})
    talk.call("mining.set_difficulty", [2**30])
    (job,) = talk.jobs
    assert job.work(0) == Work(bytes.fromhex(HEADER), 0, 119365)
    assert (job.target, job.difficulty, job.nonces) == (0xFFFF << 187, 2**21, (0, 2**64))
    assert not talk.notices


def test_a_password_is_sent_only_if_there_is_one():
    params = start(user="prl1abc/rig").sent[0]["params"]
    assert (params["wallet"], params["worker"], params["password"]) == ("prl1abc/rig", "", PASSWORD)


def test_after_a_hang_up_it_logs_in_without_offering_gzip():
    talk = start()
    assert talk.conversation.sent_extras
    plain = DIALECTS["pearl-stratum"].conversation(replace(talk.context, extras=False))
    plain.start()
    assert b'"type"' not in plain.output()
    assert not plain.sent_extras


@pytest.mark.parametrize(
    ("members", "unpack"), [({}, bytes), ({"type": "plain"}, bytes), ({"type": "v2"}, gzip.decompress)]
)
def test_a_proof_is_gzipped_only_if_the_pool_agreed(members, unpack):
    talk = logged_in(**members)
    talk.call("mining.notify", JOB)
    params = talk.submit(share := share_of(talk.jobs[0]))
    assert unpack(base64.b64decode(params.pop("plain_proof"), validate=True)) == share.digest.extra
    assert params == {"wallet": "prl1abc", "worker": "rig", "job_id": JOB["job_id"]}


@pytest.mark.parametrize("error", [{"code": 23, "msg": "Low"}, {"code": 23, "message": "Low"}, [23, "Low"]])
def test_each_pools_form_of_a_rejection_is_read(error):
    talk = logged_in()
    talk.call("mining.notify", JOB)
    talk.submit(share_of(talk.jobs[0]))
    talk.answer("mining.submit", error=error)
    assert [(outcome.kind, outcome.reason) for outcome in talk.outcomes] == [("rejected", "Low (code 23)")]


def test_only_a_new_block_makes_earlier_jobs_stale():
    talk = logged_in()
    for header in HEADER, HEADER[:72] + "00" * 40, "00" * 76:
        talk.call("mining.notify", JOB | {"header": header})
    assert [job.clean for job in talk.jobs] == [True, False, True]


@pytest.mark.parametrize("version", [2, 4, "4", "fp8"])
def test_another_version_is_refused_whatever_else_its_job_holds(version):
    (event,) = logged_in().call("mining.notify", {"cert_version": version, "header": "00" * 108})
    assert isinstance(event, Failed)
    assert event.stage == "job"
    assert f"certificate version {version}, and hashrig mines only version 3" in event.reason


def test_a_job_that_states_no_version_or_height_is_mined():
    talk = logged_in()
    talk.call("mining.notify", {name: JOB[name] for name in ("job_id", "header", "target")})
    talk.call("mining.notify", JOB | {"cert_version": "3"})
    talk.call("mining.notify", JOB | {"cert_version": None, "height": None})
    assert len(talk.jobs) == 3


@pytest.mark.parametrize(
    ("params", "complaint"),
    [
        (list(JOB.values()), "params is not an object"),
        (JOB | {"header": HEADER + "00000000"}, "the header has 160 hex digits, not 152"),
        (JOB | {"header": None}, "the header is not hex"),
        (JOB | {"target": "1a07fff8"}, "the target has 8 hex digits, not 64"),
        (JOB | {"target": "0" * 64}, "the target is zero"),
        (JOB | {"height": -1}, "the height is not a whole number"),
        (JOB | {"job_id": None}, "the job id is not text"),
    ],
)
def test_a_malformed_job_is_named_and_the_next_one_is_mined(params, complaint):
    talk = logged_in()
    talk.call("mining.notify", params)
    talk.call("mining.notify", JOB)
    (notice,) = talk.notices
    assert complaint in notice
    assert [job.clean for job in talk.jobs] == [True]


def test_damaged_sessions_give_sound_jobs_or_none():
    assert_survives_damage(start, SESSION)


@pytest.mark.parametrize(("offer", "pack"), [({}, bytes), ({"type": "v2"}, gzip.compress)])
async def test_the_local_pool_verifies_proofs(offer, pack):
    target = 2**255 // (32 * 2048)
    async with LocalPool("pearlhash", target=target) as pool, connect(pool) as wire:
        assert (await wire.call("mining.authorize", ["ann", "x"]))["error"]["code"] == 20
        reply = await wire.call("mining.authorize", {"wallet": "ann", "worker": "rig"} | offer)
        assert (reply["result"], reply["type"], pool.logins) == (
            True,
            offer.get("type", "plain"),
            ["ann.rig"],
        )
        job = await wire.push("mining.notify")
        assert (job.keys(), int(job["target"], 16), job["cert_version"]) == (JOB.keys(), target, 3)

        def proof(good=True, header=job["header"]):
            digests = (
                check(Work(bytes.fromhex(header), solution=TILE.pack(8, 8, 4, 8, 4, 0)), n) for n in range(99)
            )
            return next(digest.extra for digest in digests if (digest.value <= 2**255) == good)

        async def submit(data):
            params = {"job_id": job["job_id"], "plain_proof": base64.b64encode(pack(data)).decode()}
            error = (await wire.call("mining.submit", params))["error"]
            return error and error["message"]

        assert await submit(proof()) is None
        assert "Duplicate" in await submit(proof()[:-1])
        assert "Low difficulty" in await submit(proof(good=False))
        assert "under this job's key" in await submit(proof(header=HEADER))
        assert "ends too early" in await submit(proof()[:999])
        pool.new_job()
        assert (await wire.push("mining.notify"))["header"][8:72] != job["header"][8:72]
        assert "stale" in await submit(proof())
