"""Reads a rig's YAML files into one frozen, typed model."""

from hashrig.config.address import Address
from hashrig.config.document import ConfigError
from hashrig.config.loading import config_from_values, load_config
from hashrig.config.model import Config, HeatConfig, MiningConfig
from hashrig.config.sections.api import ApiConfig, Endpoint
from hashrig.config.sections.device import DeviceEntry, DeviceSettings
from hashrig.config.sections.pool import PoolConfig
from hashrig.config.selection import select_devices

__all__ = [
    "Address",
    "ApiConfig",
    "Config",
    "ConfigError",
    "DeviceEntry",
    "DeviceSettings",
    "Endpoint",
    "HeatConfig",
    "MiningConfig",
    "PoolConfig",
    "config_from_values",
    "load_config",
    "select_devices",
]
