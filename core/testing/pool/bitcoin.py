"""The pool's side of Stratum V1 and of legacy getwork."""

import struct
from collections.abc import Callable
from hashlib import sha256
from typing import Any, ClassVar

from hashrig.testing.pool import fields
from hashrig.testing.pool.fields import Message
from hashrig.testing.pool.records import Refusal
from hashrig.testing.pool.session import OpenJob, PoolSession
from hashrig.testing.pool.stratum import StratumSession

VERSION = 0x20000000
BITS = 0x1B00FFFF
MAX_TIME_ROLL = 7200
_SHA256_PADDING = b"\x80" + (640).to_bytes(47)


def _sha256_twice(data: bytes) -> bytes:
    return sha256(sha256(data).digest()).digest()


def _swap_words(data: bytes) -> bytes:
    words = len(data) // 4
    return struct.pack(f">{words}I", *struct.unpack(f"<{words}I", data))


def _header(job: OpenJob, version: int, merkle_root: bytes, ntime: int) -> bytes:
    if not 0 <= ntime - int(job.sent.time) <= MAX_TIME_ROLL:
        raise Refusal("malformed", "ntime out of range")
    return struct.pack("<I32s32sII", version, job.previous_block, merkle_root, ntime, BITS)


class Stratum(StratumSession):
    opening = ()
    _version_mask: int | None = None

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {**super().methods(), "mining.configure": self._configure}

    def _configure(self, params: Any) -> Message:
        match params:
            case [list(extensions), dict(asked)] if (
                "version-rolling" in extensions and self.pool.version_mask
            ):
                mask = fields.number("the mask", str(asked.get("version-rolling.mask", "ffffffff")), 4)
                self._version_mask = mask & self.pool.version_mask
                return {"version-rolling": True, "version-rolling.mask": f"{self._version_mask:08x}"}
        return {"version-rolling": False}

    def subscription(self) -> object:
        return [[["mining.notify", self.extranonce]], self.extranonce, self.pool.extranonce2_size]

    def _coinbase(self, job: OpenJob) -> tuple[bytes, bytes]:
        """What comes before the two extranonces, and what comes after."""
        script = b"\x04" + job.sent.height.to_bytes(4, "little") + b"\x20" + job.content
        length = len(script) + len(self.extranonce) // 2 + self.pool.extranonce2_size
        before = struct.pack("<IB32sIB", 1, 1, b"", 0xFFFFFFFF, length) + script
        return before, struct.pack("<IBQBBI", 0xFFFFFFFF, 1, 0, 1, 0x6A, 0)

    def _branches(self, job: OpenJob) -> list[bytes]:
        return [sha256(job.content + bytes([level])).digest() for level in range(self.pool.merkle_branches)]

    def announce(self, job: OpenJob) -> None:
        self.send_difficulty(job)
        parts = [part.hex() for part in (_swap_words(job.previous_block), *self._coinbase(job))]
        branches = [branch.hex() for branch in self._branches(job)]
        numbers = [f"{number:08x}" for number in (VERSION, BITS, int(job.sent.time))]
        self.notify("mining.notify", [job.sent.id, *parts, branches, *numbers, job.sent.clean])

    async def submit(self, params: Any) -> None:
        count = 5 if self._version_mask is None else 6
        user, job_id, extranonce2, ntime, nonce, *rolled = fields.texts(params, count)
        self.require_user(user)
        job = self.job_named(job_id)
        mask, bits = self._version_mask or 0, fields.number("the version", rolled[0], 4) if rolled else 0
        if bits & ~mask:
            raise Refusal("malformed", "version bits outside the mask")
        before, after = self._coinbase(job)
        own = fields.octets("extranonce2", extranonce2, self.pool.extranonce2_size)
        root = sha256(before + bytes.fromhex(self.extranonce) + own + after).digest()
        if self.pool.algorithm.format.coinbase_hash == "sha256d":
            root = sha256(root).digest()
        for branch in self._branches(job):
            root = _sha256_twice(root + branch)
        header = _header(job, VERSION & ~mask | bits, root, fields.number("ntime", ntime, 4))
        await self.check_share(job, header, fields.number("the nonce", nonce, 4))


class Getwork(PoolSession):
    http_headers: ClassVar = {"X-Long-Polling": "/longpoll", "X-Roll-NTime": "Y"}

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {"getwork": self._fresh_work}

    def is_share(self, request: Message) -> bool:
        return request.get("method") == "getwork" and bool(request.get("params"))

    def failure(self, refusal: Refusal) -> Message:
        if refusal.outcome == "unknown-method":
            return {"result": None, "error": {"code": -32601, "message": str(refusal)}}
        return {"result": False, "error": None, "reject-reason": str(refusal)}

    def announce(self, job: OpenJob) -> None:
        """Nothing is pushed, because the miner polls for work."""

    def _fresh_work(self, _: Any) -> Message:
        self.new_job(clean=False)
        job = self.newest_job
        data = _header(job, VERSION, job.content, int(job.sent.time)) + bytes(4)
        if self.pool.algorithm.format.getwork_swapped:
            data = _swap_words(data + _SHA256_PADDING)
        return {"data": data.hex(), "target": job.sent.target.to_bytes(32, "little").hex()}

    async def submit(self, params: Any) -> None:
        (text,) = fields.texts(params, 1)
        swapped = self.pool.algorithm.format.getwork_swapped
        data = fields.octets("data", text, 128 if swapped else 80)
        data = _swap_words(data) if swapped else data
        root, ntime, nonce = struct.unpack_from("<32sI4xI", data, 36)
        job = self.job_with_content(root)
        if data[:76] != _header(job, VERSION, root, ntime):
            raise Refusal("malformed", "the header was changed")
        await self.check_share(job, data[:76], nonce)
