#!/usr/bin/env bash
# Builds the soak's programs and runs it:
# scripts/soak.sh SECONDS [--faults N] [--seed N] [--build DIR]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

case " $* " in
  "  " | *" -h "* | *" --help "* | *" --build"*) ;;
  *)
    "$root/scripts/install_deps.sh" build
    scons -C "$root" -s xorp_finder plugins soak_caller soak_target soak_daemon soak_twin
    ;;
esac
PYTHONPATH=$root exec python3 -m tests.soak "$@"
