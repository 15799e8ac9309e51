#!/usr/bin/env bash
# Runs every formatter and linter, and reports all that they find before it fails.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/build/venv/bin

usage() {
  cat <<EOF
Usage: scripts/lint.sh [--fix] [--no-tidy] [--changed] [--xorp=DIR] [FILE|FOLDER...]

Checks the files given, or the whole tree, with clang-format, clang-tidy, shellcheck, ruff
and mypy.

  --fix       reformat the files, and apply ruff's safe fixes
  --no-tidy   skip clang-tidy, which takes nearly all of the time
  --changed   run clang-tidy only on the folders that differ from main, or if HEAD is
              there already, from the commit before it
  --xorp=DIR  a build of XORP, with which clang-tidy can check the code that includes its headers
EOF
}

fix=false
tidy=true
changed=false
xorp=
paths=()
for argument in "$@"; do
  case $argument in
    -h | --help) usage; exit ;;
    --fix) fix=true ;;
    --no-tidy) tidy=false ;;
    --changed) changed=true ;;
    --xorp=*) xorp=$(realpath -e -- "${argument#*=}") ;;
    -*) echo "lint: unknown option $argument" >&2; usage >&2; exit 2 ;;
    *) paths+=("$(realpath -e --relative-to="$root" -- "$argument")") ;;
  esac
done
cd "$root"
scripts/install_deps.sh build test lint

cxx=() units=() shell=() python=() typed=()
while IFS= read -r -d '' file; do
  file=${file#./}
  case $file in
    *.cc | *.hh | *.c | *.h) cxx+=("$file") ;;&
    # clang-tidy needs XORP's headers for these, which only --xorp gives it.
    adapter/xorp/*.cc | bench/stock/*.cc) [[ -z $xorp ]] || units+=("$file") ;;
    # A header is checked through the files that include it.
    *.cc | *.c) units+=("$file") ;;
    *.sh | *.bash | .ci/run) shell+=("$file") ;;
    *.py | *.pyi | SConstruct | */SConscript) python+=("$file") ;;&
    tests/soak/test_*.py) ;;
    tests/soak/*.py) typed+=("$file") ;;
    tests/* | */tests/*) ;;
    *.py | *.pyi) typed+=("$file") ;;
  esac
done < <(find "${paths[@]:-.}" \( -path ./build -o -name .git \) -prune -o -type f -print0 | sort -z)

# With no history to compare with, or new rules, everything is checked.
keep_changed_units() {
  local base files unit kept=()
  base=$(git merge-base HEAD origin/main 2>/dev/null || git merge-base HEAD main 2>/dev/null) ||
    return 0
  if [[ $base == "$(git rev-parse HEAD)" ]]; then base=$(git rev-parse -q --verify HEAD~) || return 0; fi
  files=$(git diff --name-only "$base" && git ls-files --others --exclude-standard)
  grep -qx .clang-tidy <<<"$files" && return
  for unit in "${units[@]}"; do
    if grep -Eq "^${unit%/*}/[^/]*\.(cc?|hh?)$" <<<"$files"; then kept+=("$unit"); fi
  done
  units=("${kept[@]}")
}
if $changed; then keep_changed_units; fi

failed=()

# lint NAME FILES COMMAND...: runs the command on the files in the array named FILES, if any.
lint() {
  local name=$1
  local -n files=$2
  shift 2
  ((${#files[@]})) || return 0
  echo "== $name: ${#files[@]} files"
  "$@" "${files[@]}" || failed+=("$name")
}

# Prints the files for clang-tidy to read. Those of a folder are joined where they can be, so that
# their headers are read once.
joined_units() {
  local unit joined
  for unit; do
    case $unit in
      */programs/* | */plugins/* | tools/pair/*) echo "$unit" ;;
      libxipc/* | */tests/* | tools/* | adapter/bridge/* | bench/probe/* | python/src/*)
        joined=build/lint/$(dirname "$unit").cc
        [[ -f $joined ]] || { mkdir -p "${joined%/*}" && echo "$joined"; }
        echo "#include \"$unit\"" >>"$joined"
        ;;
      *) echo "$unit" ;;
    esac
  done
}

clang_tidy() {
  local needed=(headers compile_commands remember=0 ${xorp:+"xorp=$xorp"})
  if [[ $* == *bench/peers/* ]]; then
    scripts/install_deps.sh peers || return
    needed+=(peer_headers)
  fi
  scons -s "${needed[@]}" || return
  rm -rf build/lint
  # Each report is held back until it is whole, so that parallel ones do not interleave.
  # SCons does not build python/, so clang-tidy gives those files a neighbour's flags, and this one.
  # shellcheck disable=SC2016
  joined_units "$@" | xargs -d '\n' -n 1 -P "$(nproc)" bash -c \
    'report=$(clang-tidy-22 --quiet -p build "$0" "$1" 2>&1) || { echo "$report"; exit 1; }' \
    "--extra-arg=-isystem$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')"
}

if $fix; then
  lint clang-format cxx clang-format-19 -i
  lint "ruff format" python "$tools/ruff" format --quiet
  lint "ruff check" python "$tools/ruff" check --quiet --fix
else
  lint clang-format cxx clang-format-19 --dry-run --Werror
  lint "ruff check" python "$tools/ruff" check --quiet
  lint "ruff format" python "$tools/ruff" format --quiet --diff
fi
lint shellcheck shell shellcheck --external-sources
lint mypy typed "$tools/mypy" --no-error-summary
if $tidy; then lint clang-tidy units clang_tidy; fi

if ((${#failed[@]})); then
  printf 'FAILED: %s\n' "${failed[@]}"
  exit 1
fi
echo "No findings."
