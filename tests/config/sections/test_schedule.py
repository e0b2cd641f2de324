import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config.sections.schedule import parse_window
from tests.config.conftest import POOL

DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


def at(text):
    day, hour, minute = text.replace(":", " ").split()
    return time.struct_time((2026, 1, 1, int(hour), int(minute), 0, DAYS.index(day), 1, -1))


@pytest.mark.parametrize(
    ("schedule", "inside", "outside"),
    [
        ("22:00-06:00", "mon 22:00, mon 0:00, sun 5:59", "mon 6:00, sun 21:59"),
        ("Mon - Fri  9 to 17.30", "mon 9:00, fri 17:29", "fri 17:30, sat 12:00"),
        ("fri 22:00\u201306:00", "fri 23:00, sat 5:00", "fri 5:00, sat 23:00"),
        ("sunday 23:00-1:00", "mon 0:30", "sun 0:30"),
        ("fri-mon", "fri 0:00, mon 23:59", "tue 0:00, thu 23:59"),
        ("sat,sun 18:00-00:00", "sat 23:59, sun 18:00", "sun 0:00, mon 0:00"),
        ("[weekends, weekdays 18:00-24:00]", "sun 3:00, wed 18:00", "wed 17:59, mon 0:00"),
        ("00:00-24:00", "mon 0:00, sun 23:59", ""),
        ("[]", "wed 12:00", ""),
    ],
)
def test_when_a_schedule_allows_mining(load, schedule, inside, outside):
    config = load(f"{POOL}schedule: {schedule}\n")
    assert all(config.mines_at(at(moment)) for moment in inside.split(","))
    assert not any(config.mines_at(at(moment)) for moment in outside.split(",") if moment)


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ("10pm-6am", "24-hour clock"),
        ("22:00", "24-hour clock"),
        ("{from: 1}", "24-hour clock"),
        ("22:00-25:00", "from 00:00 to 24:00"),
        ("22:60-23:00", "from 00:00 to 24:00"),
        ("08:00-08:00", "starts when it ends"),
        ("mo-fr 8-9", "the days are"),
        ("mon- 8-9", "the days are"),
        ("','", "the days are"),
    ],
)
def test_a_bad_schedule_is_refused_by_line(refusal, schedule, message):
    refused = refusal(f"{POOL}schedule: {schedule}\n")
    assert refused.startswith("rig.yaml:5: schedule[0]: ")
    assert message in refused


@given(st.integers(0, 6), st.integers(0, 23), st.integers(1, 23))
def test_a_window_holds_its_hours_and_no_others(day, start, hours):
    window = parse_window(f"{DAYS[day]} {start}-{(start + hours) % 24}")
    held = {hour for hour in range(168) if window.holds(at(f"{DAYS[hour // 24]} {hour % 24}:30"))}
    assert held == {(day * 24 + start + hour) % 168 for hour in range(hours)}
