"""The models of the config's sections."""
