"""A real Prometheus on loopback, run with the shipped config."""

import asyncio
import contextlib
import shutil
import subprocess
from urllib.parse import urlencode

import psutil
import yaml

from tests.mining.rig import until
from tests.monitor.helpers import TOKEN, Answer, eventually, exchange
from tests.support import ROOT, program

SHIPPED = ROOT / "deploy" / "prometheus"


def promtool(*arguments, text=None):
    done = subprocess.run([program("promtool"), *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Prometheus:
    def __init__(self, port):
        self._port = port

    async def ask(self, path, **query):
        request = f"GET {path}?{urlencode(query)} HTTP/1.0\r\n\r\n"
        return Answer.of(await exchange(self._port, request.encode()))

    async def query(self, expression):
        answer = await self.ask("/api/v1/query", query=expression)
        assert answer.status == 200, (expression, answer.body)
        return answer.json["data"]["result"]

    async def result(self, expression):
        """Once there is one."""
        await eventually(lambda: self.ask("/-/ready"), lambda answer: answer.status == 200)
        return await eventually(lambda: self.query(expression))


@contextlib.asynccontextmanager
async def scraping(port, folder):
    shutil.copytree(SHIPPED, folder)
    config = yaml.safe_load((file := folder / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    file.write_text(yaml.safe_dump(config))
    (folder / "rigs.yml").write_text((SHIPPED / "rigs.yml").read_text().replace("4067", str(port)))
    (folder / "hashrig.token").write_text(f"{TOKEN}\n")
    process = await asyncio.create_subprocess_exec(
        program("prometheus"),
        f"--config.file={file}",
        f"--storage.tsdb.path={folder / 'data'}",
        "--web.listen-address=127.0.0.1:0",
        "--log.level=warn",
        cwd=folder,
    )

    def own_ports():
        sockets = psutil.Process(process.pid).net_connections()
        return [each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN]

    try:
        yield Prometheus((await until(own_ports))[0])
    finally:
        process.kill()
        await process.wait()
