"""One module for each command. It defines a function of its own name, or a `group` of subcommands.

Every module here is imported at each start, so heavy imports stand inside the functions.
"""
