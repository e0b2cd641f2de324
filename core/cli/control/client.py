"""Finds the miners that this user runs on this machine, and sends them requests."""

import json
import os
import socket
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hashrig import storage
from hashrig.cli.control.sockets import FOLDER, PATTERN, address_of
from hashrig.cli.output import say
from hashrig.errors import HashrigError
from hashrig.text import printable

Status = dict[str, Any]
"""The document of /api/v1/status."""

RigFlag = Annotated[
    str | None, typer.Option("--rig", help="Where several miners run here: only the one of this name or pid.")
]
CardFlag = Annotated[
    str | None, typer.Option("--device", "-d", help="One card, by index or id. The default is all of them.")
]

_SERVICE_STATE = Path("/var/lib/hashrig")
"""The state folder of the systemd unit."""
_ANSWER_SECONDS = 10.0


def find_miners(rig: str | None, only_one: bool = False) -> dict[Path, Status]:
    """Each miner's socket and status. Raises HashrigError if there is none."""
    if sys.platform == "win32":
        raise HashrigError("this needs Unix sockets; on Windows use the dashboard, with an api section")
    folders = storage.state_dirs_to_read(FOLDER)
    if not os.environ.get("HASHRIG_STATE_DIR"):
        folders.append(_SERVICE_STATE / FOLDER)
    found, problems = {}, []
    for folder in folders:
        try:
            sockets = sorted(path for path in folder.iterdir() if path.match(PATTERN))
        except PermissionError:
            problems.append(f"{folder} is another user's; ask as that user, or with sudo")
            continue
        except OSError:
            continue
        for path in sockets:
            try:
                found[path] = request(path, "status")
            except _NotRunning:
                pass
            except HashrigError as error:
                problems.append(str(error))
    if not found:
        usual = f"no miner of this user is running here with the state folder {folders[0].parent}"
        raise HashrigError("\n".join(problems) or usual)
    for problem in problems:
        say(f"warning: {problem}")
    names = ", ".join(f"{status['rig']} (pid {status['pid']})" for status in found.values())
    chosen = {
        path: status for path, status in found.items() if rig in (None, status["rig"], str(status["pid"]))
    }
    if not chosen:
        raise HashrigError(f"no miner here is called '{printable(rig)}'; running: {names}")
    if only_one and len(chosen) > 1:
        raise HashrigError(f"several miners are running here; choose one with --rig: {names}")
    return chosen


class _NotRunning(HashrigError):
    pass


def request(path: Path, command: str, device: str | None = None) -> Status:
    """Returns the miner's status after the command. Raises HashrigError."""
    miner = f"the miner with pid {path.name.partition('-')[0]}"
    try:
        with socket.socket(socket.AF_UNIX) as channel, address_of(path) as address:
            channel.settimeout(_ANSWER_SECONDS)
            channel.connect(address)
            channel.sendall(json.dumps({"command": command, "device": device}).encode() + b"\n")
            with channel.makefile("rb") as stream:
                reply = json.loads(stream.readline())
    except (ConnectionRefusedError, FileNotFoundError):
        raise _NotRunning(f"{miner} has ended") from None
    except (OSError, ValueError) as error:
        raise HashrigError(f"{miner} does not answer: {error}") from None
    if "error" in reply:
        raise HashrigError(reply["error"])
    status: Status = reply["status"]
    return status


def pause_or_resume(command: str, rig: str | None, device: str | None) -> None:
    for path in find_miners(rig, only_one=device is not None):
        status = request(path, command, device)
        for card in status["devices"]:
            state = f"{card['state']}: {card['detail']}" if card["detail"] else card["state"]
            print(printable(f"{status['rig']}, card {card['index']} ({card['name']}): {state}"))
