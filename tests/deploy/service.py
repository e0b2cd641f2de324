"""A service manager for the role's commands: `python service.py restart|stop FOLDER`."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil


def stop(folder):
    with contextlib.suppress(FileNotFoundError, psutil.NoSuchProcess):
        process = psutil.Process(int((folder / "pid").read_text()))
        if str(folder) in " ".join(process.cmdline()):
            process.terminate()
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)


def restart(folder):
    stop(folder)
    with (folder / "log").open("w") as log:
        miner = subprocess.Popen([folder / "opt/current/run"], stdout=log, stderr=log, start_new_session=True)
    (folder / "pid").write_text(str(miner.pid))


if __name__ == "__main__":
    {"stop": stop, "restart": restart}[sys.argv[1]](Path(sys.argv[2]))
