#!/bin/sh
# Fill in these three lines. `./hashrig plugin list` names the algorithms, and `./hashrig demo` needs no pool.
ALGORITHM=''
POOL=''
WALLET=''

if [ -z "$ALGORITHM" ] || [ -z "$POOL" ] || [ -z "$WALLET" ]; then
  echo "Edit $0 first: it needs your algorithm, pool and wallet." >&2
  exit 1
fi
here=$(command -p readlink -f "$0")
exec "${here%/*}/hashrig" run --algorithm "$ALGORITHM" --pool "$POOL" --user "$WALLET" "$@"
