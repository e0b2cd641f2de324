"""`hashrig fleet status` as a real process."""

import asyncio
import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import termios

from rich.cells import cell_len

from tests.mining.rig import DEADLINE, until
from tests.monitor.fleet.simulated import CARD_RATE, allow_open_files, hang, http, status_of
from tests.support import HASHRIG, hashrig

MARKUP = "[red]<b>\x1b[2J\x1b]0;x\x07 掘る"
MUTE = "mute-" + "e" * 70
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


async def status(fleet, *flags, limit="-Sn 256", timeout=DEADLINE):
    command = [*HASHRIG, "fleet", "status", "--timeout", str(timeout), *flags]
    return await asyncio.to_thread(
        subprocess.run,
        ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", *command],
        cwd=fleet.folder,
        capture_output=True,
        text=True,
        timeout=2 * DEADLINE,
    )


async def add_mixed(fleet):
    """Returns the names, worst first."""
    rigs = {
        "z-critical": {"problems": [("critical", "no card mines")], "stopped": 6},
        "a-critical": {"problems": [("critical", "card 2 is parked: " + "it lies " * 20)], "stopped": 1},
        "warm": {"problems": [("warning", f"the pool says {MARKUP}")]},
        "rig-2": {"algorithms": ("kawpow", "etchash")},
        "rig-10": {"watts": None, "temperature": None},
    }
    for name, keys in rigs.items():
        await fleet.add(name, http(status_of(name, **keys)))
    await fleet.add(MUTE, b"")
    await fleet.add("locked", http("", 401))
    return [MUTE, "z-critical", "a-critical", "locked", "warm", "rig-2", "rig-10"]


@contextlib.asynccontextmanager
async def on_terminal(fleet, lines, *flags):
    """80 columns wide. Gives the process, and all that it has printed so far."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (lines, 80))
    env = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES")}
    process = await asyncio.create_subprocess_exec(
        *HASHRIG,
        *("fleet", "status", fleet.folder, "--timeout", str(DEADLINE), *flags),
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=env | {"TERM": "xterm", "PYTHONUTF8": "1", "TTY_COMPATIBLE": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    output, loop = bytearray(), asyncio.get_running_loop()
    loop.add_reader(ours, lambda: output.extend(os.read(ours, 65536)))
    try:
        yield process, lambda: output.decode(errors="replace")
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
        loop.remove_reader(ours)
        os.close(ours)
        os.close(theirs)


async def test_json_is_worst_first_with_totals_by_algorithm(fleet):
    order = await add_mixed(fleet)
    done = await status(fleet, "--json")
    assert (done.returncode, done.stderr) == (4, "")
    report = json.loads(done.stdout)
    assert [rig["rig"] for rig in report["rigs"]] == order
    assert report["rigs"][4]["problems"] == [f"the pool says {MARKUP}"]
    totals = report["totals"]
    assert totals["states"] == {"down": 1, "critical": 2, "unknown": 1, "warning": 1, "ok": 2}
    assert [totals[key] for key in ("devices", "mining", "accepted", "watts")] == [30, 23, 500, 3600]
    rates = [(each["algorithm"], each["rigs"], each["rate"]) for each in totals["algorithms"]]
    assert rates == [("etchash", 1, 3 * CARD_RATE), ("kawpow", 5, 27 * CARD_RATE)]


async def test_the_table_fits_80_columns_and_keeps_text_as_text(fleet):
    order = await add_mixed(fleet)
    async with on_terminal(fleet, 24) as (process, printed):
        await until(lambda: "27 cards in 5 rigs" in printed(), printed)
        assert await process.wait() == 4
    assert "\x1b[2J" not in printed()
    lines = ESCAPES.sub("", printed()).splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert [line.split()[0] for line in lines[1 : lines.index("")] if line[0] != " "] == order
    assert r"    the pool says [red]<b>\x1b[2J\x1b]0;x\x07 掘る" in lines
    assert "7 rigs: 1 down, 2 critical, 1 unknown, 1 warning, 2 ok" in lines
    assert "kawpow: 675 MH/s (607.5 MH/s by shares) on 27 cards in 5 rigs" in lines


async def test_the_live_view_follows_the_rigs_and_the_folder(fleet):
    for number in range(30):
        await fleet.add(f"rig-{number}")
    async with on_terminal(fleet, 15, "--watch", "--interval", "0.05") as (process, printed):
        await until(lambda: "and 23 more, none worse than ok" in printed(), printed)
        fleet.replies["rig-29"] = http(status_of("rig-29", problems=[("critical", "no card mines")]))
        await fleet.add("new")
        await until(lambda: "31 rigs: 1 critical, 30 ok" in ESCAPES.sub("", printed()), printed)
        await until(lambda: "no card mines" in printed(), printed)
        fleet.folder.rename(fleet.folder.with_name("moved"))
        await until(lambda: "asking the same rigs as before" in printed(), printed)
        process.send_signal(signal.SIGINT)
        assert await process.wait() == 0


async def test_the_exit_status_tells_well_from_warning_from_error(fleet):
    done = await asyncio.to_thread(hashrig, "fleet", "status", fleet.folder / "absent")
    assert done.returncode == 1
    assert "absent: cannot read the folder" in done.stderr
    await fleet.add("well")
    assert (await status(fleet)).returncode == 0
    await fleet.add("warm", http(status_of("warm", problems=[("warning", "card 0 is hot")])))
    done = await status(fleet)
    assert done.returncode == 3
    assert re.search(r"^warm +warning .* card 0 is hot$", done.stdout, re.MULTILINE)


async def test_a_thousand_rigs_are_all_asked_while_fifty_hang(fleet):
    allow_open_files(2200)
    everyone_asked = asyncio.Event()

    async def hold(*_):
        await everyone_asked.wait()

    names = [f"rig-{number:04}" for number in range(1000)]
    for number, name in enumerate(names):
        await fleet.add(name, None if number % 20 else hold)
    asking = asyncio.create_task(status(fleet, "--json"))
    await until(lambda: len(fleet.requests) == 1000 or asking.done())
    everyone_asked.set()
    report = json.loads((await asking).stdout)
    assert [rig["rig"] for rig in report["rigs"] if rig["state"] == "down"] == names[::20]
    assert report["totals"]["states"]["ok"] == 950
    assert report["totals"]["algorithms"][0]["rate"] == 950 * 6 * CARD_RATE


async def test_a_low_limit_on_open_files_is_kept_to(fleet):
    for number in range(100):
        await fleet.add(f"rig-{number}", hang)
    report = json.loads((await status(fleet, "--json", limit="-n 64", timeout=0.1)).stdout)
    assert [rig["problems"][0].split(": ")[1] for rig in report["rigs"]] == ["no answer within 0.1 s"] * 100
