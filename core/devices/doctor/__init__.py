"""The checks of `hashrig doctor`."""
