"""The engine: a supervisor, a worker process for each device, and a process that checks every share.

Workers import this package, so it imports nothing itself. Start at `supervisor.Supervisor`.
"""
