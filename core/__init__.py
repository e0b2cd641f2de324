"""hashrig: an open, fee-free GPU mining framework."""

from importlib.metadata import version

__version__ = version("hashrig")
