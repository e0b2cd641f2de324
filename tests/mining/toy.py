"""A plugin for the engine's tests: it compiles at once, and its kernel fails on request.

A file in $TOY_FAULTS that is named after a worker's pid, or after its `label` option, holds one of MODES.
The kernel behaves that way from its next header on. $TOY_CHECK_SECONDS slows the checker down.
"""

import hashlib
import os
import struct
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from hashrig.algorithm import (
    Algorithm,
    Buffer,
    Dataset,
    Digest,
    DoesNotFit,
    Epoch,
    KnownAnswer,
    Launch,
    Option,
    Plan,
    Program,
    Setup,
    Work,
    WorkFormat,
    hookimpl,
)

HASHRIG_API = 1
MODES = ("sound", "hang", "lie", "quiet", "crash")
LABEL = Option("label", "names the fault file; `tiny` has no room for a dataset", ("a", "b", "c", "tiny"))
PERIOD_BLOCKS = 4
_ITEMS = 256
_ROUNDS = 32
_MASK = 2**64 - 1

SOURCE = """
typedef struct { ulong seeds[2]; ulong mode; } Job;

KERNEL fill(SETUP_ARGS, global const ulong *cache, global ulong *dataset) {
    uint i = get_global_id(0);
    if (i < count) dataset[first + i] = ~cache[first + i];
}

KERNEL search(SEARCH_ARGS
#if DATASET
    , global const ulong *dataset
#endif
) {
    uint i = get_global_id(0);
    if (i >= count || job.mode == 3) return;
    while (job.mode == 1) atomic_add(&results->count, 0);
    if (job.mode == 4) atomic_inc((global uint *)job.mode);
    for (uint header = 0; header < HEADERS; header++) {
        ulong x = (job.seeds[header] + first + i) ^ PERIOD ^ (job.mode == 2 ? 0xbad00000000 : 0);
#if DATASET
        x ^= dataset[(first + i) % ITEMS];
#endif
        for (int round = 0; round < ROUNDS; round++) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9UL + 1;
        if (x <= target) report(results, i, header, x);
    }
}
"""


def _seed(header):
    return int.from_bytes(hashlib.sha256(header).digest()[:8])


def _item(cache, index):
    return bytes(255 - byte for byte in cache.data[8 * index : 8 * index + 8])


def check(period_blocks, work, nonce, cache):
    if seconds := os.environ.get("TOY_CHECK_SECONDS"):
        time.sleep(float(seconds))
    x = (_seed(work.header) + nonce & _MASK) ^ (work.height // period_blocks if period_blocks else 0)
    if cache:
        x ^= int.from_bytes(_item(cache, nonce % _ITEMS), "little")
    for _ in range(_ROUNDS):
        x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9 + 1 & _MASK
    return Digest(x << 192, x.to_bytes(32) if cache else b"")


def _prepare(label, headers):
    files = [Path(os.environ["TOY_FAULTS"]) / name for name in (str(os.getpid()), label)]
    mode = next((file.read_text() for file in files if file.exists()), "") or "sound"
    return struct.pack("<3Q", _seed(headers[0]), _seed(headers[-1]), MODES.index(mode))


def _plan(request):
    label, headers, epoch = request.option(LABEL, "a"), 2 if request.version_rolling else 1, request.epoch
    if epoch and label == "tiny":
        raise DoesNotFit("the toy dataset", epoch.dataset_bytes, 1000)
    defines = {"HEADERS": headers, "DATASET": int(bool(epoch)), "PERIOD": request.period}
    program = Program(SOURCE, defines | {"ITEMS": _ITEMS, "ROUNDS": _ROUNDS})
    buffers, setup = (), ()
    if epoch:
        buffers = Buffer("cache", epoch.cache_bytes, "cache"), Buffer("dataset", 8 * _ITEMS, "dataset")
        setup = (Setup(Launch(program, "fill", 16, ("cache", "dataset")), _ITEMS, bytes(24)),)
    return Plan(
        (Launch(program, "search", 16, ("dataset",) if epoch else ()),),
        buffers,
        setup,
        batch_step=256,
        headers=headers,
        prepare=partial(_prepare, label),
        tuning={"label": label},
    )


def _epoch(number):
    return Epoch(number, number.to_bytes(32, "little"), cache_bytes=1 << 20, dataset_bytes=8 * _ITEMS)


def _known(period_blocks):
    work = Work(bytes(76))
    return (KnownAnswer("zeros", work, 7, check(period_blocks, work, 7, None)),)


_EASY = 2**236
TOY = Algorithm(
    "toy",
    "rolls versions",
    _plan,
    partial(check, 0),
    _known(0),
    WorkFormat(difficulty_1=_EASY >> 6, version_rolling=True),
    (LABEL,),
)
TOY_DAG = Algorithm(
    "toydag",
    "has a dataset",
    _plan,
    partial(check, 0),
    (),
    WorkFormat("ethash", header_bytes=32, nonce_bits=64, difficulty_1=_EASY >> 6),
    (LABEL,),
    Dataset(
        "toy",
        1000,
        _epoch,
        partial(int.from_bytes, byteorder="little"),
        lambda epoch: hashlib.shake_128(epoch.seed).digest(epoch.cache_bytes),
        _item,
        item_bytes=8,
    ),
)
TOY_PERIODS = Algorithm(
    "toyperiods",
    "has a dataset, and a program that changes",
    _plan,
    partial(check, PERIOD_BLOCKS),
    (),
    TOY_DAG.format,
    (LABEL,),
    TOY_DAG.dataset,
    PERIOD_BLOCKS,
)
TOY_BAD_ANSWER = replace(
    TOY_DAG, name="toybad", known_answers=(KnownAnswer("epoch nine", Work(bytes(32), 9), 7, Digest(1)),)
)


@hookimpl
def hashrig_algorithms():
    return TOY, TOY_DAG, TOY_PERIODS, TOY_BAD_ANSWER
