"""YAML in, one frozen typed model out."""

from hashrig.config.address import Address
from hashrig.config.api import ApiConfig, Endpoint
from hashrig.config.device import DeviceEntry, DeviceSettings
from hashrig.config.document import ConfigError
from hashrig.config.loading import config_from_values, load_config
from hashrig.config.model import Config, HeatConfig, MiningConfig
from hashrig.config.pool import PoolConfig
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
