"""What related algorithms share. Outside plugins may use it too."""

from hashrig_plugins.common.sources import kernel_source, known_answers

__all__ = ["kernel_source", "known_answers"]
