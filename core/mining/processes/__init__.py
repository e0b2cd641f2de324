"""The code that runs in the child processes. None of it imports the supervisor's side."""
