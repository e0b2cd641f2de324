"""What `selftest`, `bench` and `tune` run on a device, away from any pool."""
