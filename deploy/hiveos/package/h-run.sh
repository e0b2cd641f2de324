#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
# shellcheck source=h-manifest.conf
source ./h-manifest.conf

mkdir -p "$(dirname "$CUSTOM_LOG_BASENAME")"
# tee outlives Ctrl-C and the closing of the screen, so that the last totals reach the log.
exec > >(trap '' HUP && exec tee --ignore-interrupts --append "$CUSTOM_LOG_BASENAME.log") 2>&1

if [[ ! -f $CUSTOM_CONFIG_FILENAME ]]; then
  cat refused.txt 2>/dev/null || echo "error: there is no config; h-config.sh writes it"
  exit 1
fi
exec ./python -m hashrig run "$CUSTOM_CONFIG_FILENAME" --log-format text
