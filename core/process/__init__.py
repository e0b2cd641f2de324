"""The one way to start, talk to, watch and end a child process."""
