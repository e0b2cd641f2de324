#!/usr/bin/env bash
# HiveOS sources this at each start. The flight sheet travels in the environment, so no shell reads its text.

CUSTOM_URL=${CUSTOM_URL-} CUSTOM_ALGO=${CUSTOM_ALGO-} CUSTOM_TEMPLATE=${CUSTOM_TEMPLATE-} \
  CUSTOM_PASS=${CUSTOM_PASS-} CUSTOM_USER_CONFIG=${CUSTOM_USER_CONFIG-} WORKER_NAME=${WORKER_NAME-} \
  "$(dirname "${BASH_SOURCE[0]}")/python" -m flight_sheet "$(dirname "${BASH_SOURCE[0]}")"
