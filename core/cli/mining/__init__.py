"""What `run` and `demo` put around the supervisor: the display, the signals and the service manager."""
