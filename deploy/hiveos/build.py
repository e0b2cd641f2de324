"""Build hashrig-VERSION.tar.gz, a HiveOS custom miner: the Linux archive with HiveOS's scripts."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "archives"))
from make_archives import build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("dist"), metavar="FOLDER", help="default: dist")
    parser.add_argument(
        "--python",
        type=Path,
        metavar="FOLDER",
        help="a relocatable Python 3.11 or later to pack, in place of conda-forge's",
    )
    arguments = parser.parse_args()
    print(*build(["hiveos"], arguments.output, arguments.python))


if __name__ == "__main__":
    main()
