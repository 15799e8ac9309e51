#!/usr/bin/env bash
# Builds the fuzzers, and runs each for a while from its seeds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

usage() {
  cat <<EOF
Usage: scripts/fuzz.sh SECONDS [NAME...]

Runs each tests/fuzz/NAME_fuzzer.cc, or those named, for SECONDS. A fuzzer starts from
tests/fuzz/seeds/NAME and from what earlier runs kept in build/fuzz/corpus/NAME.
EOF
}

case ${1:-} in -h | --help) usage; exit ;; esac
[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || { echo "fuzz: SECONDS must be a whole number above 0" >&2; usage >&2; exit 2; }
seconds=$1
shift

names=("$@")
if ((!$#)); then
  for source in tests/fuzz/*_fuzzer.cc; do names+=("$(basename "$source" _fuzzer.cc)"); done
fi
for name in "${names[@]}"; do
  [[ -f tests/fuzz/${name}_fuzzer.cc ]] || { echo "fuzz: there is no tests/fuzz/${name}_fuzzer.cc" >&2; exit 2; }
  [[ -d tests/fuzz/seeds/$name ]] || { echo "fuzz: $name has no seeds in tests/fuzz/seeds/$name" >&2; exit 2; }
done

scripts/install_deps.sh build sanitize
scons -s variant=fuzz "${names[@]/%/_fuzzer}"

fuzz() {
  local name=$1 corpus=build/fuzz/corpus/$1 log=build/fuzz/$1.log
  mkdir -p "$corpus" build/fuzz/findings
  # New inputs go to the first folder, so the seeds stay as they are.
  if UBSAN_OPTIONS=print_stacktrace=1 "build/fuzz/bin/${name}_fuzzer" -max_total_time="$seconds" \
    -timeout=20 -artifact_prefix="build/fuzz/findings/$name-" "$corpus" "tests/fuzz/seeds/$name" &>"$log"; then
    echo "$name: clean; $(awk '$2 == "DONE" { print substr($1, 2) " inputs, " $4 " edges" }' "$log")"
  else
    grep -v '^#[0-9]' "$log" | tail -n 80
    echo "FAILED: $name. To see it again: build/fuzz/bin/${name}_fuzzer build/fuzz/findings/FILE"
    return 1
  fi
}

export -f fuzz
export seconds
# shellcheck disable=SC2016
printf '%s\n' "${names[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$0"' || exit 1
