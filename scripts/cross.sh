#!/usr/bin/env bash
# Builds and tests libxipc for other processors, against musl, and against {fmt} 12.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

top=$PWD/build/cross
all_platforms=(mips armhf aarch64 musl fmt12)
suites=(base wire observe engine io transports calling finder_client router faults load finder)

# shellcheck source=scripts/cross/toolchains.sh
source scripts/cross/toolchains.sh

usage() {
  cat <<EOF
Usage: scripts/cross.sh [--suites LIST] [PLATFORM...]

For each platform, installs what is missing, builds in build/cross/PLATFORM, runs the library's
test suites, and has the platform's programs exchange calls with this machine's.

Platforms (default: all):
  mips      32-bit big-endian MIPS, under qemu-user
  armhf     32-bit Arm, under qemu-user
  aarch64   64-bit Arm, under qemu-user
  musl      x86-64 with musl and libc++, by Zig's Clang
  fmt12     this machine with {fmt} 12; needs micromamba

  --suites LIST   some of $(IFS=,; echo "${suites[*]}")
EOF
}

say() { echo "cross: $*" >&2; }

run_suite() {
  XIPC_SOURCE_DIR=$PWD XIPC_BUILD_DIR=$build \
    "${emulator[@]}" "$build/tests/$1_tests" --gtest_brief=1
}

# Notes a failure and goes on, so that one run shows them all.
step() {
  echo "== $platform $1"
  "${@:2}" || failed+=("$platform $1")
}

test_platform() {
  local platform=$1 build=$top/$1 options=() emulator=() suite
  "prepare_$platform"
  scons -Q "builddir=$build" "${options[@]}" all "${suites[@]/%/_tests}" "$build/tests/plugins"
  for suite in "${suites[@]}"; do step "$suite" run_suite "$suite"; done
  step exchange scripts/cross/exchange.sh build "$build" "${emulator[@]}"
}

platforms=() chosen=()
while (($#)); do
  if [[ $1 == -h || $1 == --help ]]; then
    usage
    exit
  elif [[ $1 == --suites && ${2:-} ]]; then
    IFS=, read -ra chosen <<<"$2"
    shift
  elif [[ " ${all_platforms[*]} " == *" $1 "* ]]; then
    platforms+=("$1")
  else
    say "'$1' is not a platform, or --suites and a list"
    usage >&2
    exit 2
  fi
  shift
done
for suite in "${chosen[@]}"; do
  [[ " ${suites[*]} " == *" $suite "* ]] || { say "'$suite' is not one of: ${suites[*]}"; exit 2; }
done
suites=("${chosen[@]:-${suites[@]}}")
((${#platforms[@]})) || platforms=("${all_platforms[@]}")

scripts/install_deps.sh build test cross
scons -Q xorp_finder test_xrl_sender test_xrl_receiver call_xrl
failed=()
for name in "${platforms[@]}"; do test_platform "$name"; done
if ((${#failed[@]})); then
  printf 'FAILED: %s\n' "${failed[@]}"
  exit 1
fi
echo "Passed: ${platforms[*]}"
