"""What hashrig.exe runs. hashrig's child processes must not pick up another Python's settings either."""

import os

from hashrig.cli.main import main

os.environ.pop("PYTHONHOME", None)
os.environ.pop("PYTHONPATH", None)
os.environ.update(PYTHONNOUSERSITE="1", PYTHONUTF8="1")
main()
