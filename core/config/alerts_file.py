"""Reads only the `alerts` section of a file, which may be a layer with no pools and need no other secret."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from hashrig.config.document import ConfigError, Node
from hashrig.config.layers import Layers
from hashrig.config.references import RIG, Filler
from hashrig.config.sections.alerts import AlertsConfig
from hashrig.config.validation_messages import explain
from hashrig.text import printable

_ALERTS = "alerts"


def read_alerts(file: Path) -> tuple[AlertsConfig, str]:
    """Also returns the rig's name, if the file gives one. Raises ConfigError."""
    merged = Layers(only={RIG, _ALERTS}).merged(file)
    filler = Filler(merged.root)
    if faults := [*merged.faults, *filler.faults]:
        raise ConfigError.of(faults)
    if not filler.root.keys.get(_ALERTS, Node({})).keys:
        raise ConfigError(
            f"{printable(file)} has no alerts section; write one such as alerts: {{notify: URL}}"
        )
    return _validate(filler.root), filler.root.text(RIG)


def alerts_for(urls: Sequence[str]) -> AlertsConfig:
    return _validate(Node.of({_ALERTS: {"notify": list(urls)}}))


def _validate(root: Node) -> AlertsConfig:
    try:
        return AlertsConfig.model_validate(root.keys[_ALERTS].plain())
    except ValidationError as error:
        raise root.error(explain(error, AlertsConfig, (_ALERTS,))) from None
