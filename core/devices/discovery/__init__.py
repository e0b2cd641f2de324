"""Finds the OpenCL drivers and their devices."""
