"""The channel by which `hashrig status`, `pause` and `resume` reach a miner on this machine.

Each miner listens on a Unix socket in a folder that only its own user can enter. A request is one line of
JSON, with `command` and `device`. The answer is one line too, with either `status` or `error`.
"""
