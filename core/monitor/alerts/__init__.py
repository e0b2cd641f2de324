"""Tells the operator of problems, through Apprise and a heartbeat."""
