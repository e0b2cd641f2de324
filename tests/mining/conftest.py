from tests.devices.hardware.conftest import hardware, libraries  # noqa: F401
