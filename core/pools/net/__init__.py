"""TCP, TLS, proxies and HTTP."""
