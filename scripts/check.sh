#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  cat <<EOF
Usage: scripts/check.sh [SCONS_OPTION...]

Installs any missing package, then runs 'scons check' with the options given,
such as variant=asan or suites=wire,router.
EOF
  exit
fi

scripts/install_deps.sh build test
exec scons -Q check "$@"
