"""Runs known answers through the host's checker and through a device's kernel, and says how each fared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hashrig.algorithm.plan import DoesNotFit
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import INVALID, MAX_TARGET, KnownAnswer
from hashrig.devices.runtime import tuned
from hashrig.devices.runtime.selftest import answer_fault
from hashrig.devices.trials.trial import Trial, host_hasher, load_tested
from hashrig.errors import HashrigError
from hashrig.process.calls import ChildFailed, TrialProcess
from hashrig.process.channel import keep_alive, notify_parent

AGREEMENT = "agrees with the host"


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "failed", "skipped"]
    detail: str | None = None


def _judged(name: str, fault: str | None) -> Check:
    return Check(name, "failed", fault.removeprefix(f"{name}: ")) if fault else Check(name, "ok")


def misfit(algorithm: Algorithm, answer: KnownAnswer) -> str | None:
    """Why this cannot be an answer of the algorithm at all."""
    form, length = algorithm.format, len(answer.work.header)
    if length != form.header_bytes:
        return f"its header has {length} bytes besides the nonce, not {algorithm.name}'s {form.header_bytes}"
    if answer.nonce >> form.nonce_bits:
        return f"its nonce is longer than {algorithm.name}'s {form.nonce_bits} bits"
    if answer.digest.value > MAX_TARGET and not (answer.digest == INVALID and answer.work.solution):
        return "its hash is longer than 32 bytes"
    try:
        if algorithm.dataset:
            algorithm.dataset.epoch(answer.work.epoch)
    except ValueError as error:
        return str(error)
    return None


def host_checks(process: TrialProcess, name: str, answers: Sequence[KnownAnswer]) -> Iterator[Check]:
    for answer in answers:
        try:
            yield _judged(answer.name, process.call(_host_fault, name, answer))
        except ChildFailed as failure:
            yield _judged(answer.name, str(failure))


def _host_fault(name: str, answer: KnownAnswer) -> str | None:
    return host_hasher(name, False).answer_fault(answer)


def kernel_checks(process: TrialProcess, trial: Trial, answers: Sequence[KnownAnswer]) -> Iterator[Check]:
    """An epoch that the device cannot hold is skipped, unless that leaves nothing."""
    if trial.small:
        yield Check("vectors", "skipped", "on a CPU they go through the host's checker only")
        answers = trial.algorithm.known_answers
    answers = [answer for answer in answers if not answer.host_only]
    groups: dict[int, list[KnownAnswer]] = {} if answers else {0: []}
    for answer in answers:
        groups.setdefault(answer.work.epoch if trial.algorithm.dataset else 0, []).append(answer)
    obstacles = {epoch: _obstacle(replace(trial, epoch=epoch)) for epoch in groups}
    for epoch, group in groups.items():
        if obstacle := obstacles[epoch]:
            for name in [answer.name for answer in group] or [AGREEMENT]:
                yield Check(name, "failed" if all(obstacles.values()) else "skipped", obstacle)
            continue
        dataset = f"{'the small' if trial.small else 'the'} dataset of epoch {epoch}"
        agreement = f"{AGREEMENT} on {dataset}" if trial.algorithm.dataset else AGREEMENT
        try:
            faults = process.call(_kernel_faults, replace(trial, epoch=epoch), group)
        except HashrigError as failure:
            yield _judged(agreement, str(failure))
            yield from (_judged(answer.name, "not run, since the kernel failed") for answer in group)
        else:
            yield _judged(agreement, None)
            yield from (_judged(answer.name, fault) for answer, fault in zip(group, faults, strict=True))


def _obstacle(trial: Trial) -> str | None:
    try:
        trial.spec().plan()
    except DoesNotFit as error:
        return str(error)
    return None


def _kernel_faults(trial: Trial, answers: Sequence[KnownAnswer]) -> list[str | None]:
    spec, _ = tuned.apply(trial.device, trial.spec(), trial.choices, notify_parent)
    with load_tested(trial, spec) as searcher:
        faults = []
        for index, answer in enumerate(answers):
            faults.append(answer_fault(searcher, answer, index % searcher.plan.headers))
            keep_alive()
        return faults
