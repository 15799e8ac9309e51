#!/usr/bin/env bash
# The checks that take too long for .ci/run. Run them before a release.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/lint.sh
# Only this variant compiles the library without precompiled headers.
scons -Q variant=debug lib
scripts/asan_programs.sh
scripts/fuzz.sh 180
scripts/soak.sh 600
