#!/usr/bin/env bash
# Installs the Debian packages that are missing, and nothing else. Silent when all are there.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/build/venv
unpacked=$root/build/unpacked
python_tools=(ruff==0.17.8 mypy==2.5.0)
aeron_version=1.47.4 # As in bench/SConscript.

declare -A packages=(
  [build]="g++ cpp scons python3 libfmt-dev libcli11-dev libssl-dev"
  [test]="libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-pytest-xdist cmake make
    pkg-config git iproute2 util-linux procps strace ministat tshark pybind11-dev python3-dev
    python3-venv python3-uvloop python3-gevent python3-eventlet wireshark-common doxygen openssl"
  # What BIRD links.
  [interop]="libssh-gcrypt-4 libreadline8"
  [bench]="ministat util-linux iproute2"
  [plots]="gnuplot-nox"
  [peers]="libzmq3-dev capnproto libcapnp-dev libgrpc++-dev libprotobuf-dev protobuf-compiler
    protobuf-compiler-grpc pkg-config"
  [aeron]="default-jdk-headless maven"
  [packages]="build-essential debhelper dh-python lintian cmake pybind11-dev python3-dev
    libgtest-dev libgmock-dev librapidcheck-dev"
  # From version 22, clang-tidy skips system headers, which saves a third of its time.
  [lint]="clang-format-19 clang-tidy-22 shellcheck python3-venv"
  [sanitize]="clang-19 libclang-rt-19-dev llvm-19"
  [cross]="g++-aarch64-linux-gnu g++-arm-linux-gnueabihf g++-mips-linux-gnu qemu-user musl
    googletest dpkg-dev python3-venv"
)

usage() {
  cat <<EOF
Usage: scripts/install_deps.sh [--check] [GROUP...]

Names the packages that are missing and installs them with apt, through sudo if needed.
With --check it only names them, and exits 1 if there are any.

Groups (default: build test bench):
  build      the library and the programs
  test       scons check; promtool goes into build/unpacked
  interop    scripts/interop.sh, with the test group; BIRD goes into build/unpacked
  bench      scripts/bench_ipc.sh
  plots      the benchmark's pictures
  peers      ZeroMQ, Cap'n Proto and gRPC, for the benchmark to compare with
  aeron      Aeron IPC, likewise: a JDK and Maven; the jar goes into build/unpacked
  packages   scripts/build_packages.sh
  lint       scripts/lint.sh; ruff and mypy go into build/venv
  sanitize   Clang with its sanitizers and libFuzzer
  cross      scripts/cross.sh
  all        every group
EOF
}

say() { echo "install_deps: $*" >&2; }

wanted() { [[ " ${groups[*]} " == *" $1 "* ]]; }

installed() {
  # Any gnuplot will do, and the flavours conflict.
  [[ $1 == gnuplot-nox ]] && command -v gnuplot >/dev/null && return
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

has_recent_boost() {
  printf '#include <boost/version.hpp>\n#if BOOST_VERSION < 108100\n#error\n#endif\n' |
    cpp -x c++ >/dev/null 2>&1
}

missing_packages() {
  local group package
  for group in "${groups[@]}"; do
    for package in ${packages[$group]}; do
      installed "$package" || echo "$package"
    done
  done
  if wanted build && ! has_recent_boost; then
    # Debian 12's default Boost is too old; later releases have dropped the numbered package.
    if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
      echo libboost1.81-dev
    else
      echo libboost-dev
    fi
  fi
}

install_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { say "as root, run: apt-get install $*"; exit 1; }
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update >&2 || say "could not refresh the package lists; trying the old ones"
  # Never remove a package of the user's unasked, as a second Boost would.
  if ! "${apt[@]}" install -y --no-remove --no-install-recommends "$@" >&2; then
    say "apt could not add these by itself. To choose what it may change, run: apt-get install $*"
    exit 1
  fi
}

python_tools_ready() {
  [[ $(cat "$venv/pinned" 2>/dev/null) == "${python_tools[*]}" ]] &&
    "$venv/bin/mypy" --version >/dev/null 2>&1
}

install_python_tools() {
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "${python_tools[@]}" >&2
  echo "${python_tools[*]}" >"$venv/pinned"
}

# Takes programs out of a package whose installation would start a server on this machine.
# Usage: unpack PACKAGE PROGRAM..., each a path such as usr/bin/promtool
unpack() (
  command -v "${2##*/}" >/dev/null || [[ -x $unpacked/$2 ]] && return
  say "missing: ${2##*/}"
  $check_only && return 1
  local package=$1
  shift
  mkdir -p "$unpacked" && cd "$unpacked" &&
    apt-get -q download "$package" >&2 &&
    dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x "${@/#/./}" &&
    rm "$package"_*.deb
)

fetch_aeron() {
  mvn --batch-mode --quiet dependency:copy -Dartifact="io.aeron:aeron-all:$aeron_version" \
    -DoutputDirectory="$unpacked" >&2
}

check_only=false
groups=()
for argument in "$@"; do
  case $argument in
    -h | --help) usage; exit ;;
    --check) check_only=true ;;
    all) groups+=("${!packages[@]}") ;;
    *)
      [[ $argument && ${packages[$argument]:-} ]] || { say "unknown group '$argument'"; usage >&2; exit 2; }
      groups+=("$argument")
      ;;
  esac
done
((${#groups[@]})) || groups=(build test bench)

status=0
if command -v dpkg-query >/dev/null; then
  mapfile -t missing < <(missing_packages | sort -u)
  if ((${#missing[@]})); then
    say "missing: ${missing[*]}"
    if $check_only; then status=1; else install_packages "${missing[@]}"; fi
  fi
  if wanted test; then unpack prometheus usr/bin/promtool || status=1; fi
  if wanted interop; then unpack bird2 usr/sbin/bird usr/sbin/birdc || status=1; fi
else
  say "this system has no dpkg, so nothing is checked; docs/building.md lists what is needed"
fi

if wanted lint && ! python_tools_ready; then
  say "missing from build/venv: ${python_tools[*]}"
  if $check_only; then status=1; else install_python_tools; fi
fi
if wanted aeron && [[ ! -f $unpacked/aeron-all-$aeron_version.jar ]]; then
  say "missing from build/unpacked: aeron-all-$aeron_version.jar"
  if $check_only; then status=1; else fetch_aeron; fi
fi
exit "$status"
