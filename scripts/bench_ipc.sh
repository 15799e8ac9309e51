#!/bin/sh
# Compares XRL transports with ministat. Try --help, or read docs/performance.md.
set -eu
root=$(dirname "$(dirname "$(readlink -f "$0")")")
"$root/scripts/install_deps.sh" build bench
exec python3 "$root/bench/run.py" "$@"
