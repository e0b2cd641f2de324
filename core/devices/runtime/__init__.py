"""Plans, builds, loads and launches kernels on one device."""
