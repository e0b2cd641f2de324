"""The code that runs in a device's worker process. None of it imports the supervisor's side."""
