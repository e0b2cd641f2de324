"""One rig that Ansible reaches over real SSH, through a server of the test's own on loopback."""

import os
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.deploy.farm import PASSWORD, Farm
from tests.deploy.helpers import wait_for
from tests.support import lacking, program

pytestmark = [pytest.mark.full, pytest.mark.timeout(1800)]

SSHD = Path("/usr/sbin/sshd")
INHERITED = ("HASHRIG_CACHE_DIR", "HASHRIG_STATE_DIR", "POCL_MAX_PTHREAD_COUNT")


@pytest.fixture
def sshd(tmp_path_factory):
    """The host variables that reach it, and its log. It takes only the test's own key."""
    if not SSHD.exists():
        lacking("openssh-server")
    folder = tmp_path_factory.mktemp("ssh")
    for name in ("host", "client"):
        subprocess.run(
            [program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True
        )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n"
        "AuthenticationMethods publickey\nStrictModes no\nPidFile none\nSubsystem sftp internal-sftp\n"
        f"SetEnv {' '.join(f'{name}={os.environ[name]}' for name in INHERITED)}\n"
    )
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "ssh_config").write_text(
        f"IdentityFile {folder}/client\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known_hosts\n"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # As root, sshd needs this empty folder.
    log = folder / "log"
    with subprocess.Popen([SSHD, "-D", "-f", folder / "sshd_config", "-E", log]) as server:
        try:
            wait_for(lambda: log.exists() and "Server listening" in log.read_text(), 30)
            reach = {
                "ansible_host": "127.0.0.1",
                "ansible_port": port,
                "ansible_ssh_args": f"-F {folder}/ssh_config",
            }
            yield {"ansible_connection": "ssh", **reach}, log
        finally:
            server.terminate()


def test_new_pools_are_tested_first_and_only_some_changes_restart(tmp_path, start_pool, port, sshd):
    reach, log = sshd
    pool = start_pool(password=PASSWORD)
    with closing(Farm(tmp_path, pool, port, "a")) as farm:
        (rig,) = farm.rigs
        farm.hosts["a"] |= reach
        farm.roll_out()
        assert "Accepted publickey" in log.read_text()
        pid, deployed = rig.pid(), rig.deployed()

        # Nothing listens on `port` at 127.0.0.1, where the tests only hold it.
        farm.write_base(SimpleNamespace(url=f"stratum+tcp://127.0.0.1:{port}"))
        output = farm.roll_out(fails=True)
        assert f"the new pool 127.0.0.1:{port} failed its test at the step connect" in output
        assert "The service was not touched" in output
        assert (rig.deployed(), rig.status()["config"]["reloads"], len(pool.logins)) == (deployed, 0, 2)

        new = start_pool(password=PASSWORD)
        farm.write_base(new)
        assert "new shares accepted after a reload" in farm.roll_out()
        assert (rig.pid(), rig.status()["pid"], rig.status()["pools"][0]["url"]) == (pid, int(pid), new.url)
        assert new.accepted >= 3

        # The shares of the old pool, which stays as a backup, must not pass for proof.
        refusing = start_pool(password=PASSWORD)
        refusing.faults.reject_shares = True
        keys = {"algorithm": "sha256d", "user": "wallet.${rig}", "password": "${POOL_PASSWORD}"}
        farm.write_base(new, pools=[{"url": each.url, **keys} for each in (refusing, new)])
        output = farm.roll_out(fails=True, hashrig_timeout=40, hashrig_rollback_timeout=240)
        assert "It was rolled back, and is mining again." in output
        assert [each["url"] for each in rig.status()["pools"]] == [new.url]

        pid, hour = rig.pid(), time.localtime().tm_hour
        farm.secrets["UNTIL"] = str((hour + 13) % 24)
        farm.write_base(new, schedule=f"{(hour + 12) % 24}-${{UNTIL}}")
        assert "a is outside its schedule" in farm.roll_out()
        assert rig.pid() != pid
