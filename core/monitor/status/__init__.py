"""Describes a running rig, and judges its health."""
