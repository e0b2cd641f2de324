"""The package is built and unpacked, and its scripts are sourced and run as HiveOS does."""

import contextlib
import json
import os
import signal
import stat
import subprocess
import sys
import tarfile
import venv

import psutil
import pytest

from hashrig import __version__
from hashrig.algorithm.registry import Registry
from hashrig.config import load_config
from hashrig.monitor.status.model import Status
from tests.deploy.helpers import BORROWED_LIBRARIES, DEPLOY, wait_for
from tests.mining.rig import alive
from tests.support import program

SHEET = {"CUSTOM_URL": "pool.invalid:1", "CUSTOM_ALGO": "sha256", "CUSTOM_TEMPLATE": "wallet.rig"}
AWKWARD = """a'b"c $HOME ${HOME} $${HOME} ${file:/x} ${ `touch made` $(touch made) \\n #: é"""


def unpacked(folder, *options, **environment):
    command = [sys.executable, DEPLOY / "hiveos" / "build.py", "--output", folder, *options]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == f"{folder}/hashrig-{__version__}.tar.gz\n"
    with tarfile.open(done.stdout.strip()) as archive:
        assert {name.split("/")[0] for name in archive.getnames()} == {"hashrig"}
    subprocess.run(["tar", "-xzf", done.stdout.strip()], cwd=folder, check=True)
    return folder / "hashrig"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    python = tmp_path_factory.mktemp("python")
    venv.create(python, symlinks=True)
    next(python.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(BORROWED_LIBRARIES)
    # pip reads a 0 here as "no isolation".
    offline = {"PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    return unpacked(tmp_path_factory.mktemp("custom miners"), "--python", python, **offline)


def source(package, script, then, sheet=None):
    """Inside a function, with variables that are not exported, and from another folder."""
    sheet = sheet or {}
    hive = f"""
        {"".join(f"{name}=$_{name};" for name in sheet)}
        hive() {{ . "$1/h-manifest.conf"; . "$1/{script}"; }}
        hive "$1"; status=$?; {then}"""
    environment = os.environ | {f"_{name}": value for name, value in sheet.items()}
    command = ["bash", "-c", hive, "hive", package]
    return subprocess.run(command, env=environment, cwd=package.parent, capture_output=True, text=True)


def configure(package, **changes):
    done = source(package, "h-config.sh", 'echo "$status $CUSTOM_CONFIG_FILENAME"', SHEET | changes)
    assert done.stdout == f"0 {package}/hashrig.yaml\n", done.stderr
    return load_config(package / "hashrig.yaml", Registry())


def statistics(package):
    program("jq"), program("curl")
    done = source(package, "h-stats.sh", 'echo "[$khs, $stats]"')
    assert not done.stderr
    return json.loads(done.stdout)


def test_the_scripts_pass_shellcheck(package):
    scripts = [*(path.name for path in package.glob("h-*")), "python"]
    assert len(scripts) == 5
    done = subprocess.run(
        [program("shellcheck"), "-x", *scripts], cwd=package, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert source(package, "h-manifest.conf", "echo $CUSTOM_NAME $CUSTOM_VERSION").stdout.split() == [
        "hashrig",
        __version__,
    ]


def test_the_flight_sheet_stays_text(package):
    config = configure(
        package,
        CUSTOM_URL="a.invalid:1\r\nstratum+ssl://b.invalid:2, c.invalid:3,d.invalid:4 "
        "u:d=1,c=X@e.invalid:5\n",
        CUSTOM_ALGO="myr-gr",
        CUSTOM_TEMPLATE=AWKWARD,
        CUSTOM_PASS=AWKWARD,
        WORKER_NAME=AWKWARD,
        CUSTOM_USER_CONFIG=(
            "heat: {pause_above: 80}\npool:\n  timeout: 5s\n"
            f"pools:\n- {{url: 'f.invalid:6', algorithm: dmd-gr, user: {json.dumps(AWKWARD)}, password: 007}}"
        ),
    )
    assert [str(pool.address) for pool in config.pools] == [
        f"stratum+{'ssl' if host == 'b' else 'tcp'}://{host}.invalid:{port}"
        for port, host in enumerate("abcdef", 1)
    ]
    logins = [(pool.user, pool.password.get_secret_value()) for pool in config.pools]
    assert logins == [(AWKWARD, AWKWARD)] * 4 + [("u", "d=1,c=X"), (AWKWARD, "007")]
    assert [pool.algorithm for pool in config.pools] == ["myr-groestl"] * 5 + ["diamond"]
    assert (config.rig, config.heat.pause_above, config.pools[4].timeout) == (AWKWARD, 80, 5)
    assert config.api.listen.loopback
    assert not list(package.parent.rglob("made"))
    assert stat.S_IMODE((package / "hashrig.yaml").stat().st_mode) == 0o600


def test_the_extra_config_takes_clock_flags_beside_yaml(package):
    config = configure(
        package, CUSTOM_USER_CONFIG="--cclk 1500,* --pl 200\r\nheat: {pause_above: 80}\r\n--fan t:60"
    )
    assert [entry.clocks.model_dump(exclude_none=True) for entry in config.devices] == [
        {"core_clock": 1500},
        {"power_limit": 200, "target_temperature": 60},
    ]
    assert config.heat.pause_above == 80


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"CUSTOM_ALGO": "x11"}, "unknown algorithm 'x11'"),
        ({"CUSTOM_USER_CONFIG": "--cclk fast"}, "Extra config arguments: --cclk takes whole numbers"),
        *(
            pytest.param({"CUSTOM_USER_CONFIG": extra}, cause, marks=pytest.mark.full)
            for extra, cause in [
                ("intensity 20", "expected flags, or YAML keys"),
                ("--pass hunter2", "--pass is about the pool"),
                ("--pl 200\ndevices: [0]", "both flags and YAML set `devices`"),
            ]
        ),
        pytest.param({"CUSTOM_URL": " "}, "Pool URL: the flight sheet has none", marks=pytest.mark.full),
        pytest.param({"CUSTOM_URL": "pool.invalid"}, "the port is missing", marks=pytest.mark.full),
        pytest.param({"CUSTOM_ALGO": ""}, "Hash algorithm: choose one", marks=pytest.mark.full),
    ],
)
def test_a_refused_sheet_says_why_and_leaves_no_old_config(package, tmp_path, changes, cause):
    (package / "hashrig.yaml").write_text("of the last flight sheet")
    done = source(package, "h-config.sh", "echo $status", SHEET | {"CUSTOM_PASS": "hunter2"} | changes)
    assert done.stdout == "1\n"
    environment = os.environ | {"HASHRIG_LOG_DIR": str(tmp_path)}
    run = subprocess.run([package / "h-run.sh"], env=environment, capture_output=True, text=True)
    assert run.returncode == 1
    assert cause in done.stderr
    assert cause in run.stdout
    assert "hunter2" not in done.stderr + run.stdout


def mine(package, pool, port, logs):
    extra = f"api: {{listen: '127.0.0.2:{port}', token: 'a\"b\\c'}}"
    configure(package, CUSTOM_URL=pool.url, CUSTOM_PASS=AWKWARD, CUSTOM_USER_CONFIG=extra)
    assert statistics(package) == [0, None]
    environment = os.environ | {"HASHRIG_LOG_DIR": str(logs)}
    miner = subprocess.Popen(
        [package / "h-run.sh"], env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
    )

    def mining():
        assert miner.poll() is None, miner.stdout.read()
        khs, stats = statistics(package)
        return khs and stats["ar"][0] and (khs, stats)

    try:
        khs, stats = wait_for(mining)
    finally:
        os.killpg(miner.pid, signal.SIGINT)
        screen, _ = miner.communicate()
    assert miner.returncode == 0
    assert (stats["hs"], stats["hs_units"], stats["algo"]) == ([khs], "khs", "sha256")
    assert stats["ar"][0] <= pool.accepted
    assert (stats["ar"][1], stats["ver"], len(stats["temp"]), len(stats["fan"])) == (0, __version__, 1, 1)
    assert "final summary" in screen
    assert (logs / "hashrig.log").read_text() == screen


def test_it_mines_and_reports(package, start_pool, port, tmp_path):
    mine(package, start_pool(password=AWKWARD), port, tmp_path / "logs")


def test_miner_stop_leaves_no_miner_behind(package, start_pool, port, tmp_path):
    """HiveOS runs h-run.sh in a loop inside screen. To stop it, it types Ctrl-C, waits, and quits screen."""
    pool, log = start_pool(), tmp_path / "hashrig.log"
    configure(package, CUSTOM_URL=pool.url, CUSTOM_USER_CONFIG=f"api: {{listen: '127.0.0.2:{port}'}}")
    (tmp_path / "screens").mkdir(mode=0o700)
    environment = os.environ | {"HASHRIG_LOG_DIR": str(tmp_path), "SCREENDIR": str(tmp_path / "screens")}
    screen = [program("screen"), "-S", "m"]
    loop = ["bash", "-c", 'while true; do "$0"; sleep 0.1; done', package / "h-run.sh"]
    session = psutil.Popen([*screen, "-Dm", *loop], env=environment)
    started = []

    def logged(text, count):
        wait_for(lambda: log.exists() and log.read_text().count(text) >= count)
        started.extend(session.children(recursive=True))

    try:
        logged("self-test passed", 1)
        subprocess.run([*screen, "-X", "at", "#", "stuff", "^C"], env=environment, check=True)
        logged("self-test passed", 2)
        subprocess.run([*screen, "-X", "quit"], env=environment, check=True)
        wait_for(lambda: not any(alive(process.pid) for process in started), 20)
        assert log.read_text().count("final summary") == 2
    finally:
        for process in (*started, session):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        session.wait()


@pytest.mark.full
def test_the_whole_package_mines_on_its_own_python(dist, start_pool, port, tmp_path):
    subprocess.run(["tar", "-xzf", dist / f"hashrig-{__version__}.tar.gz"], cwd=tmp_path, check=True)
    package = tmp_path / "hashrig"
    ask = [package / "python", "-c", "import numba, os, ssl; print(numba.__file__, os.__file__)"]
    assert all(file.startswith(str(package)) for file in subprocess.check_output(ask, text=True).split())
    mine(package, start_pool(password=AWKWARD), port, tmp_path / "logs")


def test_cards_are_reported_by_bus_and_in_one_algorithm(package):
    def card(index, pci, algorithm, rate, **sensors):
        choice = {"rule": "priority", "sentence": ""}
        known = {"id": pci, "name": "", "state": "mining", "choice": choice}
        return known | {"index": index, "pci": pci, "algorithm": algorithm, "rate": rate, "sensors": sensors}

    totals = [("myr-groestl", 2, 4500), ("ethash", 1, 3e7)]
    status = Status(
        rig="",
        version="1",
        time=0,
        uptime=61.9,
        config={"digest": "", "loaded_at": 0},
        totals={
            "algorithms": [{"algorithm": a, "devices": n, "rate": r, "share_rate": r} for a, n, r in totals],
            "shares": {"accepted": 7, "rejected": 2},
        },
        devices=[
            card(0, "0000:01:00.0", "myr-groestl", 1500, temperature=61.5, fan_percent=40),
            card(1, "0000:0a:00.0", "ethash", 3e7),
            card(2, "0001:C1:00.0", "myr-groestl", 3000, temperature=70),
        ],
    )
    command = [program("jq"), "-f", package / "stats.jq"]
    assert json.loads(subprocess.check_output(command, input=status.model_dump_json(), text=True)) == {
        "hs": [1.5, 0, 3],
        "hs_units": "khs",
        "total_khs": 4.5,
        "temp": [61, 0, 70],
        "fan": [40, 0, 0],
        "bus_numbers": [1, 10, 193],
        "uptime": 61,
        "ar": [7, 2],
        "algo": "myr-gr",
        "ver": "1",
    }
