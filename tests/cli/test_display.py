import json
import logging

import structlog
from rich.console import Console

from hashrig.cli.mining.live_table import render
from hashrig.devices.hardware.sensors import Reading
from hashrig.logs import logging_to
from hashrig.mining.snapshot import DeviceStatus, HashTotals, PoolStatus, Shares, Snapshot

HOSTILE = "[red]a\x1b[2J\nb"


def test_outside_text_stays_on_its_line(capfd):
    with logging_to():
        structlog.get_logger().warning(HOSTILE, reason=HOSTILE, nested={"key": [HOSTILE]})
    (line,) = capfd.readouterr().out.splitlines()
    assert "\x1b" not in line
    assert r"[red]a\x1b[2J\nb" in line


def test_json_lines_and_recent_events(capfd):
    with logging_to(as_json=True) as event_log:
        log = structlog.get_logger()
        log.debug("hidden")
        log.info("share accepted", routine=True)
        log.error("parked", device="0", count=3)
        logging.getLogger("asyncio").error("from a library")
    lines = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert [line["event"] for line in lines] == ["share accepted", "parked", "from a library"]
    assert lines[1].items() >= {"level": "error", "count": 3}.items()
    assert [event.text for event in event_log.recent()] == ["parked", "from a library"]


def test_the_table_fits_80_columns_and_shows_text_as_text():
    shares = Shares(1240, 1234, 1, 5, {})
    efforts = {"sha256d": HashTotals(10**10, 1.0, 9e9)}
    card = ("0000:01:00.0", 0, "NVIDIA H100 80GB HBM3", "mining", "", 1, "sha256d", "p", 7.75e9)
    device = DeviceStatus(*card, efforts, shares, 0, 0, Reading(61, 690), None)
    pool = PoolStatus(HOSTILE, "sha256d", "ready", "", 0.5, 0.012, shares)
    console = Console(width=80, color_system=None)
    with console.capture() as captured:
        console.print(render(Snapshot("rig", 61, (device,), (pool,), shares, 0, ())))
    for text in ("7.75 GH/s", "9 GH/s", "1234/1/5", "61C 690W", "12 ms", r"[red]a\x1b[2J\nb", "up 0:01:01"):
        assert text in captured.get()


def test_the_table_shows_an_algorithms_own_unit():
    shares, efforts = Shares(1, 1, 0, 0, {}), {"cuckaroo29": HashTotals(880, 100.0, 840.0)}
    card = ("0000:01:00.0", 0, "GPU", "mining", "", 1, "cuckaroo29", "p", 8.83)
    device = DeviceStatus(*card, efforts, shares, 0, 0, Reading(61, 200), None)
    console = Console(width=80, color_system=None)
    with console.capture() as captured:
        console.print(render(Snapshot("rig", 61, (device,), (), shares, 0, ())))
    assert "8.83 g/s" in captured.get()
    assert "8.4 g/s" in captured.get()
