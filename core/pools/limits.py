"""How much a pool can make the miner hold or do. docs/pools.md lists them."""

LINE_BYTES = 256 << 10
JUNK_LINES = 20
"""Lines in a row that are not JSON objects."""
MERKLE_BRANCHES = 32
JOB_ID_CHARACTERS = 256
EXTRANONCE1_BYTES = 64
EXTRANONCE2_BYTES = 16
ETHASH_EXTRANONCE_DIGITS = 12
NTIME_ROLL_SECONDS = 1200
PENDING_SHARES = 1024
UNSENT_BYTES = 1 << 20
HTTP_REPLY_BYTES = 64 << 20
"""A full block template is tens of megabytes of JSON."""
GETWORK_REPLY_BYTES = 64 << 10
NOTICES_A_MINUTE = 30
REDIRECT_WAIT_SECONDS = 60.0
REDIRECTS_A_MINUTE = 3
