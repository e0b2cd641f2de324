"""The child that `hashrig.process.calls` starts. It calls each function that it is sent."""

from collections.abc import Callable
from typing import cast

from hashrig.errors import describe_error
from hashrig.process.channel import Answer, connect


def main() -> None:
    parent = connect()
    while True:
        try:
            parent.send(Answer(cast(Callable[[], object], parent.receive())()))
        except Exception as error:
            parent.send(Answer(type(error).__name__, describe_error(error) or type(error).__name__))


if __name__ == "__main__":
    main()
