import json
import socket
import subprocess

from tests.support import HASHRIG, hashrig


def test_serve_prints_its_address_and_each_verdict_and_ends_on_sigterm():
    command = [*HASHRIG, "pool", "serve", "--port", "0", "--difficulty", "1e-12"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as pool:
        try:
            serving, _, port = pool.stdout.readline().rpartition(":")
            assert serving == "Serving sha256d at stratum+tcp://127.0.0.1"
            with (
                socket.create_connection(("127.0.0.1", int(port)), 120) as miner,
                miner.makefile("rw") as lines,
            ):

                def send(method, *params):
                    print(json.dumps({"id": 1, "method": method, "params": params}), file=lines, flush=True)

                send("mining.subscribe")
                send("mining.authorize", "\x1b[2Jann", "hunter2")
                job = next(m for m in map(json.loads, lines) if m.get("method") == "mining.notify")["params"]
                for _ in range(2):
                    send("mining.submit", "\x1b[2Jann", job[0], "00000000", job[7], "00000000")
                    lines.readline()
        finally:
            pool.terminate()
        output = pool.stdout.read()
    assert pool.returncode == 0
    assert "accepted: job 1 from \\x1b[2Jann" in output
    assert output.endswith("rejected: Duplicate share\nShares: 1 accepted, 1 duplicate\n")


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = hashrig("pool", "serve", "--port", port)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: cannot listen on 127.0.0.1:{port}")
