#!/usr/bin/env bash
# HiveOS's agent sources this, and reads khs and stats. Nothing else of its shell is changed.
# shellcheck disable=SC2034

stats=$(
  cd "$(dirname "${BASH_SOURCE[0]}")" &&
    curl --disable --silent --fail --globoff --noproxy '*' --max-time 5 --config api.curl |
    jq --compact-output --from-file stats.jq
) 2>/dev/null || stats=
stats=${stats:-null}
khs=$(jq '.total_khs // 0' <<<"$stats")
