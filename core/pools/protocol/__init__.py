"""Jobs, events and the base classes of dialects. Nothing here does I/O."""
