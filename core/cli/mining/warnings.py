"""Logs what is wrong with the installation and does not stop the mining."""

import structlog

from hashrig import storage
from hashrig.algorithm.registry import installed_plugins
from hashrig.pools import Dialect
from hashrig.profit import Feed

log = structlog.get_logger()


def log_broken_plugins() -> None:
    registry = installed_plugins()
    # A hook that fails is found only when it is called.
    registry.collect("hashrig_dialects", Dialect)
    registry.collect("hashrig_feeds", Feed)
    for problem in registry.problems:
        log.warning("plugin is broken", plugin=problem.plugin, reason=problem.reason)


def log_unwritable_folders() -> None:
    for warning in storage.new_warnings():
        log.warning(warning)
