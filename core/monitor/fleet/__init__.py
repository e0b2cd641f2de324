"""Asks every rig of a fleet for its status, and ranks the answers."""
