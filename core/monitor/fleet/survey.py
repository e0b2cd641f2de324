"""One round of questions: which rigs can be asked, and what each of them says."""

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
    claims: defaultdict[Endpoint, list[FleetRig]] = defaultdict(list)
    for rig in rigs:
        try:
            claims[_endpoint(rig)].append(rig)
        except NoStatus as error:
            rows.append(_unanswered(rig, None, error))
    questions = []
    async with asyncio.TaskGroup() as group:
        for number, (endpoint, claimants) in enumerate(claims.items(), 1):
            if len(claimants) > 1:
                rows += (_unanswered(rig, endpoint, _shared(rig, endpoint, claimants)) for rig in claimants)
                continue
            questions.append(group.create_task(_ask(claimants[0], endpoint, client)))
            # Answers are read as they come, so that no rig's time is spent on our work for the others.
            if number % _STARTED_TOGETHER == 0:
                await asyncio.sleep(0)
    return report_of([*rows, *(question.result() for question in questions)])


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


def _shared(rig: FleetRig, endpoint: Endpoint, claimants: list[FleetRig]) -> NoStatus:
    """None of them is asked, since that would hand one rig's token to another."""
    other = claimants[claimants[0] is rig].file.name
    more = f" and {len(claimants) - 2} more" if len(claimants) > 2 else ""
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
