#!/usr/bin/env bash
# Runs libxipc's programs together with those of a stock XORP build.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

usage() {
  cat <<EOF
Usage: scripts/interop.sh [--source DIR] [--no-build] [--long] [--jobs N]
                          BUILD_DIR [PYTEST_OPTION...]

Tests libxipc against stock XORP: its finder, call_xrl, test sender and receiver,
RIB, dummy FEA, static routes daemon and interface files. It puts the example
module and xrlgen's skeletons under xorp_rtrmgr, and drives them from xorpsh.
It installs the Python package with pip, from its folder and from a git URL, so
pip must be able to fetch its build tools.

It also builds the adapter for that XORP, and runs under xipc_run: XORP's libxipc
test programs, a BGP load, routers that mix adapted and stock daemons, and whole
routers under xorp_rtrmgr that trade routes by OSPF and RIP.

The differential suite puts the same router, with BIRD as its peer, through boots,
pauses, signals, flaps and commits, on stock and under xipc_run. It compares the
kernel's table, the living processes and their exit statuses.

Each test has a finder of its own. The manager and the real FEA run only in
namespaces that the tests make, and are skipped where none can be made.

  BUILD_DIR     An existing XORP build, made with CMake or SCons, tests included
  --source DIR  XORP's source. The default is the one that BUILD_DIR was made from
  --no-build    Test libxipc and the adapter as they are, in build or \$XIPC_BUILD_DIR
  --long        Boot each configuration 100 times and not 5, and add pauses of 140 s
  --jobs N      Routers that the differential suite runs side by side (16 for each CPU)

To run some of the tests, add for example: -k route_feed, or -k differential
EOF
}

fail() {
  echo "interop.sh: $1" >&2
  exit 2
}

# CMake records the source folder, and SCons builds in obj/HOST inside it.
source_of() {
  if [[ -f $1/CMakeCache.txt ]]; then
    sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$1/CMakeCache.txt"
  elif [[ -d $1/../../xrl/interfaces ]]; then
    realpath "$1/../.."
  fi
}

xorp_build=
xorp_source=${XORP_SOURCE_DIR:-}
build_ours=true
pytest_options=()
while (($#)); do
  case $1 in
    -h | --help) usage && exit ;;
    --source)
      (($# > 1)) || fail "--source needs a folder"
      xorp_source=$2
      shift
      ;;
    --source=*) xorp_source=${1#*=} ;;
    --long) export XIPC_INTEROP_LONG=1 ;;
    --jobs)
      [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || fail "--jobs needs a number"
      export XIPC_INTEROP_JOBS=$2
      shift
      ;;
    --no-build) build_ours=false ;;
    *) if [[ -z $xorp_build ]]; then xorp_build=$1; else pytest_options+=("$1"); fi ;;
  esac
  shift
done

[[ -n $xorp_build ]] || { usage >&2 && exit 2; }
[[ -d $xorp_build ]] || fail "$xorp_build is not a folder; name XORP's build folder first"
xorp_build=$(realpath "$xorp_build")
[[ -n $(find "$xorp_build" -name xorp_finder -xtype f -print -quit) ]] ||
  fail "there is no xorp_finder under $xorp_build; is it a finished XORP build?"
xorp_source=${xorp_source:-$(source_of "$xorp_build")}
[[ -n $xorp_source ]] || fail "cannot tell where XORP's source is; name it with --source"
[[ -d $xorp_source ]] || fail "XORP's source is not at $xorp_source; name it with --source"

XORP_BUILD_DIR=$xorp_build
XORP_SOURCE_DIR=$(realpath "$xorp_source")
XIPC_BUILD_DIR=$(realpath -m "${XIPC_BUILD_DIR:-$root/build}")
export XORP_BUILD_DIR XORP_SOURCE_DIR XIPC_BUILD_DIR

cd "$root"
if $build_ours; then
  scripts/install_deps.sh build test interop
  scons -Q remember=0 builddir="$XIPC_BUILD_DIR" xorp="$XORP_BUILD_DIR" xorp_source="$XORP_SOURCE_DIR" \
    all tool_target small_rib puppet echo_module
fi
exec python3 -m pytest tests/interop "${pytest_options[@]}"
