"""Asks each rig of a fleet once."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from hashrig.config import Endpoint
from hashrig.config.fleet import FleetRig
from hashrig.monitor.fleet.answer import NoStatus, read_answer
from hashrig.monitor.fleet.client import Client
from hashrig.monitor.fleet.report import Report, Row, report_of

_STARTED_TOGETHER = 10


async def survey(rigs: Sequence[FleetRig], client: Client) -> Report:
    rows: list[Row] = []
    by_address: defaultdict[Endpoint, list[FleetRig]] = defaultdict(list)
    for rig in rigs:
        try:
            by_address[_endpoint(rig)].append(rig)
        except NoStatus as error:
            rows.append(_unanswered(rig, None, error))
    requests = []
    async with asyncio.TaskGroup() as group:
        for number, (endpoint, sharers) in enumerate(by_address.items(), 1):
            if len(sharers) > 1:
                rows += (_unanswered(rig, endpoint, _shared(rig, endpoint, sharers)) for rig in sharers)
                continue
            requests.append(group.create_task(_ask(sharers[0], endpoint, client)))
            # Answers are read as they come, so that no rig's time is spent on our work for the others.
            if number % _STARTED_TOGETHER == 0:
                await asyncio.sleep(0)
    return report_of([*rows, *(request.result() for request in requests)])


def _endpoint(rig: FleetRig) -> Endpoint:
    if rig.problem:
        raise NoStatus(rig.problem)
    if rig.api is None:
        raise NoStatus("its file has no api section")
    try:
        endpoint = rig.api.reached_at(rig.name)
    except ValueError:
        raise NoStatus("its name is no host name; set api.address") from None
    if not endpoint.port:
        raise NoStatus("it listens on any free port; set api.listen or api.address")
    return endpoint


def _shared(rig: FleetRig, endpoint: Endpoint, sharers: list[FleetRig]) -> NoStatus:
    """Rigs that share an address are not asked, since that would hand one rig's token to another."""
    other = sharers[sharers[0] is rig].file.name
    more = f" and {len(sharers) - 2} more" if len(sharers) > 2 else ""
    advice = (
        "set api.listen to an address that this machine reaches" if endpoint.loopback else "give each its own"
    )
    return NoStatus(f"also the address of {other}{more}; {advice}")


async def _ask(rig: FleetRig, endpoint: Endpoint, client: Client) -> Row:
    # A rig on loopback answers without its token, and from here that address may be any other program's.
    secret = rig.api.token if rig.api and not rig.api.listen.loopback else None
    try:
        code, body = await client.get_status(endpoint, secret.get_secret_value() if secret else None)
        status = read_answer(code, body, rig.name, secret is not None)
    except NoStatus as error:
        return _unanswered(rig, endpoint, error)
    problems = [problem.text for problem in status.health.problems]
    return Row(rig.name, rig.file, endpoint, status.health.level, problems, status)


def _unanswered(rig: FleetRig, endpoint: Endpoint | None, error: NoStatus) -> Row:
    return Row(
        rig.name, rig.file, endpoint, error.state, [f"{endpoint}: {error}" if endpoint else str(error)]
    )
