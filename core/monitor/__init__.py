"""What a rig tells the outside: the HTTP API, metrics, the dashboard, and other miners' APIs."""
