# Each rig's host and HTTP port. Prometheus notices changes by itself.
# A rig answers to its IP address, its own name, and the names in its api.hosts.
- targets:
    - 127.0.0.1:4067
