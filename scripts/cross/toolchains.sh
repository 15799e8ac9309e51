# shellcheck shell=bash disable=SC2034,SC2154
# Part of cross.sh. Each prepare_PLATFORM fetches and builds what that platform needs under `top`,
# and sets `options` for SCons and the `emulator` that runs its programs.

# Its libc++ must be 20 or later, to have std::from_chars for a double.
zig_package=ziglang==0.15.2
fmt_package=fmt=12.2.0
source_release=trixie
sources=$top/sources
googletest=/usr/src/googletest

prepare_mips() {
  use_debian_compiler mips-linux-gnu qemu-mips
  mkdir -p "$build"
  mips-linux-gnu-gcc -Wall -Wextra -Werror -shared -fPIC scripts/cross/swap_socket_table.c \
    -o "$build/swap_socket_table.so"
  emulator+=(-E "LD_PRELOAD=$build/swap_socket_table.so")
}

prepare_armhf() { use_debian_compiler arm-linux-gnueabihf qemu-arm; }
prepare_aarch64() { use_debian_compiler aarch64-linux-gnu qemu-aarch64; }

use_debian_compiler() {
  emulator=("$2" -L "/usr/$1")
  # On Arm, GCC notes each argument that it has passed differently since version 7.
  use_compilers "$1-gcc" "$1-g++" -Wno-psabi
}

prepare_musl() {
  if [[ ! -e $top/zig/ready ]]; then
    python3 -m venv --clear "$top/zig"
    "$top/zig/bin/pip" install --quiet --disable-pip-version-check "$zig_package"
    touch "$top/zig/ready"
  fi
  # All of /usr/include would bring glibc's headers too.
  mkdir -p "$build/include"
  ln -sf /usr/include/boost /usr/include/CLI "$build/include"
  # Clang 20 rejects some format strings within {fmt} 10, unless they are checked at run time.
  use_compilers "scripts/cross/zig.sh cc" "scripts/cross/zig.sh c++" \
    "-isystem $build/include -DFMT_CONSTEVAL="
}

prepare_fmt12() {
  local prefix=$build/fmt
  if [[ ! -e $prefix/lib/libfmt.so ]]; then
    command -v micromamba >/dev/null || { say "fmt12 needs micromamba on the PATH"; exit 1; }
    micromamba create --quiet --yes --no-deps --prefix "$prefix" --channel conda-forge "$fmt_package"
  fi
  options=("CXXFLAGS=-isystem $prefix/include" "LDFLAGS=-L$prefix/lib -Wl,-rpath,$prefix/lib")
}

# Debian has no binary packages for big-endian MIPS or for musl, so the libraries come from source.
use_compilers() {
  local cc=$1 cxx=$2 flags=$3 folder
  fetch_sources
  # OpenSSL is loaded only when tls is used, which here it is not. So the host's headers will do.
  mkdir -p "$build/openssl/openssl"
  ln -sf /usr/include/openssl/* /usr/include/"$(gcc -print-multiarch)"/openssl/* "$build/openssl/openssl"
  flags+=" -isystem $build/openssl"
  for folder in "$sources"/{fmtlib,rapidcheck}-*/ "$googletest"/google{test,mock}/; do
    flags+=" -isystem ${folder}include"
  done
  archive fmt "$sources"/fmtlib-*/src/format.cc
  archive gtest "$googletest/googletest/src/gtest-all.cc"
  archive gtest_main "$googletest/googletest/src/gtest_main.cc"
  archive gmock "$googletest/googlemock/src/gmock-all.cc"
  archive rapidcheck "$sources"/rapidcheck-*/src/{.,detail,gen,gen/detail}/*.cpp
  options=("CC=$cc" "CXX=$cxx" "CXXFLAGS=$flags" "LDFLAGS=-L$build/libraries")
}

# With package lists of its own, so that the system's apt settings stay as they are.
fetch_sources() (
  [[ ! -e $sources/ready ]] || return 0
  rm -rf "$sources"
  mkdir -p "$sources/apt/partial"
  cd "$sources" || exit
  apt-get indextargets --format "deb-src \$(REPO_URI) $source_release main" 'Label: Debian' |
    sort -u >sources.list
  local apt=(apt-get -q -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/apt" -o "Dir::Cache=$PWD/apt")
  "${apt[@]}" update
  "${apt[@]}" source fmtlib rapidcheck
  touch ready
)

# archive NAME SOURCE...: makes libNAME.a with `cxx` and `flags`, from one translation unit.
archive() {
  local library=$build/libraries/lib$1 command
  [[ ! -e $library.a ]] || return 0
  echo "compile  $1"
  mkdir -p "$build/libraries"
  printf '#include "%s"\n' "${@:2}" >"$library.cc"
  read -ra command <<<"$cxx $flags"
  "${command[@]}" -std=c++20 -w -fPIC -D_FILE_OFFSET_BITS=64 -I"$googletest/googletest" \
    -I"$googletest/googlemock" -c "$library.cc" -o "$library.o"
  ar rcs "$library.a" "$library.o"
}
