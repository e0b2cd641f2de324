"""What related algorithms share. Outside plugins may use it too."""

from hashrig_plugins.common.header import header_checker, plan_header_search
from hashrig_plugins.common.sources import kernel_source, known_answers

__all__ = ["header_checker", "kernel_source", "known_answers", "plan_header_search"]
