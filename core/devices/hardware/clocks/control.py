"""One setting of one card, whatever its vendor."""

from typing import Any, Literal, Protocol

NO_RIGHT = "only root may change a card's settings; under systemd, add the drop-in clocks.conf"
UNSUPPORTED = "the card or its driver does not support it"


class Refusal(Exception):
    """A setting could not be read or changed. Only a temporary refusal is worth another try."""

    def __init__(
        self, reason: str, kind: Literal["no right", "permanent", "temporary"] = "permanent"
    ) -> None:
        super().__init__(reason)
        self.kind = kind


class Control(Protocol):
    """Values are in watts, MHz, percent or degrees Celsius. Every method raises Refusal."""

    def limits(self) -> tuple[float, float]:
        """The lowest and the highest value that the card takes. This changes nothing."""

    def save(self) -> Any:
        """The present state, in a form that JSON can hold."""

    def set(self, value: int, saved: Any) -> None: ...

    def restore(self, saved: Any) -> None: ...
